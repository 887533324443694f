// Points on the lens, for depth of field.

#include "common/frame.glsl"
#include "common/warps.glsl"

// A regular polygon inside the unit circle. Turning by `rotation` brings an edge to face +X.
vec2 sample_polygon(float corners, float rotation, vec2 u) {
    float around = u.x * corners;
    vec2 angles = rotation + (floor(around) + vec2(-0.5, 0.5)) * TAU / corners;
    vec2 weights = sqrt(u.y) * vec2(1.0 - fract(around), fract(around));
    return vec2(dot(weights, cos(angles)), dot(weights, sin(angles)));
}

vec2 sample_aperture(vec2 u) {
    Aperture aperture = frame.camera.aperture;
    if (aperture.blades < 3.0) return aperture.radii * sample_disc(u);
    return aperture.radii * sample_polygon(aperture.blades, aperture.rotation, u);
}

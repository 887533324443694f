// Emissive triangles: by solid angle when they are near, and otherwise by area.

#include "common/warps.glsl"
#include "lights/rectangle.glsl"
#include "scene/meshes.glsl"

bool is_sampled_side(uint material, bool is_back) {
    uint side = is_back ? MATERIAL_FLAG_SAMPLED_BACK : MATERIAL_FLAG_SAMPLED_FRONT;
    return has(frame.materials.at[material].flags, side);
}

// NONE for an object that has just been shown, which a preview's light tree lacks.
uint node_of_triangle(uint instance, uint primitive) {
    uvec2 starts = frame.lights.instances.at[instance];
    if (starts.x == NONE) return NONE;
    return frame.lights.emitters.at[starts.x + frame.lights.ranks.at[starts.y + primitive]].node;
}

struct SphericalTriangle {
    vec3 a, b, c;
    float volume;
    float solid_angle;
};

// Van Oosterom and Strackee's formula.
SphericalTriangle project_triangle(mat3 corners, vec3 origin) {
    vec3 a = safe_normalize(corners[0] - origin);
    vec3 b = safe_normalize(corners[1] - origin);
    vec3 c = safe_normalize(corners[2] - origin);
    float volume = abs(dot(a, cross(b, c)));
    float angle = volume > 0.0 ? 2.0 * atan(volume, 1.0 + dot(a, b) + dot(b, c) + dot(c, a)) : 0.0;
    return SphericalTriangle(a, b, c, volume, angle);
}

// Arvo's method in Peters' form (2021): split off a triangle of the wanted area, then pick a
// point on the new edge.
vec3 sample_spherical_triangle(SphericalTriangle t, vec2 u) {
    float half_area = 0.5 * u.x * t.solid_angle;
    vec3 mirror = (t.volume * cos(half_area) - dot(t.a + t.b, t.c) * sin(half_area)) * t.a +
                  (1.0 + dot(t.a, t.b)) * sin(half_area) * t.c;
    vec3 split = -reflect(t.a, normalize(mirror));
    float cosine = mix(1.0, dot(t.b, split), u.y);
    return cosine * t.b +
           safe_sqrt(1.0 - cosine * cosine) * safe_normalize(split - dot(split, t.b) * t.b);
}

// Returns barycentric coordinates.
vec2 sample_emissive_triangle(mat3 corners, vec3 origin, vec2 u) {
    SphericalTriangle seen = project_triangle(corners, origin);
    if (seen.solid_angle <= SMALL_SOLID_ANGLE) return sample_triangle(u);
    vec3 direction = sample_spherical_triangle(seen, u);
    vec3 edge1 = corners[1] - corners[0], edge2 = corners[2] - corners[0];
    vec3 across = cross(origin - corners[0], direction);
    vec2 barycentrics = vec2(dot(across, edge2), -dot(across, edge1));
    return clamp(barycentrics / -dot(cross(edge1, edge2), direction), 0.0, 1.0);
}

float triangle_pdf(mat3 corners, vec3 origin, vec3 direction, float reach) {
    float solid_angle = project_triangle(corners, origin).solid_angle;
    if (solid_angle > SMALL_SOLID_ANGLE) return 1.0 / solid_angle;
    vec3 normal = cross(corners[1] - corners[0], corners[2] - corners[0]);
    return safe_divide(2.0 * reach * reach, abs(dot(normal, direction)));
}

// The velvet of Ashikhmin et al. 2000: facets that stand on edge, within `shape.x` of upright.

#include "closures/lobes.glsl"

LobeValue evaluate_velvet(Lobe lobe, vec3 view, vec3 light) {
    if (view.z <= 0.0 || light.z <= 0.0) return NO_VALUE;
    vec3 facet = normalize(view + light);
    float sine_squared = max(dot(facet.xy, facet.xy), 2e-5);
    float spread = square(lobe.shape.x) * sine_squared;
    float density = exp(-square(facet.z) / spread) / (PI * spread * sine_squared);
    float unshadowed = min(2.0 * facet.z * min(view.z, light.z) / max(dot(view, facet), 1e-5), 1.0);
    return LobeValue(vec3(density * unshadowed / (4.0 * view.z)), 1.0 / TAU);
}

vec3 sample_velvet(vec2 u) { return sample_cone(vec3(0, 0, 1), 1.0, u); }

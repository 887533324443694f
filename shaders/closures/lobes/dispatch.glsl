// Evaluates and samples a lobe of any shape, in its own frame.

#include "closures/lobes/ashikhmin_shirley.glsl"
#include "closures/lobes/diffuse.glsl"
#include "closures/lobes/microfacet.glsl"
#include "closures/lobes/sheen.glsl"
#include "closures/lobes/toon.glsl"
#include "closures/lobes/velvet.glsl"

#define IS(shape) (HAS_##shape && has(lobe.flags, LOBE_##shape))

bool is_flipped(Lobe lobe) {
    return (HAS_TRANSLUCENCY || HAS_THIN_GLASS) && has(lobe.flags, LOBE_FLIPPED);
}

LobeValue evaluate_lobe(Lobe lobe, vec3 view, vec3 light) {
    if (is_flipped(lobe)) light.z = -light.z;
    if (IS(ASHIKHMIN_SHIRLEY)) return evaluate_ashikhmin_shirley(lobe, view, light);
    if (IS(MICROFACET)) return evaluate_microfacet(lobe, view, light);
    if (IS(SHEEN)) return evaluate_sheen(lobe, view, light);
    if (IS(VELVET)) return evaluate_velvet(lobe, view, light);
    if (IS(TOON)) return evaluate_toon(lobe, view, light);
    return evaluate_diffuse(lobe, view, light);
}

// Returns zero on failure. `singular` has a pdf only if the direction is a singular one.
vec3 sample_lobe(Lobe lobe, vec3 view, vec3 u, out LobeValue singular) {
    singular = NO_VALUE;
    vec3 light;
    if (IS(ASHIKHMIN_SHIRLEY) && !has(lobe.flags, LOBE_SINGULAR)) {
        light = sample_ashikhmin_shirley(lobe, view, u.xy);
    } else if (IS(MICROFACET)) {
        light = sample_microfacet(lobe, view, u, singular);
    } else if (IS(SHEEN)) {
        light = sample_sheen(lobe, view, u.xy);
    } else if (IS(VELVET)) {
        light = sample_velvet(u.xy);
    } else if (IS(TOON)) {
        light = sample_toon(lobe, view, u.xy);
    } else {
        light = sample_diffuse(u.xy);
    }
    if (light.z <= 0.0 && !refracts(lobe)) return vec3(0);
    return is_flipped(lobe) ? vec3(light.xy, -light.z) : light;
}

#undef IS

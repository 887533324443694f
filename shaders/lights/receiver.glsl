// The point that a light is chosen for.

#include "common/math.glsl"
#include "scene/linking.glsl"

struct LightSampleContext {
    vec3 position;
    vec3 normal;  // zero within a medium
    bool transmits;
    uint set;      // in light linking
    uint entries;  // the first entry of its cell in the visibility cache, or NONE
};

bool is_in_medium(LightSampleContext ctx) { return HAS_VOLUMES && ctx.normal == vec3(0); }

uint receiver_set(uint instance) { return HAS_LIGHT_LINKS ? links_of(instance).receiver_set : 0u; }
bool receives(LightSampleContext ctx, uint rule) {
    return !HAS_LIGHT_LINKS || takes_in(rule, ctx.set);
}

// The cosine of max(a - b, 0), from the cosines of a and b.
float cos_of_excess(float cos_a, float cos_b) {
    if (cos_a >= cos_b) return 1.0;
    return cos_a * cos_b + safe_sqrt((1.0 - cos_a * cos_a) * (1.0 - cos_b * cos_b));
}

// An upper bound on the cosine at the shading point, for light within a cone around `direction`.
float incidence(LightSampleContext ctx, vec3 direction, float cos_cone) {
    if (is_in_medium(ctx)) return 1.0;
    float cosine = dot(ctx.normal, direction);
    return max(cos_of_excess(ctx.transmits ? abs(cosine) : cosine, cos_cone), 0.0);
}

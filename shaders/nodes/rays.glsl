#include "common/fresnel.glsl"
#include "scene/shading_point.glsl"

// While a shadow ray evaluates its light's emission, it counts as no kind of ray.
float is_ray_of_kind(ShadingPoint point, uint kind) {
    return float(has(point.path_flags, kind) && !has(point.path_flags, PATH_FLAG_AT_LIGHT));
}

float bounce_count(ShadingPoint point, uint kind) { return float(depth_of(point.depths, kind)); }

// A shadow ray has the depth that a bounce towards the light would have.
float ray_depth(ShadingPoint point) {
    bool is_ahead = has(point.path_flags, VISIBILITY_SHADOW | PATH_FLAG_AT_LIGHT);
    return bounce_count(point, DEPTH_TOTAL) + float(is_ahead);
}

// Cycles counts a lamp or the world as one bounce further, even where a bounce has found it.
float depth_at_light(ShadingPoint point) {
    bool is_sent_ahead =
        has(point.path_flags, PATH_FLAG_AT_LIGHT) && has(point.path_flags, PATH_FLAG_FOR_LAMP_HIT);
    return bounce_count(point, DEPTH_TOTAL) + 1.0 + float(is_sent_ahead);
}

// The strengths that give a quadratic, a linear and no falloff.
vec3 light_falloff(ShadingPoint point, float strength, float smoothing) {
    float reach = point.ray_length;
    if (reach >= HUGE) return vec3(strength);
    if (smoothing > 0.0) strength *= square(reach) / (smoothing + square(reach));
    return strength * vec3(1.0, reach, square(reach));
}

float fresnel_weight(ShadingPoint point, float ior, vec3 normal) {
    ior = max(ior, 1e-5);
    return fresnel_dielectric(abs(dot(point.wo, normal)), point.is_backfacing ? 1.0 / ior : ior);
}

float layer_fresnel(ShadingPoint point, float blend, vec3 normal) {
    return fresnel_weight(point, 1.0 / max(1.0 - blend, 1e-5), normal);
}

float layer_facing(ShadingPoint point, float blend, vec3 normal) {
    blend = clamp(blend, 0.0, 1.0 - 1e-5);
    float exponent = blend < 0.5 ? 2.0 * blend : 0.5 / (1.0 - blend);
    return 1.0 - pow(max(abs(dot(point.wo, normal)), 1e-30), exponent);
}

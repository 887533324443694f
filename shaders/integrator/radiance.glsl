// What a path brings to its pixel.

#include "common/math.glsl"
#include "integrator/queues.glsl"
#include "learning/shadows.glsl"
#include "passes/light.glsl"
#include "scene/depths.glsl"

// Cycles' clamps limit each contribution, by the sum of its channels.
vec3 clamp_light(vec3 light, bool is_indirect) {
    if (!is_finite(light)) return vec3(0);
    float limit = is_indirect ? frame.settings.clamp_indirect : frame.settings.clamp_direct;
    float mean = average(abs(light));
    return limit > 0.0 && mean > limit ? light * (limit / mean) : light;
}

// The fourth channel is how much of the film shows through.
void add_to_path(uint path, vec4 gain) {
    if (gain != vec4(0)) WAVE.radiance.at[path] += gain;
}

void queue_shadow_ray(uint path, Ray ray, Path shadow, Errand errand) {
    WAVE.rays.at[shadow_slot(path)] = ray;
    WAVE.paths.at[shadow_slot(path)] = shadow;
    WAVE.errands.at[path] = errand;
    PUSH(QUEUE_ID_SHADOWS, shadow_slot(path))
}

// A shadow ray has reached its light.
void deliver(uint slot, Path shadow, vec3 light) {
    Errand errand = WAVE.errands.at[path_of(slot)];
    if (light != vec3(0)) count_shadow_ray(errand.entry, ARRIVED);
    // A clamp darkens a rare sample more than a common one. So that learning does not change the
    // picture, it judges each by how rare it would have been without.
    light = clamp_light(light * errand.boost, depth_of(shadow.depths, DEPTH_TOTAL) > 0u) / errand.boost;
    add_to_path(path_of(slot), vec4(light, 0));
    record_shadow_light(path_of(slot), light);
}

// Accumulates a path's radiance.

#include "common/math.glsl"
#include "integrator/mis.glsl"
#include "integrator/shadow_queue.glsl"
#include "guiding/training.glsl"
#include "lights/visibility_cache.glsl"
#include "film/light.glsl"
#include "state/depths.glsl"

// The fourth channel is the film's transparency.
void add_to_path(uint path, vec4 gain) {
    if (gain == vec4(0)) return;
    WAVE.radiance.at[path] += gain;
    train_on_light(path, average(gain.rgb));
}

// Applies the clamps. The scales are Cycles' densities over OHAO's, so they also tell what the
// mean square of this light would be in Cycles.
vec3 clamp_contribution(uint path, vec3 light, vec2 scales, bool is_indirect) {
    light = clamp_light(light, scales, is_indirect);
#if WANTS_VARIANCE_SAVED
    float mean = average(abs(light)), limit = clamp_limit(is_indirect);
    float in_cycles = min(safe_divide(mean, scales.x + scales.y), limit > 0.0 ? limit : HUGE);
    add(path, FIELD_VARIANCE_SAVED, mean * (in_cycles - mean));
#endif
    return light;
}

// What a path's own ray has found. The light is in the passes already.
void add_hit_light(uint path, vec4 gain) {
    if (gain.a != 0.0) {
        if (read_bool(path, FIELD_IS_CAUGHT)) add(path, FIELD_CAUGHT_TRANSPARENCY, gain.a);
        write_volume_light(path, vec3(gain.a), volume_event(path, 0u));
    }
    add_to_path(path, gain);
}

// The hit on the light whose material a shadow ray must run. Without cutouts and media, the ray can
// hit nothing else that it has to keep.
const bool HAS_TARGETS = HAS_ALPHA || HAS_VOLUMES;

void set_shadow_target(uint path, Hit target) {
    if (HAS_TARGETS) WAVE.targets.at[path] = target;
    else WAVE.hits.at[shadow_index(path)] = target;
}

// A shadow ray has reached its light.
void add_shadow_light(uint path_index, Path shadow, vec3 light) {
    ShadowFeedback feedback = WAVE.shadow_feedback.at[path_of(path_index)];
    if (light == vec3(0)) return;
    count_arrived_ray(feedback.entry,
                      safe_divide(average(abs(shadow.throughput)), feedback.expected));
    light = clamp_contribution(path_of(path_index), light, feedback.clamp_scales,
                               depth_of(shadow.depths, DEPTH_TOTAL) > 0u);
    add_to_path(path_of(path_index), vec4(light, 0));
    write_shadow_light(path_of(path_index), light,
                       HAS_ADDED_OCCLUSION && has(shadow.flags, PATH_FLAG_FOR_OCCLUSION));
}

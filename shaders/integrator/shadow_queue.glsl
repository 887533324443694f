// Queues shadow rays. A path has one slot for them.

#include "state/pass_data.glsl"
#include "state/queues.glsl"

void push_shadow_ray(uint path) {
    add(path, FIELD_QUEUED_SHADOWS, 1.0), add(path, FIELD_RAYS, 1.0);
    PUSH(QUEUE_ID_SHADOWS, shadow_index(path))
}

void queue_shadow_ray(uint path, Ray ray, Path shadow, ShadowFeedback feedback) {
    WAVE.rays.at[shadow_index(path)] = ray;
    WAVE.paths.at[shadow_index(path)] = shadow;
    WAVE.shadow_feedback.at[path] = feedback;
    push_shadow_ray(path);
}

// Makes the path wait, so that the slot stays in use for another iteration.
void hold_shadow_slot(uint path) { WAVE.paths.at[path].flags |= PATH_FLAG_SHADOW_PENDING; }

void queue_occlusion_ray(uint path, OcclusionRay occlusion) {
    if (HAS_SHADOW_LINKS) WAVE.links.at[path].y = 0u;
    queue_shadow_ray(path, occlusion.ray, occlusion.shadow,
                     ShadowFeedback(NONE, 1.0, vec2(occlusion.clamp_scale, 0)));
}

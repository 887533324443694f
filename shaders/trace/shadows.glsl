// The shadow stage: finishes each shadow ray, or leaves it a hit whose material must run.

#include "generated/route.glsl"
#include "integrator/radiance.glsl"
#include "scene/meshes.glsl"
#include "trace/valid_ray.glsl"

void main() {
    if (WORK_INDEX >= queue_length(QUEUE_ID_SHADOWS)) return;
    uint slot = queued(QUEUE_ID_SHADOWS, WORK_INDEX);
    enter_time_of(slot);
    Ray ray = WAVE.rays.at[slot];
    Path shadow = WAVE.paths.at[slot];

    uint limit = frame.settings.transparent_bounces;
    uint layers = limit - min(depth_of(shadow.depths, DEPTH_TRANSPARENT), limit);
    bool is_resumed = has(shadow.flags, PATH_FLAG_PASSED_THROUGH);
    float shaded_until = is_resumed ? just_beyond(WAVE.hits.at[slot].distance) : -1.0;
#if SHADOW_LINKS
    payload = Payload(HUGE, NONE, NONE, vec2(0), layers, 1.0, shaded_until, WAVE.links.at[path_of(slot)].y);
#else
    payload = Payload(HUGE, NONE, NONE, vec2(0), layers, 1.0, shaded_until);
#endif
    uint mask = shadow.flags & VISIBILITY_ALL;
    if (mask != 0u && is_among_catchers(path_of(slot))) mask = VISIBILITY_CATCHER;
    if (is_traceable(ray)) traverse(ray, mask);

    // Cutouts are met again on every pass, so only the last pass applies them.
    vec3 light = shadow.throughput * payload.transmittance;
    if (payload.transmittance > 0.0 && payload.instance != NONE) {
        uint material = triangle_material(payload.instance, payload.primitive);
        WAVE.hits.at[slot] = Hit(payload.distance, payload.instance, payload.primitive, material,
                                 payload.barycentrics, 0u, 0u);
    } else if (payload.transmittance > 0.0 && has(shadow.flags, PATH_FLAG_HAS_TARGET)) {
        WAVE.hits.at[slot] = WAVE.targets.at[path_of(slot)];
        WAVE.paths.at[slot].throughput = light;
        WAVE.paths.at[slot].flags = shadow.flags & ~VISIBILITY_ALL | PATH_FLAG_AT_LIGHT;
    } else {
        WAVE.hits.at[slot].material = NONE;
        deliver(slot, shadow, light);
    }
}

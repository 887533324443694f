// Traces each shadow ray to its light, or to the nearest hit whose material must run.

#include "trace/ray_queue.glsl"
#include "integrator/radiance.glsl"
#include "scene/meshes.glsl"
#include "state/sort.glsl"

void start_payload(uint path_index, Path shadow) {
    payload.transmittance = 1.0;
    SET_SELF(skipped_triangle(path_index));
#if HAS_ALPHA
    uint limit = frame.settings.transparent_bounces;
    bool is_resumed = has(shadow.flags, PATH_FLAG_PASSED_THROUGH);
    payload.distance = HUGE, payload.instance = NONE;
    payload.layers = limit - min(depth_of(shadow.depths, DEPTH_TRANSPARENT), limit);
    payload.shaded_until = is_resumed ? just_beyond(WAVE.hits.at[path_index].distance) : -1.0;
#endif
#if HAS_SHADOW_LINKS
    payload.blockers = WAVE.links.at[path_of(path_index)].y;
#endif
}

// Returns the material that has to run, or NONE. Cutouts are hit again on every pass, so only the
// last pass applies them.
uint finish(uint path_index) {
#if HAS_ALPHA
    if (payload.instance != NONE) {
        uint material = triangle_material(payload.instance, payload.primitive);
        WAVE.hits.at[path_index] = Hit(payload.distance, payload.instance, payload.primitive,
                                       material, payload.barycentrics, 0u, 0u);
        return material;
    }
#endif
    Path shadow = WAVE.paths.at[path_index];
    shadow.throughput *= payload.transmittance;
    if (!has(shadow.flags, PATH_FLAG_HAS_TARGET)) {
        add_shadow_light(path_index, shadow, shadow.throughput);
        return NONE;
    }
    shadow.flags = shadow.flags & ~VISIBILITY_ALL | PATH_FLAG_AT_LIGHT;
    if (HAS_TARGETS) WAVE.hits.at[path_index] = WAVE.targets.at[path_of(path_index)];
    WAVE.paths.at[path_index] = shadow;
    return WAVE.hits.at[path_index].material;
}

bool begin_ray(uint path_index, out Ray ray, out uint mask) {
    Path shadow = WAVE.paths.at[path_index];
    ray = WAVE.rays.at[path_index];
    mask = shadow.flags & VISIBILITY_ALL;
    if (mask != 0u && is_among_catchers(path_of(path_index))) mask = VISIBILITY_CATCHER;
    enter_time_of(path_index);
    start_payload(path_index, shadow);
    // It has not come through the media.
    if (HAS_VOLUMES && has(shadow.flags, PATH_FLAG_TRACED)) payload.transmittance = 0.0;
    return payload.transmittance > 0.0;
}

bool end_ray(uint path_index) {
    sort_shadow_ray(WORK_INDEX, payload.transmittance > 0.0 ? finish(path_index) : NONE);
    return true;
}

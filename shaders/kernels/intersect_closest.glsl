// Finds each path's closest hit.

#include "trace/ray_queue.glsl"
#include "state/sort.glsl"
#include "state/pass_data.glsl"
#include "trace/alpha.glsl"

// A second pass counts the cutouts before the hit, if too many were seen beyond it to tell.
bool is_second_pass = false;

const uint HAS_ITS_HIT = PATH_FLAG_TRACED | PATH_FLAG_BELOW_SURFACE | PATH_FLAG_HIT_LAMPS;

void start_payload(uint path_index, uint flags) {
    CLEAR_HIT();
    SET_SELF(skipped_triangle(path_index));
#if HAS_ALPHA
    payload.layers = 0u, payload.farthest_layers = vec4(-1);
    payload.sequence = alpha_sampler(path_index, flags);
    payload.solid_alpha =
        needs_data_passes(path_index, flags) ? max(frame.film.alpha_threshold, 1.0e-6) : 1.0;
    if (shades_cutouts(path_index, flags)) payload.solid_alpha = 1.0e-6;
#if WANTS_IS_CAUGHT
    payload.stops_at_catchers = uint(awaits_catcher(path_index, flags));
#endif
#endif
}

// The path's, while its ray is traced.
uint traced_flags;

bool begin_ray(uint path_index, out Ray ray, out uint mask) {
    uint flags = traced_flags = WAVE.paths.at[path_index].flags;
    ray = WAVE.rays.at[path_index];
    if (HAS_ALPHA && is_second_pass) ray.far = WAVE.hits.at[path_index].distance;
    mask = has(flags, VISIBILITY_TRANSMISSION) ? VISIBILITY_TRANSMISSION : flags & VISIBILITY_ALL;
    if (is_among_catchers(path_index)) mask = VISIBILITY_CATCHER;
    enter_time_of(path_index);
    start_payload(path_index, flags);
    return !has(flags, HAS_ITS_HIT);
}

Hit found_hit(uint path_index) {
    Hit hit = Hit(payload.distance, payload.instance, payload.primitive, WORLD_MATERIAL,
                  payload.barycentrics, 0u, 0u);
    if (hit.instance != NONE) hit.material = triangle_material(hit.instance, hit.primitive);
#if HAS_ALPHA
    if (is_second_pass) hit = WAVE.hits.at[path_index];
    uvec4 beyond = uvec4(greaterThanEqual(payload.farthest_layers, vec4(hit.distance)));
    hit.layers = payload.layers - (beyond.x + beyond.y + beyond.z + beyond.w);
    is_second_pass = !is_second_pass && beyond.w != 0u && hit.layers != 0u;
#endif
    return hit;
}

bool end_ray(uint path_index) {
    uint material = NONE;  // that has to run
    if (!has(traced_flags, HAS_ITS_HIT)) {
        Hit hit = WAVE.hits.at[path_index] = found_hit(path_index);
        if (HAS_ALPHA && is_second_pass) return false;
        material = hit.material;
    } else if (!has(traced_flags, PATH_FLAG_TRACED)) {
        material = WAVE.hits.at[path_index].material;
    }
    if (material != NONE && is_dead_end(traced_flags, material)) material = NONE;
    sort_path(WORK_INDEX, path_index, material);
    return true;
}

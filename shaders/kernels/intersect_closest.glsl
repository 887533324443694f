// Finds each path's closest hit.

#include "generated/route.glsl"
#include "state/sort.glsl"
#include "state/pass_data.glsl"
#include "trace/alpha.glsl"
#include "trace/valid_ray.glsl"

Hit nearest_hit() {
    return Hit(payload.distance, payload.instance, payload.primitive, WORLD_MATERIAL,
               payload.barycentrics, 0u, 0u);
}

#if HAS_ALPHA
Hit trace(uint path_index, uint flags, Ray ray, uint mask) {
    payload.sequence = alpha_sampler(path_index, flags);
    payload.solid_alpha =
        needs_data_passes(path_index, flags) ? max(frame.film.alpha_threshold, 1.0e-6) : 1.0;
    if (shades_cutouts(path_index, flags)) payload.solid_alpha = 1.0e-6;
#if WANTS_IS_CAUGHT
    payload.stops_at_catchers = uint(awaits_catcher(path_index, flags));
#endif
    Hit hit;
    // A second pass counts the layers before the hit, if too many were seen beyond it to tell.
    for (int pass = 0; pass < 2; pass++) {
        CLEAR_HIT();
        payload.layers = 0u, payload.farthest_layers = vec4(-1);
        if (is_traceable(ray)) traverse(ray, mask);
        if (pass == 0) hit = nearest_hit();
        uvec4 beyond = uvec4(greaterThanEqual(payload.farthest_layers, vec4(hit.distance)));
        hit.layers = payload.layers - (beyond.x + beyond.y + beyond.z + beyond.w);
        if (beyond.w == 0u || hit.layers == 0u) break;
        ray.far = hit.distance;
    }
    return hit;
}
#else
Hit trace(uint path_index, uint flags, Ray ray, uint mask) {
    CLEAR_HIT();
    if (is_traceable(ray)) traverse(ray, mask);
    return nearest_hit();
}
#endif

// Returns the material that has to run, or NONE.
uint intersect(uint path_index) {
    uint flags = WAVE.paths.at[path_index].flags;
    if (has(flags, PATH_FLAG_TRACED)) return NONE;
    uint material;
    if (has(flags, PATH_FLAG_BELOW_SURFACE | PATH_FLAG_HIT_LAMPS)) {  // its hit is given
        material = WAVE.hits.at[path_index].material;
    } else {
        enter_time_of(path_index);
        uint mask =
            has(flags, VISIBILITY_TRANSMISSION) ? VISIBILITY_TRANSMISSION : flags & VISIBILITY_ALL;
        if (is_among_catchers(path_index)) mask = VISIBILITY_CATCHER;
        SET_SELF(skipped_triangle(path_index));
        Hit hit = trace(path_index, flags, WAVE.rays.at[path_index], mask);
        if (hit.instance != NONE) hit.material = triangle_material(hit.instance, hit.primitive);
        WAVE.hits.at[path_index] = hit;
        material = hit.material;
    }
    return material == NONE || is_dead_end(flags, material) ? NONE : material;
}

void main() {
    if (WORK_INDEX >= queue_length(QUEUE_ID_PATHS)) return;
    uint path_index = queued(QUEUE_ID_PATHS, WORK_INDEX);
    sort_path(WORK_INDEX, path_index, intersect(path_index));
}

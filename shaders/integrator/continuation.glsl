// How a path goes on where it does not scatter.

#include "state/depths.glsl"
#include "state/queues.glsl"

// Counts transparent surfaces. Returns false if the path would have ended at one of them.
bool pass_layers(inout Path path, uint layers) {
    if (layers == 0u) return true;
    bool had_ended = has(path.flags, PATH_FLAG_LAST_SURFACE);
    uint depth = increment_depth(path.depths, DEPTH_TRANSPARENT, layers);
    uint limit = frame.settings.transparent_bounces;
    if (depth >= limit) path.flags |= PATH_FLAG_LAST_SURFACE;
    return !had_ended && depth <= max(limit, 1u);
}

void continue_ray(uint path_index, Path path, float near) {
    WAVE.rays.at[path_index].near = near;
    WAVE.paths.at[path_index] = path;
    PUSH(QUEUE_ID_PATHS, path_index)
}

// While a path's one shadow ray is in use, the path keeps its hit for another iteration.
void wait(uint path_index, uint flags) {
    WAVE.paths.at[path_index].flags = flags | PATH_FLAG_TRACED;
    PUSH(QUEUE_ID_PATHS, path_index)
}

// Two counting sorts of an iteration's hits, so that neighbouring threads do the same work.
//
// Over all rays, the bins are one for each material kernel, and last one for the other shadow rays
// that need a material. For the kernels that shade every material, paths are sorted by a key within
// each partition of the slots, so that those that run at once have their state close together.

#include "state/queues.glsl"

uint path_to_sort(uint index) {
    uint paths = queue_length(QUEUE_ID_PATHS);
    return index < paths ? queued(QUEUE_ID_PATHS, index) : queued(QUEUE_ID_SHADOWS, index - paths);
}

uint last_bin() { return WAVE.bin_count - 1u; }

// The kernels that trace set the bins and the keys, so that sorting reads no path's state.
// `index` is the ray's place in its queue, and `material` is NONE if none has to run.
void sort_shadow_ray(uint index, uint material) {
    uint bin = material == NONE ? NONE : min(frame.materials.at[material].kernel, last_bin());
    WAVE.ranks.at[queue_length(QUEUE_ID_PATHS) + index].x = bin;
}

const uint NO_PATH = 0u, NO_MATERIAL = 1u, MATERIAL_KEYS = GROUP_SIZE - 2u;

void sort_path(uint index, uint path_index, uint material) {
    uint bin = material == NONE ? NONE : frame.materials.at[material].kernel;
    WAVE.ranks.at[index].x = bin;
    uint kind = bin != NONE ? bin : last_bin() + material;
    WAVE.sort_keys.at[path_index] = material == NONE ? NO_MATERIAL : 2u + kind % MATERIAL_KEYS;
}

uint sorted_count() { return WAVE.bins.at[last_bin()].first + WAVE.bins.at[last_bin()].count; }

// NONE past the last path, and for one that `shade_emission` has finished with.
uint sorted_slot(uint index) {
    return index < queue_length(QUEUE_ID_PATHS) ? WAVE.sorted_slots.at[index] : NONE;
}

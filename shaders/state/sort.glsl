// A counting sort of the iteration's hits by material, so that neighbouring threads do the same
// work. The first bins are those of the material kernels.

#include "state/queues.glsl"

uint path_to_sort(uint index) {
    uint paths = queue_length(QUEUE_ID_PATHS);
    return index < paths ? queued(QUEUE_ID_PATHS, index) : queued(QUEUE_ID_SHADOWS, index - paths);
}

uint idle_bin() { return WAVE.bin_count - 1u; }

uint bin_of(uint material) {
    uint kernel = frame.materials.at[material].kernel;
    return kernel != NONE ? kernel : idle_bin() - 1u - material % CONSTANT_BINS;
}

// The kernels that trace set each ray's bin by its place in its queue, so sorting reads no path's
// state. A shadow ray that has ended gets NONE.
void set_bin(uint queue, uint index, uint bin) {
    WAVE.ranks.at[index + (queue == QUEUE_ID_SHADOWS ? queue_length(QUEUE_ID_PATHS) : 0u)].x = bin;
}

const uint NO_PATH = 0u, MATERIAL_KEYS = GROUP_SIZE / 2u - 1u;

// Camera rays come apart from the others, as they alone write the passes and are coherent.
void set_sort_key(uint path_index, uint flags, uint bin) {
    uint key = bin == idle_bin() ? 0u : 1u + bin % MATERIAL_KEYS;
    WAVE.sort_keys.at[path_index] = key + 1u + (has(flags, VISIBILITY_CAMERA) && key != 0u ? MATERIAL_KEYS : 0u);
}

// The path for a thread of a kernel that is launched for all slots, or NONE.
uint sorted_slot(uint index) {
    return index < queue_length(QUEUE_ID_SLOTS) ? WAVE.sorted_slots.at[index] : NONE;
}

uint sorted_count() { return WAVE.bins.at[idle_bin()].first + WAVE.bins.at[idle_bin()].count; }

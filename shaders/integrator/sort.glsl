// A counting sort of the round's hits, by the kernel of their material.

#include "integrator/queues.glsl"

// Returns NONE where no kernel has to run.
uint kernel_of(uint index, out uint slot) {
    slot = 0u;
    if (index >= queue_length(QUEUE_ID_BOTH)) return NONE;
    uint paths = queue_length(QUEUE_ID_PATHS);
    slot = index < paths ? queued(QUEUE_ID_PATHS, index) : queued(QUEUE_ID_SHADOWS, index - paths);
    uint material = WAVE.hits.at[slot].material;
    if (material == NONE) return NONE;
    uint flags = WAVE.paths.at[slot].flags;
    bool is_idle = has(flags, PATH_FLAG_TRACED) || is_dead_end(flags, material);
    return is_idle ? NONE : frame.materials.at[material].kernel;
}

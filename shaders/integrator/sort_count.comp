#include "integrator/sort.glsl"

layout(local_size_x = GROUP_SIZE) in;

void main() {
    uint slot, rank;
    uint kernel = kernel_of(gl_GlobalInvocationID.x, slot);
    if (kernel == NONE) return;
#if HAS_SUBGROUP_BALLOT
    // One kernel a turn, so that a subgroup adds to each counter once.
    for (bool is_counted = false; !is_counted;) {
        if (subgroupBroadcastFirst(kernel) == kernel) {
            TAKE_NUMBER(WAVE.bins.at[kernel].pushed, rank)
            is_counted = true;
        }
    }
#else
    TAKE_NUMBER(WAVE.bins.at[kernel].pushed, rank)
#endif
    WAVE.hits.at[slot].rank = rank;
}

#include "state/sort.glsl"

layout(local_size_x = GROUP_SIZE) in;

void main() {
    uint index = gl_GlobalInvocationID.x;
    if (index >= queue_length(QUEUE_ID_BOTH)) return;
    uint bin = WAVE.ranks.at[index].x, rank = 0u;
#if HAS_SUBGROUP_BALLOT
    // One bin at a time, so that a subgroup adds to each counter once.
    for (bool is_counted = bin == NONE; !is_counted;) {
        if (subgroupBroadcastFirst(bin) == bin) {
            TAKE_NUMBER(WAVE.bins.at[bin].pushed, rank)
            is_counted = true;
        }
    }
#else
    if (bin != NONE) TAKE_NUMBER(WAVE.bins.at[bin].pushed, rank)
#endif
    WAVE.ranks.at[index] = uvec2(bin, rank);
}

// Orders the paths by material within each partition of the slots, for the kernels that shade all
// materials. Paths that run at the same time then have their state close together in memory.

#include "state/sort.glsl"

layout(local_size_x = GROUP_SIZE) in;

shared uint counts[GROUP_SIZE];
shared uint starts[GROUP_SIZE];

void main() {
    uint thread = gl_LocalInvocationID.x, first = gl_WorkGroupID.x * PARTITION_SIZE;
    uint end = min(first + PARTITION_SIZE, queue_length(QUEUE_ID_SLOTS));
    if (first >= end) return;
    counts[thread] = 0u;
    barrier();
    for (uint slot = first + thread; slot < end; slot += GROUP_SIZE) {
        atomicAdd(counts[WAVE.sort_keys.at[slot]], 1u);
    }
    barrier();
    uint start = first;
    for (uint key = 0u; key < thread; key++) start += counts[key];
    starts[thread] = start;
    barrier();
    for (uint slot = first + thread; slot < end; slot += GROUP_SIZE) {
        uint key = WAVE.sort_keys.at[slot];
        WAVE.sorted_slots.at[atomicAdd(starts[key], 1u)] = key == NO_PATH ? NONE : slot;
        WAVE.sort_keys.at[slot] = NO_PATH;
    }
}

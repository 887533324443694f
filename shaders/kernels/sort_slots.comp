// Sorts the paths of one partition of the slots in each group, and empties their keys.

#include "state/sort.glsl"

layout(local_size_x = GROUP_SIZE) in;

// A thread takes four keys at a time, since it has many and must wait for each load.
#define FOUR_KEYS(slot) Uvec4Array(WAVE.sort_keys).at[(slot) / 4u]
#define FOR_OWN_SLOTS(slot) \
    for (uint slot = first + 4u * thread; slot < end; slot += 4u * GROUP_SIZE)

shared uint counts[GROUP_SIZE];
shared uint places[GROUP_SIZE];
shared uint start;  // of this partition's paths among all

void main() {
    uint thread = gl_LocalInvocationID.x, first = gl_WorkGroupID.x * PARTITION_SIZE;
    uint end = min(first + PARTITION_SIZE, queue_length(QUEUE_ID_SLOTS));
    if (first >= end) return;
    counts[thread] = 0u;
    barrier();
    FOR_OWN_SLOTS(slot) {
        uvec4 keys = FOUR_KEYS(slot);
        [[unroll]] for (uint i = 0u; i < 4u; i++) {
            if (keys[i] != NO_PATH) atomicAdd(counts[keys[i]], 1u);
        }
    }
    barrier();
    uint place = 0u;
    for (uint key = 0u; key < thread; key++) place += counts[key];
    if (thread == GROUP_SIZE - 1u) {
        start = atomicAdd(WAVE.queues.at[QUEUE_ID_BOTH].taken, place + counts[thread]);
    }
    barrier();
    places[thread] = start + place;
    barrier();
    FOR_OWN_SLOTS(slot) {
        uvec4 keys = FOUR_KEYS(slot);
        FOUR_KEYS(slot) = uvec4(NO_PATH);
        [[unroll]] for (uint i = 0u; i < 4u; i++) {
            if (keys[i] != NO_PATH) WAVE.sorted_slots.at[atomicAdd(places[keys[i]], 1u)] = slot + i;
        }
    }
}

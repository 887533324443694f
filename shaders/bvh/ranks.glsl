// Counts the threads of a work group that have raised a flag, without subgroup operations.
// A flag has a bit for each of the GROUP_SIZE threads, in four words.

#include "bvh/build.glsl"

shared uint flags[FLAG_COUNT][4];

void lower_flag(uint flag) {
    [[unroll]] for (uint word = 0u; word < 4u; word++)
        flags[flag][word] = 0u;
}

void raise_flag(uint flag) { atomicOr(flags[flag][THREAD / 32u], 1u << THREAD % 32u); }

// Among the first `threads`.
uint count_raised(uint flag, uint threads) {
    uint count = 0u;
    [[unroll]] for (uint word = 0u; word < 4u; word++) {
        uint mask = threads / 32u > word ? NONE : (1u << threads % 32u) - 1u;
        if (threads / 32u >= word) count += bitCount(flags[flag][word] & mask);
    }
    return count;
}

// The first half of a pass of the radix sort: notes each cluster's digit, and tallies the digits.
// The passes go through the Morton code from its lowest digit, and then through the tree's number.

#include "bvh/build.glsl"

const uint DIGIT_BITS = 7u;  // so that there is a thread for each digit
const uint MORTON_PASSES = 9u;
const float LAST_CELL = float((1u << DIGIT_BITS * MORTON_PASSES / 3u) - 1u);

shared uint tallies[GROUP_SIZE];

uint digit_of(Cluster cluster) {
    if (stage >= MORTON_PASSES) {
        return (cluster.tree >> DIGIT_BITS * (stage - MORTON_PASSES)) % GROUP_SIZE;
    }
    vec3 offset = 0.5 * (cluster.low + cluster.high) - BUILD.trees.at[cluster.tree].low;
    uvec3 cell = uvec3(saturate(offset / BUILD.trees.at[cluster.tree].side) * LAST_CELL);
    uint digit = 0u;
    [[unroll]] for (uint i = 0u; i < DIGIT_BITS; i++) {
        uint bit = DIGIT_BITS * stage + i;
        digit |= (cell[2u - bit % 3u] >> bit / 3u & 1u) << i;
    }
    return digit;
}

void main() {
    tallies[THREAD] = 0u;
    barrier();
    Stretch stretch = stretch_of(BUILD.leaf_count);
    for (uint place = stretch.start + THREAD; place < stretch.end; place += GROUP_SIZE) {
        uint digit = digit_of(BUILD.clusters.at[LISTED(place)]);
        BUILD.notes.at[place] = digit;
        atomicAdd(tallies[digit], 1u);
    }
    barrier();
    BUILD.tallies.at[GROUP * GROUP_SIZE + THREAD] = tallies[THREAD];
}

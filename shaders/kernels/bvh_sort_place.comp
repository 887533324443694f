// The second half of a pass of the radix sort: orders the clusters by digit, and keeps their order
// within each.

#define FLAG_COUNT GROUP_SIZE
#include "bvh/ranks.glsl"

shared uint totals[GROUP_SIZE];
shared uint next_places[GROUP_SIZE];

// Where this work group's first cluster with the digit THREAD goes.
uint first_place() {
    uint total = 0u, place = 0u;
    for (uint group = 0u; group < gl_NumWorkGroups.x; group++) {
        if (group == GROUP) place = total;
        total += BUILD.tallies.at[group * GROUP_SIZE + THREAD];
    }
    totals[THREAD] = total;
    barrier();
    for (uint digit = 0u; digit < THREAD; digit++) place += totals[digit];
    return place;
}

void main() {
    uint next_place = first_place();
    Stretch stretch = stretch_of(BUILD.leaf_count);
    for (uint start = stretch.start; start < stretch.end; start += GROUP_SIZE) {
        next_places[THREAD] = next_place;
        lower_flag(THREAD);
        barrier();
        uint place = start + THREAD, digit = 0u;
        if (place < stretch.end) {
            digit = BUILD.notes.at[place];
            raise_flag(digit);
        }
        barrier();
        if (place < stretch.end) {
            NEXT_LISTED(next_places[digit] + count_raised(digit, THREAD)) = LISTED(place);
        }
        next_place += count_raised(THREAD, GROUP_SIZE);
        barrier();
    }
}

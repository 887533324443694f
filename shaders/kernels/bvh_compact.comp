// Lists the clusters that a round of merges has left. Once each tree has one, reports their roots.

#define FLAG_COUNT 1
#include "bvh/merges.glsl"
#include "bvh/ranks.glsl"

shared uint in_all_groups;
shared uint in_earlier_groups;

void sum_tallies() {
    if (THREAD == 0u) in_all_groups = in_earlier_groups = 0u;
    barrier();
    for (uint group = THREAD; group < gl_NumWorkGroups.x; group += GROUP_SIZE) {
        uint tally = BUILD.tallies.at[group];
        atomicAdd(in_all_groups, tally);
        if (group < GROUP) atomicAdd(in_earlier_groups, tally);
    }
    barrier();
}

// A lone leaf gets a node above it.
void report_root(Cluster cluster) {
    Subtree subtree = subtree_of(cluster.root, BUILD.trees.at[cluster.tree].leaves);
    BUILD.roots.at[cluster.tree] =
        Root(cluster.root, subtree.slots + uint(subtree.levels == 0u), max(subtree.levels, 1u));
}

void main() {
    sum_tallies();
    if (gl_GlobalInvocationID.x == 0u) NEXT_LIST_LENGTH = in_all_groups;
    uint next_place = in_earlier_groups;
    Stretch stretch = stretch_of(LIST_LENGTH);
    for (uint start = stretch.start; start < stretch.end; start += GROUP_SIZE) {
        if (THREAD == 0u) lower_flag(0u);
        barrier();
        uint place = start + THREAD;
        bool is_kept = place < stretch.end && survives(place);
        if (is_kept) raise_flag(0u);
        barrier();
        if (is_kept) {
            uint cluster = LISTED(place);
            NEXT_LISTED(next_place + count_raised(0u, THREAD)) = cluster;
            if (in_all_groups == BUILD.tree_count) report_root(BUILD.clusters.at[cluster]);
        }
        next_place += count_raised(0u, GROUP_SIZE);
        barrier();
    }
}

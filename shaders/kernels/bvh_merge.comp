// Merges the clusters that are each other's best neighbour, and tallies those that are left.
// The first of two becomes the merged one, and the second gives its index to the merge.

#include "bvh/merges.glsl"

shared uint survivors;

bool share_an_edge(uint tree, uvec2 children) {
    if (children.x < LEAF || children.y < LEAF) return false;
    Uvec3Array triangles = BUILD.trees.at[tree].indices;
    uvec3 a = triangles.at[children.x - LEAF], b = triangles.at[children.y - LEAF];
    return has_edge(b, a.xy) || has_edge(b, a.yz) || has_edge(b, a.zx);
}

// The cut of least area (Ylitie et al. 2017), among those that the stack has room for. A binary
// node needs one entry for its level, so the first cut always fits.
Subtree best_wide_node(uvec2 pair, uint leaves, float area) {
    uint height = max(subtree_of(pair.x, leaves).height, subtree_of(pair.y, leaves).height) + 1u;
    Subtree best;
    for (uint i = 0u; i < CUT_COUNT; i++) {
        uvec4 children;
        if (!apply_cut(pair, CUTS[i], children)) continue;
        Subtree node = Subtree(area, 1u, height, 0u, 0u, CUTS[i]);
        uint width = 0u;
        for (; width < 4u && children[width] != NONE; width++) {
            Subtree child = subtree_of(children[width], leaves);
            node.cost += child.cost, node.slots += child.slots;
            node.levels = max(node.levels, child.levels + 1u);
            node.stack = max(node.stack, child.stack);
        }
        node.stack += width - 1u;
        bool fits = node.stack <= height + BVH_STACK - BVH_HEIGHT;
        if (i == 0u || fits && node.cost <= best.cost) best = node;
    }
    return best;
}

void merge(uint first, uint second) {
    Cluster a = BUILD.clusters.at[first], b = BUILD.clusters.at[second];
    Box box = joined(box_of(a), box_of(b));
    uvec2 children = uvec2(a.root, b.root);
    uint leaves = BUILD.trees.at[a.tree].leaves;
    Subtree subtree = leaf_of(leaves);
    if (!(leaves == LEAVES_TRIANGLES && share_an_edge(a.tree, children))) {
        subtree = best_wide_node(children, leaves, half_area(box));
    }
    BUILD.merges.at[second] = merge_of(children, subtree);
    BUILD.clusters.at[first] = Cluster(box.low, a.tree, box.high, second);
}

void main() {
    if (THREAD == 0u) survivors = 0u;
    barrier();
    Stretch stretch = stretch_of(LIST_LENGTH);
    uint count = 0u;
    for (uint place = stretch.start + THREAD; place < stretch.end; place += GROUP_SIZE) {
        uint other = BUILD.notes.at[place];
        if (other > place && BUILD.notes.at[other] == place) merge(LISTED(place), LISTED(other));
        count += uint(survives(place));
    }
    atomicAdd(survivors, count);
    barrier();
    if (THREAD == 0u) BUILD.tallies.at[GROUP] = survivors;
}

// Makes a cluster of each primitive, as it is halfway through the shutter.

#include "bvh/leaves.glsl"

uint tree_of(uint leaf) {
    uint first = 0u, end = BUILD.tree_count;
    while (end - first > 1u) {
        uint middle = (first + end) / 2u;
        if (BUILD.trees.at[middle].first_leaf <= leaf) {
            first = middle;
        } else {
            end = middle;
        }
    }
    return first;
}

void main() {
    if (gl_GlobalInvocationID.x < 2u) BUILD.list_lengths.at[THREAD] = BUILD.leaf_count;
    Stretch stretch = stretch_of(BUILD.leaf_count);
    for (uint leaf = stretch.start + THREAD; leaf < stretch.end; leaf += GROUP_SIZE) {
        uint index = tree_of(leaf);
        Tree tree = BUILD.trees.at[index];
        uint primitive = leaf - tree.first_leaf, key = tree.key_count / 2u;
        if (tree.leaves >= LEAVES_INSTANCES) primitive = UintArray(tree.indices).at[primitive];
        Box box = tree.leaves == LEAVES_TRIANGLES ? triangle_box(tree, primitive, key)
                                                  : primitive_box(tree, primitive, key);
        BUILD.clusters.at[leaf] = Cluster(box.low, index, box.high, primitive | LEAF);
        LISTED(leaf) = leaf;
    }
}

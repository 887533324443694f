// The binary tree, and the wide nodes that it collapses to.

#include "bvh/build.glsl"

// What a subtree comes to if its root becomes a wide node. A leaf has no levels.
struct Subtree {
    float cost;  // the area of its wide nodes
    uint slots;
    uint height;  // as a binary tree
    uint levels;
    uint stack;  // entries that a walk may need
    uint cut;
};

// Triangles have a slot, alone or in a pair. A node refers to any other primitive directly.
Subtree leaf_of(uint leaves) {
    return Subtree(0.0, uint(leaves == LEAVES_TRIANGLES), 0u, 0u, 0u, 0u);
}

Subtree subtree_of(uint reference, uint leaves) {
    if (reference >= LEAF) return leaf_of(leaves);
    Merge merge = BUILD.merges.at[reference];
    uvec4 bytes = uvec4(merge.bytes) >> uvec4(0, 8, 16, 24) & 0xFFu;
    return Subtree(merge.cost, merge.slots, bytes.x, bytes.y, bytes.z, bytes.w);
}

Merge merge_of(uvec2 children, Subtree subtree) {
    uint bytes = subtree.height | subtree.levels << 8 | subtree.stack << 16 | subtree.cut << 24;
    return Merge(children, subtree.cost, subtree.slots, bytes);
}

// A wide node starts with a merge's two children, and up to twice replaces one by its own two.
// A cut has two bits for each time: the place of that child plus one, or zero.
const uint CUT_COUNT = 8u;
const uint CUTS[CUT_COUNT] = uint[](0x0u, 0x1u, 0x2u, 0x5u, 0x9u, 0xDu, 0xAu, 0xEu);

// Fails if the cut would open a leaf.
bool apply_cut(uvec2 pair, uint cut, out uvec4 children) {
    children = uvec4(pair, NONE, NONE);
    for (uint added = 2u; cut != 0u; added++, cut >>= 2) {
        uint place = (cut & 3u) - 1u;
        if (subtree_of(children[place], 0u).levels == 0u) return false;
        uvec2 opened = BUILD.merges.at[children[place]].children;
        children[place] = opened.x, children[added] = opened.y;
    }
    return true;
}

// Whether a place in the list still has a cluster after this round's merges.
bool survives(uint place) {
    uint other = BUILD.notes.at[place];
    return other >= place || BUILD.notes.at[other] != place;
}

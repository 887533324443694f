// Lists the next level of wide nodes. In a new tree it first gives this level's their children,
// whose slots follow from the sizes of the subtrees, and so not from the order of threads.

#include "bvh/merges.glsl"

void list_below(Visit visit) {
    uint place = atomicAdd(BUILD.level_sizes.at[stage + 1u], 1u);
    BUILD.visits.at[start_of_level(stage + 1u) + place] = visit;
}

void name_triangles(Tree tree, uint slot, uint reference) {
    uvec2 primitives = uvec2(reference - LEAF, NONE);
    if (reference < LEAF) primitives = BUILD.merges.at[reference].children - LEAF;
    TrianglePairArray pairs = TrianglePairArray(tree.nodes);
    pairs.at[slot * tree.key_count].first = primitives.x;
    pairs.at[slot * tree.key_count].second = primitives.y;
}

// Siblings lie side by side, and what is below each of them follows.
void collapse(Tree tree, Visit visit) {
    Subtree whole = subtree_of(visit.merge, tree.leaves);
    uvec4 children = uvec4(visit.merge, NONE, NONE, NONE);
    if (whole.levels > 0u) apply_cut(BUILD.merges.at[visit.merge].children, whole.cut, children);
    uint slot = visit.next_slot, next_slot = slot;
    for (uint i = 0u; i < 4u && children[i] != NONE; i++) {
        next_slot += min(subtree_of(children[i], tree.leaves).slots, 1u);
    }
    for (uint i = 0u; i < 4u && children[i] != NONE; i++) {
        Subtree child = subtree_of(children[i], tree.leaves);
        if (child.levels > 0u) {
            list_below(Visit(visit.tree, slot, children[i], next_slot));
            children[i] = slot++;
            next_slot += child.slots - 1u;
        } else if (child.slots > 0u) {
            name_triangles(tree, slot, children[i]);
            children[i] = slot++ | LEAF;
        }
    }
    tree.nodes.at[visit.slot * tree.key_count].children = children;
}

void follow(Tree tree, Visit visit) {
    uvec4 children = tree.nodes.at[visit.slot * tree.key_count].children;
    for (uint i = 0u; i < 4u; i++) {
        if (children[i] < LEAF) list_below(Visit(visit.tree, children[i], NONE, 0u));
    }
}

void main() {
    uint first = start_of_level(stage);
    Stretch stretch = stretch_of(BUILD.level_sizes.at[stage]);
    for (uint place = stretch.start + THREAD; place < stretch.end; place += GROUP_SIZE) {
        Visit visit = BUILD.visits.at[first + place];
        Tree tree = BUILD.trees.at[visit.tree];
        if (visit.merge == NONE) {
            follow(tree, visit);
        } else {
            collapse(tree, visit);
        }
    }
}

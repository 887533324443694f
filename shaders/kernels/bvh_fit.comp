// Fits a level of wide nodes around their children, at each motion key, and fills the leaves among
// those with their triangles. The boxes are bytes on a grid over the node (Ylitie et al. 2017).

#include "bvh/leaves.glsl"

const float LAST_CELL = 255.0;
const float MARGIN = 1.0 / 256.0;  // of a cell, for rounding here and in the box test
const float SMALLEST_CELL = 1.0e-30;
const float BLEND_ERROR = 1.0 / float(1 << 21);  // of a coordinate between two keys

Box fill_pair(Tree tree, uint slot, uint key) {
    TrianglePairArray pairs = TrianglePairArray(tree.nodes);
    uint at = slot * tree.key_count, first = pairs.at[at].first, second = pairs.at[at].second;
    uvec4 vertices = tree.indices.at[first].xyzz;
    uvec3 others = tree.indices.at[second == NONE ? first : second];
    uint corners = 0u;
    for (uint i = 0u; i < 3u; i++) {
        uint corner = 0u;
        while (corner < 3u && vertices[corner] != others[i]) corner++;
        vertices[corner] = others[i];
        corners |= corner << 2u * i;
    }
    vec3 a = position_at(tree, vertices.x, key), b = position_at(tree, vertices.y, key);
    vec3 c = position_at(tree, vertices.z, key), d = position_at(tree, vertices.w, key);
    pairs.at[at + key] = TrianglePair(a, first, b, second, c, corners, d, 0u);
    return Box(min(min(a, b), min(c, d)), max(max(a, b), max(c, d)));
}

Box child_box(Tree tree, uint child, uint key) {
    if (child < LEAF) {
        WideNode node = tree.nodes.at[child * tree.key_count + key];
        return Box(node.origin, node.origin + LAST_CELL * node.cell);
    }
    Box box = tree.leaves == LEAVES_TRIANGLES ? fill_pair(tree, child - LEAF, key)
                                              : primitive_box(tree, child - LEAF, key);
    vec3 error = tree.key_count > 1u ? BLEND_ERROR * max(-box.low, box.high) : vec3(0);
    return Box(box.low - error, box.high + error);
}

WideNode fitted(Tree tree, uvec4 children, uint key) {
    Box boxes[4], whole = empty_box();
    uint width = 0u;
    for (; width < 4u && children[width] != NONE; width++) {
        boxes[width] = child_box(tree, children[width], key);
        whole = joined(whole, boxes[width]);
    }
    vec3 cell = max((whole.high - whole.low) / (LAST_CELL - 2.0 * MARGIN), SMALLEST_CELL);
    WideNode node = WideNode(whole.low, cell, uvec3(0), uvec3(0), children);
    for (uint i = 0u; i < width; i++) {
        vec3 first = (boxes[i].low - whole.low) / cell - MARGIN;
        vec3 last = (boxes[i].high - whole.low) / cell + (1.0 + MARGIN);
        node.low |= uvec3(clamp(first, 0.0, LAST_CELL)) << 8u * i;
        node.high |= uvec3(clamp(last, 0.0, LAST_CELL)) << 8u * i;
    }
    return node;
}

void main() {
    uint first = start_of_level(stage);
    Stretch stretch = stretch_of(BUILD.level_sizes.at[stage]);
    for (uint place = stretch.start + THREAD; place < stretch.end; place += GROUP_SIZE) {
        Visit visit = BUILD.visits.at[first + place];
        Tree tree = BUILD.trees.at[visit.tree];
        uint at = visit.slot * tree.key_count;
        uvec4 children = tree.nodes.at[at].children;
        for (uint key = 0u; key < tree.key_count; key++) {
            tree.nodes.at[at + key] = fitted(tree, children, key);
        }
    }
}

// Fits a level of wide nodes around their children, at each motion key, and fills the leaves among
// those with their triangles. The boxes are bytes on a grid over the node (Ylitie et al. 2017).

#include "bvh/leaves.glsl"

const float LAST_CELL = 255.0;
const float MARGIN = 1.0 / 256.0;  // of a cell, for rounding here and in the box test
const float SMALLEST_CELL = 1.0e-30;
const float BLEND_ERROR = 1.0 / float(1 << 21);  // of a coordinate between two keys

// Where a triangle's second and third vertices are among the `stored` three.
uint order_of(uvec3 triangle, uvec3 stored) {
    uvec2 places = uvec2(equal(triangle.yz, stored.yy)) + 2u * uvec2(equal(triangle.yz, stored.zz));
    return places.x | places.y << 2;
}

Box fill_pair(Tree tree, uint slot, uint key) {
    TrianglePairArray pairs = TrianglePairArray(tree.nodes);
    uint at = slot * tree.key_count, first = pairs.at[at].first, second = pairs.at[at].second;
    uvec3 one = tree.indices.at[first], other = tree.indices.at[second == NONE ? first : second];
    uvec4 vertices = one.xyzx;
    for (int turn = 0; turn < 2 && !has_edge(other, vertices.yz); turn++) vertices = vertices.yzxy;
    vertices.w = other.x ^ other.y ^ other.z ^ vertices.y ^ vertices.z;  // the one off that edge
    uint corners = order_of(one, vertices.xyz) | order_of(other, vertices.wyz) << 4;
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

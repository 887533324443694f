// A ray against the four children of a node of the software BVH.

#include "scene/shutter.glsl"
#include "trace/intersect.glsl"

// Where a ray reaches and leaves the children's boxes, with a column for each axis.
struct Slabs {
    mat3x4 near;
    mat3x4 far;
};

Slabs slabs_at(vec3 distances) {
    mat3x4 each = mat3x4(distances.xxxx, distances.yyyy, distances.zzzz);
    return Slabs(each, each);
}

vec4 unpack_bytes(uint word) { return vec4(uvec4(word) >> uvec4(0, 8, 16, 24) & 0xFFu); }

// Adds a share of the way from the node's origin to its children's planes.
void add_cells(inout Slabs slabs, WideNode node, float share, vec3 reciprocal) {
    bvec3 is_reversed = lessThan(reciprocal, vec3(0));
    uvec3 near = mix(node.low, node.high, is_reversed), far = mix(node.high, node.low, is_reversed);
    vec3 per_cell = share * node.cell * reciprocal;
    [[unroll]] for (int axis = 0; axis < 3; axis++) {
        slabs.near[axis] += unpack_bytes(near[axis]) * per_cell[axis];
        slabs.far[axis] += unpack_bytes(far[axis]) * per_cell[axis];
    }
}

// Where the ray enters each child, or HUGE. Errs towards a hit. With motion, a node has a copy for
// each key, and their blend holds what is below it at that time.
vec4 enter_children(WideNodeArray nodes, uint index, uint key_count, Ray ray, vec3 reciprocal,
                    out uvec4 children) {
    Slabs slabs;
    if (HAS_MOTION && key_count != 0u) {
        Moment moment = moment_among(key_count, shutter_time);
        uint at = index * key_count + moment.key;
        WideNode node = nodes.at[at], next = nodes.at[at + 1u];
        slabs = slabs_at((blend(node.origin, next.origin, moment.share) - ray.origin) * reciprocal);
        add_cells(slabs, node, 1.0 - moment.share, reciprocal);
        add_cells(slabs, next, moment.share, reciprocal);
        children = node.children;
    } else {
        WideNode node = nodes.at[index];
        slabs = slabs_at((node.origin - ray.origin) * reciprocal);
        add_cells(slabs, node, 1.0, reciprocal);
        children = node.children;
    }
    vec4 enter = max(max(slabs.near[0], slabs.near[1]), max(slabs.near[2], ray.near));
    vec4 leave = min(min(slabs.far[0], slabs.far[1]), min(slabs.far[2], ray.far));
    enter = mix(vec4(HUGE), enter, lessThanEqual(enter, leave * (1.0 + 1.0e-6)));
    return mix(enter, vec4(HUGE), equal(children, uvec4(NONE)));
}

void sort_nearest_first(inout vec4 distances, inout uvec4 children) {
    const ivec2 NETWORK[5] =
        ivec2[](ivec2(0, 1), ivec2(2, 3), ivec2(0, 2), ivec2(1, 3), ivec2(1, 2));
    [[unroll]] for (int i = 0; i < 5; i++) {
        int a = NETWORK[i].x, b = NETWORK[i].y;
        vec2 pair = vec2(distances[a], distances[b]);
        uvec2 ids = uvec2(children[a], children[b]);
        ids = mix(ids, ids.yx, bvec2(pair.y < pair.x));
        distances[a] = min(pair.x, pair.y), distances[b] = max(pair.x, pair.y);
        children[a] = ids.x, children[b] = ids.y;
    }
}

// A ray against a leaf of a mesh's software BVH: one or two triangles, or a box of hair or a point.

#include "trace/boxes.glsl"
#include "trace/intersect.glsl"

// The tree that a walk is in: the top level, or a mesh.
struct Level {
    WideNodeArray nodes;
    uint key_count;
    bool has_boxes;
};

Level level_of(uint instance) {
    uint mesh = frame.instances.at[instance].mesh;
    return Level(frame.meshes.at[mesh].bvh, frame.meshes.at[mesh].key_count,
                 is_made_of_boxes(mesh));
}

struct LeafHit {
    float t;
    uint primitive;
    vec2 barycentrics;
};

const LeafHit NO_LEAF_HIT = LeafHit(-HUGE, NONE, vec2(0));

bool is_within(LeafHit hit, Ray ray) { return hit.t > ray.near && hit.t < ray.far; }

// Its vertices are exactly those of `triangle_corners`.
TrianglePair pair_at(Level level, uint slot) {
    TrianglePairArray pairs = TrianglePairArray(level.nodes);
    if (!HAS_MOTION || level.key_count == 0u) return pairs.at[slot];
    Moment moment = moment_among(level.key_count, shutter_time);
    uint at = slot * level.key_count + moment.key;
    TrianglePair pair = pairs.at[at], next = pairs.at[at + 1u];
    pair.a = blend(pair.a, next.a, moment.share), pair.b = blend(pair.b, next.b, moment.share);
    pair.c = blend(pair.c, next.c, moment.share), pair.d = blend(pair.d, next.d, moment.share);
    return pair;
}

vec3 corner_of_second(TrianglePair pair, uint corner) {
    bvec3 is_odd = bvec3(has(pair.corners, 1u << 2u * corner));
    bvec3 is_late = bvec3(has(pair.corners, 2u << 2u * corner));
    return mix(mix(pair.a, pair.b, is_odd), mix(pair.c, pair.d, is_odd), is_late);
}

// The ray is in object space. If it has any hit within its range, `hit` is one.
void intersect_leaf(Level level, uint instance, uint leaf, Ray ray, out LeafHit hit,
                    out LeafHit other) {
    other = NO_LEAF_HIT;
    if (level.has_boxes) {
        hit.primitive = leaf;
        hit.t = intersect_box(instance, leaf, ray.origin, ray.direction, ray.near, ray.far,
                              hit.barycentrics);
        return;
    }
    TrianglePair pair = pair_at(level, leaf);
    hit.primitive = pair.first;
    hit.t = intersect_triangle(mat3(pair.a, pair.b, pair.c), ray.origin, ray.direction,
                               hit.barycentrics);
    if (pair.second == NONE) return;
    mat3 corners =
        mat3(corner_of_second(pair, 0u), corner_of_second(pair, 1u), corner_of_second(pair, 2u));
    other.primitive = pair.second;
    other.t = intersect_triangle(corners, ray.origin, ray.direction, other.barycentrics);
    if (!is_within(hit, ray)) hit = other, other = NO_LEAF_HIT;
}

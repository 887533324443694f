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

float weight_of_corner(vec3 weights, uint corner) {
    return has(corner, 2u) ? weights.z : has(corner, 1u) ? weights.y : weights.x;
}

// For a ray that is inside one of the two.
LeafHit hit_in_pair(TrianglePair pair, bool is_second, vec3 sides, Ray ray) {
    mat3 corners = mat3(mix(pair.a, pair.d, bvec3(is_second)), pair.b, pair.c);
    uint order = pair.corners >> (is_second ? 4u : 0u);
    vec3 weights;
    float t = hit_triangle(corners, sides, ray.origin, ray.direction, weights);
    return LeafHit(t, is_second ? pair.second : pair.first,
                   vec2(weight_of_corner(weights, order), weight_of_corner(weights, order >> 2)));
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
    IN_ORDER vec3 a = pair.a - ray.origin, b = pair.b - ray.origin, c = pair.c - ray.origin,
                  d = pair.d - ray.origin;
    float between = side_of_edge(b, c, ray.direction);
    vec3 first =
        vec3(between, side_of_edge(c, a, ray.direction), side_of_edge(a, b, ray.direction));
    vec3 second =
        vec3(between, side_of_edge(c, d, ray.direction), side_of_edge(d, b, ray.direction));
    bool in_first = is_inside(first), in_second = pair.second != NONE && is_inside(second);
    hit = NO_LEAF_HIT;
    if (in_first || in_second) {
        hit = hit_in_pair(pair, !in_first, mix(second, first, bvec3(in_first)), ray);
    }
    if (in_first && in_second) {
        other = hit_in_pair(pair, true, second, ray);
        if (!is_within(hit, ray)) hit = other, other = NO_LEAF_HIT;
    }
}

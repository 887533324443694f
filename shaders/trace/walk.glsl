// Traverses the software two-level BVH, nearest child first. Needs `payload`.

#include "trace/candidates.glsl"
#include "trace/leaves.glsl"
#include "trace/wide_nodes.glsl"

const uint LEAVE_INSTANCE = NONE - 1u;

// What a walk has put off. Keeping each entry's distance too, to skip those behind a hit, costs
// more than it saves. So does shared memory.
uint stack[2u * BVH_STACK + 2u];
uint stack_height;

void push(uint reference) { stack[stack_height++] = reference; }
uint pop() { return stack[--stack_height]; }

// Of each round of a walk, before its one leaf. With more, lanes wait for others to find a leaf.
// With fewer, they wait for the others' leaves.
const uint NODES_A_ROUND = 3u;

// Returns what to visit next.
uint visit_node(WideNodeArray nodes, uint index, uint key_count, Ray ray, vec3 reciprocal) {
    uvec4 children;
    vec4 distances = enter_children(nodes, index, key_count, ray, reciprocal, children);
    if (!SHADOW_RAYS) sort_nearest_first(distances, children);
    uint next = NONE;
    [[unroll]] for (int i = 3; i >= 0; i--) {
        if (distances[i] < HUGE) {
            if (next != NONE) push(next);
            next = children[i];
        }
    }
    return next != NONE ? next : pop();
}

uint visit_nodes(Level level, uint next, Ray ray, vec3 reciprocal) {
    [[dont_unroll]] for (uint i = 0u; i < NODES_A_ROUND && next < LEAF; i++) {
        next = visit_node(level.nodes, next, level.key_count, ray, reciprocal);
    }
    return next;
}

Ray in_object_space(Ray ray, uint instance) {
    mat3x4 to_object = world_to_instance(instance);
    return Ray(transform_point(to_object, ray.origin), ray.near,
               transform_direction(to_object, ray.direction), ray.far);
}

bool is_opaque_to_ray(uint instance) {
    return has(RAY_FLAGS, RAY_ALL_OPAQUE) ||
           frame.instances.at[instance].is_opaque != 0u && !has(RAY_FLAGS, RAY_NONE_OPAQUE);
}

// A walk that is under way.
struct Traversal {
    WideNodeArray top;
    Ray in_world;
    uint mask;
    uint next;
    // The rest are of the level that it is in
    Level level;
    uint instance;
    bool is_opaque;
    Ray ray;
    vec3 reciprocal;
};

Traversal begin_walk(WideNodeArray top, Ray ray, uint mask) {
    stack_height = 0u;
    push(NONE);
    return Traversal(top, ray, mask, 0u, Level(top, TOP_KEYS, false), NONE, true, ray,
                     reciprocal_direction(ray.direction));
}

// Returns what to visit next.
uint visit_leaf(inout Traversal at) {
    LeafHit hit, other;
    intersect_leaf(at.level, at.instance, at.next - LEAF, at.ray, hit, other);
    for (; is_within(hit, at.ray); hit = other, other = NO_LEAF_HIT) {
        if (at.is_opaque || stops_ray(at.in_world.origin, at.in_world.direction, hit.t, at.instance,
                                      hit.primitive, hit.barycentrics)) {
            COMMIT(hit.t, at.instance, hit.primitive, hit.barycentrics);
            if (has(RAY_FLAGS, RAY_FIRST_HIT)) return NONE;
            at.ray.far = hit.t;
        }
    }
    return pop();
}

// Returns whether the walk goes on.
bool take_round(inout Traversal at) {
    at.next = visit_nodes(at.level, at.next, at.ray, at.reciprocal);

    if (at.instance != NONE && at.next >= LEAF && at.next < LEAVE_INSTANCE) {
        at.next = visit_leaf(at);
    }

    if (at.next == LEAVE_INSTANCE) {
        at.instance = NONE;
        at.level = Level(at.top, TOP_KEYS, false);
        at.ray.origin = at.in_world.origin, at.ray.direction = at.in_world.direction;
        at.reciprocal = reciprocal_direction(at.ray.direction);
        at.next = pop();
    }

    if (at.instance == NONE && at.next >= LEAF && at.next != NONE) {
        if (has(frame.instances.at[at.next - LEAF].visibility, at.mask)) {
            at.instance = at.next - LEAF;
            at.level = level_of(at.instance);
            at.is_opaque = is_opaque_to_ray(at.instance);
            at.ray = in_object_space(at.ray, at.instance);
            at.reciprocal = reciprocal_direction(at.ray.direction);
            push(LEAVE_INSTANCE);
            at.next = 0u;
        } else {
            at.next = pop();
        }
    }
    return at.next != NONE;
}

void walk(WideNodeArray top, Ray ray, uint mask) {
    Traversal traversal = begin_walk(top, ray, mask);
    while (take_round(traversal)) {
    }
}

// The ray is in object space, and all is opaque to it.
void walk_mesh(Ray ray, uint instance) {
    stack_height = 0u;
    push(NONE);

    Level level = level_of(instance);
    vec3 reciprocal = reciprocal_direction(ray.direction);
    for (uint next = 0u; next != NONE;) {
        next = visit_nodes(level, next, ray, reciprocal);
        if (next >= LEAF && next != NONE) {
            LeafHit hit, other;
            intersect_leaf(level, instance, next - LEAF, ray, hit, other);
            for (; is_within(hit, ray); hit = other, other = NO_LEAF_HIT) {
                COMMIT(hit.t, instance, hit.primitive, hit.barycentrics);
                if (has(RAY_FLAGS, RAY_FIRST_HIT)) return;
                ray.far = hit.t;
            }
            next = pop();
        }
    }
}

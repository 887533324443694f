// The route for cards without ray tracing: a two-level BVH, walked nearest child first.

#include "trace/intersect.glsl"
#include "trace/payload.glsl"

layout(local_size_x = GROUP_SIZE) in;

Payload payload;

#include "trace/candidates.glsl"

#define WORK_INDEX gl_GlobalInvocationID.x

const uint LEAVE_INSTANCE = NONE - 1u;

void traverse(Ray ray, uint mask) {
    uint stack[2 * BVH_HEIGHT + 2];
    uint height = 0u;
    stack[height++] = NONE;

    BvhNodeArray nodes = BvhNodeArray(frame.tlas);
    uint instance = NONE, mesh = 0u;
    bool is_opaque = true;
    vec3 origin = ray.origin, direction = ray.direction;
    vec3 reciprocal = reciprocal_direction(direction);

    for (uint next = 0u; next != NONE;) {
        // Lanes descend together, and then handle their leaves together.
        while (next < LEAF) {
            BvhNode node = nodes.at[next];
            float first = enter_box(node.low0, node.high0, origin, reciprocal, ray.near, ray.far);
            float second = enter_box(node.low1.xyz, node.high1.xyz, origin, reciprocal, ray.near, ray.far);
            if (node.child0 == NONE) first = HUGE;
            if (node.child1 == NONE) second = HUGE;
            if (max(first, second) < HUGE) stack[height++] = first <= second ? node.child1 : node.child0;
            next = first <= second ? node.child0 : node.child1;
            if (min(first, second) == HUGE) next = stack[--height];
        }
        if (next == NONE) break;

        uint leaf = next & ~LEAF;
        if (next == LEAVE_INSTANCE) {
            instance = NONE;
            nodes = BvhNodeArray(frame.tlas);
            origin = ray.origin, direction = ray.direction;
            reciprocal = reciprocal_direction(direction);
        } else if (instance != NONE) {
            vec2 barycentrics;
            float t = intersect_triangle(triangle_corners(mesh, leaf), origin, direction, barycentrics);
            if (t > ray.near && t < ray.far && (is_opaque || stops_ray(t, instance, leaf, barycentrics))) {
                COMMIT(t, instance, leaf, barycentrics);
                if (has(RAY_FLAGS, RAY_FIRST_HIT)) return;
                ray.far = t;
            }
        } else if (has(frame.instances.at[leaf].visibility, mask)) {
            instance = leaf;
            mesh = frame.instances.at[leaf].mesh;
            is_opaque = has(RAY_FLAGS, RAY_ALL_OPAQUE) ||
                        frame.instances.at[leaf].is_opaque != 0u && !has(RAY_FLAGS, RAY_NONE_OPAQUE);
            nodes = frame.meshes.at[mesh].bvh;
            mat3x4 to_object = frame.instances.at[leaf].to_object;
            origin = transform_point(to_object, ray.origin);
            direction = transform_direction(to_object, ray.direction);
            reciprocal = reciprocal_direction(direction);
            stack[height++] = LEAVE_INSTANCE;
            next = 0u;
            continue;
        }
        next = stack[--height];
    }
}

// What the two routes through the driver's structures share. Those know nothing of time, so what
// motion blur moves is left to the software BVH. Needs `payload` and `trace_structure`.

#include "trace/walk.glsl"

#define TAKES_FURTHER_RAYS 0

void traverse(Ray ray, uint mask) {
    trace_structure(frame.tlas, ray, mask);
#if HAS_MOTION
#if SHADOW_RAYS
    if (payload.transmittance <= 0.0) return;
#else
    ray.far = min(ray.far, payload.distance);
#endif
    walk(frame.motion.bvh, ray, mask);
#endif
}

// The ray is in object space. A hit may name any instance of the same mesh.
void traverse_mesh(Ray ray, uint instance) {
#if HAS_MOTION
    if (MESH_OF(instance).key_count != 0u) {
        walk_mesh(ray, instance);
        return;
    }
#endif
    uvec2 top = MESH_OF(instance).local_top;
    if (!IS_NULL(top)) trace_structure(top, ray, VISIBILITY_ALL);
}

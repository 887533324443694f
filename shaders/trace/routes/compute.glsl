// The route for cards without ray tracing.

#include "trace/payload.glsl"

layout(local_size_x = GROUP_SIZE) in;

Payload payload;

// A thread may go on to other rays of its queue: see trace/ray_queue.glsl.
#define TAKES_FURTHER_RAYS HAS_SUBGROUP_BALLOT
#define WORK_INDEX work_index
uint work_index = gl_GlobalInvocationID.x;

#include "trace/walk.glsl"

void traverse(Ray ray, uint mask) { walk(WideNodeArray(frame.tlas), ray, mask); }

// The ray is in object space.
void traverse_mesh(Ray ray, uint instance) { walk_mesh(ray, instance); }

// The route for cards without ray tracing.

#include "trace/payload.glsl"

layout(local_size_x = GROUP_SIZE) in;

Payload payload;

#include "trace/walk.glsl"

#define WORK_INDEX gl_GlobalInvocationID.x

void traverse(Ray ray, uint mask) { walk(BvhNodeArray(frame.tlas), ray, mask); }

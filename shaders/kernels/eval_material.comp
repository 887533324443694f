// Runs one node graph on the hits that need it, and leaves the closures' inputs in registers.

#include "state/queues.glsl"
#include "scene/shading_point.glsl"
#include "scene/values.glsl"
#include "generated/graph.glsl"

#if !NODE_RAYS  // with which the route decides what kind of shader this is
layout(local_size_x = GROUP_SIZE) in;
#define WORK_INDEX gl_GlobalInvocationID.x
#endif

layout(push_constant) uniform Arguments { uint bin; };

void main() {
    uint index = WORK_INDEX;
    if (index >= WAVE.bins.at[bin].count) return;
    ShadingPoint point = shading_point(WAVE.sorted.at[WAVE.bins.at[bin].first + index]);
    run_graph(point, frame.materials.at[point.material].values);
}

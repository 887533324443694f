// Runs one node graph on the hits that need it, and leaves the closures' inputs in registers.

#include "integrator/queues.glsl"
#include "scene/shading_point.glsl"
#include "scene/values.glsl"
#include "generated/graph.glsl"

layout(local_size_x = GROUP_SIZE) in;
layout(push_constant) uniform Arguments { uint bin; };

void main() {
    uint index = gl_GlobalInvocationID.x;
    if (index >= WAVE.bins.at[bin].count) return;
    ShadingPoint point = shading_point(WAVE.sorted.at[WAVE.bins.at[bin].first + index]);
    run_graph(point, frame.materials.at[point.material].values);
}

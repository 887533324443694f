#include "integrator/sort.glsl"

layout(local_size_x = GROUP_SIZE) in;

void main() {
    uint slot;
    uint kernel = kernel_of(gl_GlobalInvocationID.x, slot);
    if (kernel != NONE) WAVE.sorted.at[WAVE.bins.at[kernel].first + WAVE.hits.at[slot].rank] = slot;
}

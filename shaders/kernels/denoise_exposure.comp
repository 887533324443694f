// One workgroup finds the exposure that takes the bins' geometric mean to middle grey.

#include "denoising/filter.glsl"

shared vec2 partial_sums[GROUP_SIZE];  // of logarithms, and their count

void main() {
    uint thread = gl_LocalInvocationIndex;
    vec2 sum = vec2(0);
    for (uint bin = thread; bin < FILTER.bins.x * FILTER.bins.y; bin += GROUP_SIZE) {
        float luminance = FILTER.luminances.at[bin];
        if (luminance > 1.0e-8) sum += vec2(log2(luminance), 1);
    }
    partial_sums[thread] = sum;
    barrier();
    if (thread != 0u) return;
    for (uint i = 1u; i < GROUP_SIZE; i++) sum += partial_sums[i];
    FILTER.exposure.at[0] = sum.y > 0.0 ? 0.18 / exp2(sum.x / sum.y) : 1.0;
}

// Adds a finished batch to the film. In order, so that the sum does not depend on the batching.

#include "common/frame.glsl"

layout(local_size_x = GROUP_SIZE) in;

void main() {
    uint index = gl_GlobalInvocationID.x, samples = frame.batch.sample_count;
    if (index >= frame.batch.pixel_count) return;
    uint pixel = frame.batch.first_pixel + index;
    vec4 sum = frame.film.sums.at[pixel];
    for (uint i = 0u; i < samples; i++) sum += frame.wavefront.radiance.at[index * samples + i];
    frame.film.sums.at[pixel] = sum;
    frame.film.counts.at[pixel] += samples;
}

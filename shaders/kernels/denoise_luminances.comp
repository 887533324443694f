// The mean luminance of each bin of up to 16 x 16 pixels.

#include "denoising/filter.glsl"

void main() {
    uint index = gl_GlobalInvocationID.x;
    uvec2 bins = FILTER.bins, bin = uvec2(index % bins.x, index / bins.x);
    if (bin.y >= bins.y) return;
    uvec2 low = bin * FILTER.size / bins, high = (bin + 1u) * FILTER.size / bins;
    DeviceImage noisy = FILTER.noisy;
    vec3 sum = vec3(0);
    for (uint y = low.y; y < high.y; y++) {
        for (uint x = low.x; x < high.x; x++) {
            sum += clamp(read_pixel(noisy, uvec2(x, y)), 0.0, 1.0e30);
        }
    }
    uvec2 sides = high - low;
    float luminance = dot(sum, vec3(0.212671, 0.715160, 0.072169));
    FILTER.luminances.at[index] = luminance / float(sides.x * sides.y);
}

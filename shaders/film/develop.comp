// Turns the sums into a picture, bottom row first.

#include "common/frame.glsl"
#include "common/math.glsl"

layout(local_size_x = GROUP_SIZE) in;
layout(push_constant) uniform Arguments { uint first; };

void main() {
    uint index = first + gl_GlobalInvocationID.x;
    uvec4 region = frame.film.region;
    if (index >= region.z * region.w) return;
    uint pixel = frame.film.pixels.at[index], count = frame.film.counts.at[index];
    uvec2 at = uvec2(pixel & 0xFFFFu, pixel >> 16) - region.xy;
    vec4 mean = count > 0u ? frame.film.sums.at[index] / float(count) : vec4(0, 0, 0, 1);
    frame.film.picture.at[at.y * region.z + at.x] =
        vec4(mean.rgb * frame.film.exposure, saturate(1.0 - mean.a));
}

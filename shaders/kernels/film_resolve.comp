// Turns the sums into an image.

#include "film/pixels.glsl"

layout(local_size_x = GROUP_SIZE) in;
layout(push_constant) uniform Arguments { uint first; };

void main() {
    uint pixel = first + gl_GlobalInvocationID.x;
    if (pixel >= frame.film.region.z * frame.film.region.w) return;
    frame.film.image.at[pixel] = resolved_pixel(pixel);
}

// Applies the pixel filter to the denoised subpixels, and blends them into the film's image.

#include "film/pixels.glsl"

layout(local_size_x = GROUP_SIZE) in;
layout(push_constant) uniform Arguments {
    Vec4Array subpixels;
    uint first;
};

float tap(int offset) { return frame.film.subpixel_taps[offset > 0 ? offset - 1 : -offset]; }

void main() {
    uvec2 size = frame.film.region.zw;
    uint pixel = first + gl_GlobalInvocationID.x;
    if (pixel >= size.x * size.y) return;
    ivec2 lower_left = 2 * ivec2(pixel % size.x, pixel / size.x), fine_size = 2 * ivec2(size);
    vec3 sum = vec3(0);
    for (int y = 1 - int(SUBPIXEL_TAPS); y <= int(SUBPIXEL_TAPS); y++) {
        for (int x = 1 - int(SUBPIXEL_TAPS); x <= int(SUBPIXEL_TAPS); x++) {
            ivec2 place = clamp(lower_left + ivec2(x, y), ivec2(0), fine_size - 1);
            sum += tap(x) * tap(y) * subpixels.at[place.y * fine_size.x + place.x].rgb;
        }
    }
    vec4 image = frame.film.image.at[pixel];
    frame.film.image.at[pixel] = vec4(mix(image.rgb, sum, frame.film.subpixel_share), image.a);
}

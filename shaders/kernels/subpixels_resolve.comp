// Turns the subpixels' sums into images for the denoiser, at twice the film's size.

#include "film/pixels.glsl"

layout(local_size_x = GROUP_SIZE) in;
layout(push_constant) uniform Arguments {
    Vec3Array images;  // the colour, the albedo and the normal, one after another
    uint first;
};

struct Sums {
    vec3 light, albedo, normal;
    float count;
};

void add_subpixel(inout Sums sums, uint subpixel) {
    SubpixelGuides guides = frame.film.subpixel_guides.at[subpixel];
    [[unroll]] for (uint i = 0u; i < 3u; i++) {
        // With both words signed, a small negative sum is not rounded away.
        ivec2 words = ivec2(frame.film.subpixel_light.at[3u * subpixel + i]);
        sums.light[i] += 4294967296.0 * float(words.y + int(words.x < 0)) + float(words.x);
    }
    sums.albedo += vec3(guides.albedo), sums.normal += vec3(guides.normal);
    sums.count += float(guides.count);
}

void main() {
    uvec2 size = 2u * frame.film.region.zw;
    uint index = first + gl_GlobalInvocationID.x, total = size.x * size.y;
    if (index >= total) return;
    uint subpixel = subpixel_index(uvec2(index % size.x, index / size.x));
    Sums sums = Sums(vec3(0), vec3(0), vec3(0), 0.0);
    add_subpixel(sums, subpixel);
    if (sums.count == 0.0) {  // it takes the mean of its pixel
        for (uint i = 0u; i < 4u; i++) add_subpixel(sums, subpixel & ~3u | i);
    }
    float count = max(sums.count, 1.0);
    images.at[index] = sums.light / (count * float(SUBPIXEL_LIGHT_UNIT));
    images.at[total + index] = sums.albedo / (count * float(SUBPIXEL_GUIDE_UNIT));
    images.at[2u * total + index] = sums.normal / (count * float(SUBPIXEL_GUIDE_UNIT));
}

// The film's arrays hold its region row by row, from the bottom.

#include "common/frame.glsl"
#include "common/math.glsl"

uint film_index(uvec2 in_region) { return in_region.y * frame.film.region.z + in_region.x; }

// Of an item of `frame.film.pixels`.
uvec2 place_in_region(uint pixel) {
    return uvec2(pixel & 0xFFFFu, pixel >> 16) - frame.film.region.xy;
}
uint film_index_of(uint pixel) { return film_index(place_in_region(pixel)); }

// Premultiplied RGBA.
vec4 resolved_pixel(uint pixel) {
    uint count = frame.film.counts.at[pixel];
    vec4 mean = count > 0u ? frame.film.sums.at[pixel] / float(count) : vec4(0, 0, 0, 1);
    return vec4(mean.rgb * frame.film.exposure, saturate(1.0 - mean.a));
}

// Whether an item of `frame.film.pixels` repeats the one before, and so takes the next samples.
bool is_repeated(uint index) {
    return index > 0u && frame.film.pixels.at[index - 1u] == frame.film.pixels.at[index];
}

// A pixel's four subpixels lie together. `in_region` counts subpixels.
uint subpixel_index(uvec2 in_region) {
    return 4u * film_index(in_region / 2u) + 2u * (in_region.y & 1u) + (in_region.x & 1u);
}

// Where a sample lies, in subpixels from its pixel's lower left one, as a float of pass data.
// `offset` is from the pixel's centre.
float pack_subpixel(vec2 offset) { return dot(floor(2.0 * offset) + 129.0, vec2(1, 256)); }
ivec2 unpack_subpixel(float code) { return ivec2(int(code) & 255, int(code) >> 8) - 128; }

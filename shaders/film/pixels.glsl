// The film's arrays hold its region row by row, from the bottom.

#include "common/frame.glsl"
#include "common/math.glsl"

uint film_index(uvec2 in_region) { return in_region.y * frame.film.region.z + in_region.x; }

// Of an item of `frame.film.pixels`.
uint film_index_of(uint pixel) {
    return film_index(uvec2(pixel & 0xFFFFu, pixel >> 16) - frame.film.region.xy);
}

// A pixel's four subpixels lie together. `in_region` counts subpixels.
uint subpixel_index(uvec2 in_region) {
    return 4u * film_index(in_region / 2u) + 2u * (in_region.y & 1u) + (in_region.x & 1u);
}

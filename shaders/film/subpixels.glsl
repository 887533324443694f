// Adds each path to the subpixel that its camera ray went through: see film/subpixels.py.

#include "common/sampler.glsl"
#include "film/pixels.glsl"
#include "state/pass_data.glsl"

const float MAX_SUBPIXEL_LIGHT = 1.0e7;
const int SUBPIXEL_REACH = 32;  // from a pixel's lower left one, which no filter goes beyond

// `offset` is from the centre of the path's pixel.
void note_subpixel(uint path, vec2 offset) {
    ivec2 steps = ivec2(floor(2.0 * offset)) + 1 + SUBPIXEL_REACH;
    write(path, FIELD_SUBPIXEL, float(steps.y * 2 * SUBPIXEL_REACH + steps.x));
}

// Among the film's sums, or NONE outside its region.
uint subpixel_of(uint path) {
    uint steps = uint(read_float(path, FIELD_SUBPIXEL)), pixel = film_pixel(path);
    uvec2 place = 2u * (uvec2(pixel & 0xFFFFu, pixel >> 16) - frame.film.region.xy) +
                  uvec2(steps % (2 * SUBPIXEL_REACH), steps / (2 * SUBPIXEL_REACH)) -
                  SUBPIXEL_REACH;
    return all(lessThan(place, 2u * frame.film.region.zw)) ? subpixel_index(place) : NONE;
}

// To a sum of 64 bits. Few values reach the upper word.
void add_subpixel_light(uint subpixel, uint channel, float light) {
    const float WORD = 4294967296.0;
    float units = round(min(abs(light), MAX_SUBPIXEL_LIGHT) * float(SUBPIXEL_LIGHT_UNIT));
    uint high = uint(units / WORD), low = uint(units - float(high) * WORD);
    if (light < 0.0) high = ~high + uint(low == 0u), low = -low;
    UintArray words = UintArray(frame.film.subpixel_light);
    uint at = 6u * subpixel + 2u * channel;
    if (low != 0u) high += uint(atomicAdd(words.at[at], low) > ~low);
    if (high != 0u) atomicAdd(words.at[at + 1u], high);
}

ivec3 in_guide_units(uint path, uint field) {
    return ivec3(round(clamp(read_vec3(path, field), -1.0, 1.0) * float(SUBPIXEL_GUIDE_UNIT)));
}

void add_to_subpixel(uint path, vec3 light) {
#if WANTS_SUBPIXEL
    SubpixelGuidesArray guides = frame.film.subpixel_guides;
    uint subpixel = subpixel_of(path);
    if (frame.batch.kind != BATCH_KIND_IMAGE || subpixel == NONE) return;
    ivec3 albedo = in_guide_units(path, FIELD_DENOISING_ALBEDO);
    ivec3 normal = in_guide_units(path, FIELD_DENOISING_NORMAL);
    atomicAdd(guides.at[subpixel].count, 1);
    [[unroll]] for (uint i = 0u; i < 3u; i++) {
        if (albedo[i] != 0) atomicAdd(guides.at[subpixel].albedo[i], albedo[i]);
        if (normal[i] != 0) atomicAdd(guides.at[subpixel].normal[i], normal[i]);
    }
    [[unroll]] for (uint i = 0u; i < 3u; i++) {
        add_subpixel_light(subpixel, i, light[i] * frame.film.exposure);
    }
#endif
}

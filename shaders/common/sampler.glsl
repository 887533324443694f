// Owen-scrambled Sobol points, four dimensions at a time (Burley 2020).
//
// The pixels of a block share a sequence, each with a digital shift of its own, so that their
// samples are stratified together too. The noise is then blue, which a denoiser removes better.
// Unlike consecutive parts of one sequence (Ahmed and Wonka 2020), that holds at any sample count.

#include "common/frame.glsl"

// Joe and Kuo's first four generator matrices: 16 bits for each dimension, reversed.
const uvec2 SOBOL_COLUMNS[16] =
    uvec2[](uvec2(0x00010001u, 0x00010001u), uvec2(0x00030002u, 0x00030003u),
            uvec2(0x00050004u, 0x00040006u), uvec2(0x000F0008u, 0x000A0009u),
            uvec2(0x00110010u, 0x001F0017u), uvec2(0x00330020u, 0x002E003Au),
            uvec2(0x00550040u, 0x00450071u), uvec2(0x00FF0080u, 0x00C900A3u),
            uvec2(0x01010100u, 0x011B0116u), uvec2(0x03030200u, 0x02A40339u),
            uvec2(0x05050400u, 0x079A0677u), uvec2(0x0F0F0800u, 0x0B6709AAu),
            uvec2(0x11111000u, 0x101E1601u), uvec2(0x33332000u, 0x302D3903u),
            uvec2(0x55554000u, 0x40417706u), uvec2(0xFFFF8000u, 0xA0C3AA09u));

// The shifts, for each bit of a pixel's Morton code: see tools/search_pixel_shifts.py.
const int PIXEL_BITS = 6;
const uvec2 PIXEL_COLUMNS[PIXEL_BITS] =
    uvec2[](uvec2(0xDBDA831Fu, 0xA3FBEBFFu), uvec2(0xAF2D96F3u, 0x04E97DA8u),
            uvec2(0x698FF951u, 0xDD9CD8C6u), uvec2(0x85A9EBDAu, 0xAFB127E3u),
            uvec2(0xE799E67Fu, 0x86AC7987u), uvec2(0xDDF13825u, 0xC585F2F0u));

struct Sampler {
    uint seed;
    uint index;  // the sample's in the low 16 bits, and the pixel's within its block above them
};

// Wellons' lowbias32.
uint mix_bits(uint x) {
    x = (x ^ x >> 16) * 0x7FEB352Du;
    x = (x ^ x >> 15) * 0x846CA68Bu;
    return x ^ x >> 16;
}

uint mix_bits(uint a, uint b) { return mix_bits(a + b * 0x9E3779B9u); }

// Plain random numbers, for where stratification would no longer help.
float next_random(inout uint state) {
    return float(mix_bits(state += 0x9E3779B9u) >> 8) / 16777216.0;
}

// Each bit changes by those below it, which on reversed bits is Owen's scramble (Vegdahl's hash).
uint scramble_reversed(uint x, uint seed) {
    x ^= x * 0x3D20ADEAu;
    x = (x + seed) * (seed >> 16 | 1u);
    x ^= x * 0x05526C56u;
    return x ^ x * 0x53A22864u;
}

float scrambled_coordinate(uint reversed, uint seed) {
    return float(bitfieldReverse(scramble_reversed(reversed, seed)) >> 8) / 16777216.0;
}

uint shuffled_index(uint index, uint seed) {
    return bitfieldReverse(scramble_reversed(bitfieldReverse(index), seed));
}

uint film_pixel(uint path) { return frame.wavefront.path_samples.at[path].x; }

uint texel_index(uint path) {
    uint pixel = film_pixel(path);
    return (pixel >> 16) * frame.film.size.x + (pixel & 0xFFFFu);
}

// The pixel whose random numbers a path takes. The corners of a baked vertex share theirs.
uint path_pixel(uint path) {
#if HAS_BAKE_SEEDS
    return frame.bake.seeds.at[texel_index(path)];
#else
    return film_pixel(path);
#endif
}

// Which of its pixel's samples a path is.
uint path_sample(uint path) { return frame.wavefront.path_samples.at[path].y; }

// Of three bits each.
uint morton_code(uvec2 place) {
    uvec2 spread = place & 1u | (place & 2u) << 1 | (place & 4u) << 2;
    return spread.x | spread.y << 1;
}

// A sequence has 65,536 points. Beyond them, another one starts.
Sampler path_sampler(uint path) {
    uint index = path_sample(path);
    uint pixel = path_pixel(path), block = pixel & 0xFFF8FFF8u;
    uint seed = mix_bits(mix_bits(frame.settings.seed, index >> 16) ^ mix_bits(block));
    // The two pixels of a pair cancel most, so half of the blocks pair them vertically.
    uvec2 place = has(seed, 1u) ? uvec2(pixel, pixel >> 16) : uvec2(pixel >> 16, pixel);
    return Sampler(seed, index & 0xFFFFu | morton_code(place) << 16);
}

// Stratified within its pixel alone, so that the noise is white. Blue noise in the denoiser's
// guides is too regular: it takes that for texture, and then keeps the same pattern in the image.
Sampler white_sampler(Sampler sequence) {
    return Sampler(mix_bits(sequence.seed, ~(sequence.index >> 16)), sequence.index);
}

// For one of `count` points that a sample takes, so that those are stratified too.
Sampler split_sampler(Sampler sequence, uint index, uint count) {
    uint split = (sequence.index & 0xFFFFu) * count + index;
    return Sampler(sequence.seed + (split >> 16), sequence.index & ~0xFFFFu | split & 0xFFFFu);
}

// The shift of a sequence's pixel, with two dimensions to a word.
uvec2 pixel_shift(Sampler sequence, uint seed) {
    uint pixel = shuffled_index(sequence.index >> 16, ~seed);
    uvec2 shift = uvec2(0);
    [[unroll]] for (int bit = 0; bit < PIXEL_BITS; bit++) {
        shift ^= PIXEL_COLUMNS[bit] * (pixel >> bit & 1u);
    }
    return shift;
}

// Which point of the sequence a sample takes. Each pixel swaps pairs of them at random: otherwise
// neighbours would combine the points of two keys alike, and so err alike.
uint point_index(Sampler sequence, uint seed) {
    uint index = sequence.index & 0xFFFFu;
    uint swap = index < 2u ? 0u : mix_bits(seed + (sequence.index >> 16)) & 1u;
    return shuffled_index(index ^ swap, seed);
}

// Different keys give independent sequences. With one key, this is stratified against the last
// three dimensions of `sample_4d`.
float sample_1d(Sampler sequence, uint key) {
    uint seed = mix_bits(sequence.seed, key);
    uint point = point_index(sequence, seed) ^ pixel_shift(sequence, seed).x;
    return scrambled_coordinate(point & 0xFFFFu, mix_bits(seed));
}

vec4 sample_4d(Sampler sequence, uint key) {
    uint seed = mix_bits(sequence.seed, key);
    uint index = point_index(sequence, seed);
    uvec2 point = pixel_shift(sequence, seed);
    [[unroll]] for (int bit = 0; bit < 16; bit++) {
        point ^= SOBOL_COLUMNS[bit] * (index >> bit & 1u);
    }
    return vec4(scrambled_coordinate(point.x & 0xFFFFu, mix_bits(seed, 1u)),
                scrambled_coordinate(point.x >> 16, mix_bits(seed, 2u)),
                scrambled_coordinate(point.y & 0xFFFFu, mix_bits(seed, 3u)),
                scrambled_coordinate(point.y >> 16, mix_bits(seed, 4u)));
}

const uint FOR_CAMERA = 0u;
const uint FOR_LIGHT = 1u;
const uint FOR_BSDF = 2u;
const uint FOR_ALPHA = 3u;
const uint FOR_NODES = 4u;
const uint FOR_CRYPTOMATTE = 5u;
const uint FOR_LAMP_HITS = 6u;
const uint FOR_WAVELENGTH = 7u;
const uint PURPOSES = 8u;

// The top bits of a path's flags count the surfaces that it has been shaded at.
const uint PATH_STEP = 1u << 22;

uint sample_key(uint path_flags, uint purpose) {
    return path_flags / PATH_STEP * PURPOSES + purpose;
}

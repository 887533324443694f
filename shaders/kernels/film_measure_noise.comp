// Measures each tile of pixels for adaptive sampling: see film/adaptive.py.

#include "film/pixels.glsl"

layout(local_size_x = GROUP_SIZE) in;
layout(push_constant) uniform Arguments { uint first; };

const float BLACK = 1.0e-3, PIXELS = float(NOISE_TILE * NOISE_TILE);

// A square root that rolls off towards white.
vec3 shown(vec3 light) { return sqrt(light / (1.0 + light) + BLACK); }
vec3 slope_of_shown(vec3 light) { return 0.5 / (shown(light) * (1.0 + light) * (1.0 + light)); }

struct PixelNoise {
    vec3 value;
    float variance, variance_saved, relative_variance;
    float cycles_error;
};

PixelNoise measure_pixel(uint pixel, float samples) {
    Noise noise = frame.film.noise.at[pixel];
    float blocks = samples / float(NOISE_BLOCK), scale = frame.film.exposure / samples;
    vec3 mean = abs(noise.last_sum) * scale;
    vec3 squares = max(noise.squares - noise.last_sum * noise.last_sum / blocks, 0.0);
    vec3 slope = slope_of_shown(mean) * scale;
    float variance = average(squares * slope * slope) * blocks / (blocks - 1.0);
    float saved = IS_NULL(frame.film.variances_saved) ? 0.0 : frame.film.variances_saved.at[pixel];
    saved *= square(slope_of_shown(vec3(average(mean))).x * scale);

    float level = 3.0 * average(mean);
    float difference = 3.0 * average(abs(noise.last_sum - 2.0 * noise.half_sum)) * scale;
    float error = difference / (1.0e-4 + max(level, sqrt(level)));
    if (!is_finite(variance + saved + error + level))
        return PixelNoise(vec3(0), 0.0, 0.0, 0.0, 0.0);
    float relative = safe_divide(3.0 * average(squares), length_squared(noise.last_sum));
    relative = level > 0.0 ? min(relative * blocks / (blocks - 1.0), 1.0) : 1.0;
    return PixelNoise(shown(mean), variance, saved, relative, error);
}

// For integrator/roulette.glsl. `variance` is that of the pixel as it is shown.
void note_deviation(uint pixel, float samples, float variance) {
    vec3 mean = abs(frame.film.noise.at[pixel].last_sum) * frame.film.exposure / samples;
    float slope = frame.film.exposure * slope_of_shown(vec3(average(mean))).x;
    float deviation = sqrt(variance * samples) / slope;
    frame.film.noise.at[pixel].deviation = is_finite(deviation) ? deviation : 0.0;
}

void main() {
    uint tile = first + gl_GlobalInvocationID.x;
    uvec2 size = frame.film.region.zw, tiles = (size + NOISE_TILE - 1u) / NOISE_TILE;
    if (tile >= tiles.x * tiles.y) return;
    uvec2 corner = NOISE_TILE * uvec2(tile % tiles.x, tile / tiles.x);
    TileNoise found =
        TileNoise(float(frame.film.counts.at[film_index(corner)]), 0.0, 0.0, 0.0, 0.0, 0.0);
    // The plane's three coefficients, in an orthonormal basis, of the differences from one pixel.
    mat3 plane = mat3(0);
    vec3 reference;
    float log_variance = 0.0;  // a geometric mean, which one firefly hardly moves
    for (uint i = 0u; i < NOISE_TILE * NOISE_TILE; i++) {
        uvec2 offset = uvec2(i % NOISE_TILE, i / NOISE_TILE);
        PixelNoise pixel =
            measure_pixel(film_index(min(corner + offset, size - 1u)), found.samples);
        if (i == 0u) reference = pixel.value;
        vec2 place = (vec2(offset) - 0.5 * float(NOISE_TILE - 1u)) * sqrt(12.0 / (PIXELS - 1.0));
        plane += outerProduct(pixel.value - reference, vec3(place, 1) / float(NOISE_TILE));
        found.detail += length_squared(pixel.value - reference);
        found.variance += pixel.variance / PIXELS;
        log_variance += log2(pixel.variance + 1.0e-20) / PIXELS;
        found.variance_saved += pixel.variance_saved / PIXELS;
        found.relative_variance += pixel.relative_variance / PIXELS;
        found.cycles_error = max(found.cycles_error, pixel.cycles_error);
    }
    float explained =
        length_squared(plane[0]) + length_squared(plane[1]) + length_squared(plane[2]);
    found.detail = max(found.detail - explained, 0.0) / (3.0 * (PIXELS - 3.0));
    if (found.variance == 0.0) found.relative_variance = 0.0;  // it may be black indeed
    frame.film.tile_noise.at[tile] = found;
    for (uint i = 0u; i < NOISE_TILE * NOISE_TILE; i++) {
        uvec2 offset = uvec2(i % NOISE_TILE, i / NOISE_TILE);
        note_deviation(film_index(min(corner + offset, size - 1u)), found.samples,
                       exp2(log_variance));
    }
}

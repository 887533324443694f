// Whether the new samples of some pixels differ from their earlier ones by more than noise.

#include "denoising/history.glsl"

const vec2 SIGNIFICANCE = vec2(3.0, 4.5);  // in standard errors: from doubt to certainty
const float NEGLIGIBLE = 0.01;             // of the brightness

const int TILE = int(CHANGE_TILE);

ivec2 tile_counts() { return (ivec2(frame.film.region.zw) + TILE - 1) / TILE; }

// Of a square of pixels: the sum of their changes in brightness, and its variance.
vec2 change_in(ivec2 corner, int side) {
    vec2 sums = vec2(0);
    for (int y = 0; y < side; y++) {
        for (int x = 0; x < side; x++) {
            if (!is_in_film(corner + ivec2(x, y))) continue;
            vec2 pair = HISTORY.changes.at[pixel_at(corner + ivec2(x, y))];
            if (any(equal(pair, vec2(NO_BRIGHTNESS)))) continue;
            sums += vec2(pair.y - pair.x, square(pair.y - pair.x) + square(NEGLIGIBLE * pair.y));
        }
    }
    return sums;
}

float trust_after(vec2 change) {
    float standard_errors = abs(change.x) * inversesqrt(change.y + 1.0e-12);
    return 1.0 - smoothstep(SIGNIFICANCE.x, SIGNIFICANCE.y, standard_errors);
}

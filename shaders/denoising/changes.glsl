// Whether the new samples of some pixels differ from their earlier ones by more than noise.

#include "denoising/history.glsl"

const vec2 SIGNIFICANCE = vec2(3.0, 4.5);  // in standard errors: from doubt to certainty
const float NEGLIGIBLE = 0.01;             // of a new sample

const int TILE = int(CHANGE_TILE);
const Change NO_CHANGE = Change(vec4(0), vec4(0));

ivec2 tile_counts() { return (ivec2(frame.film.region.zw) + TILE - 1) / TILE; }

// Of a square of pixels. Brightness shows most changes in the fewest samples. But it can stay level
// as the light triples, if the samples spread out. Only their plain colour shows that.
Change change_in(ivec2 corner, int side, bool with_color) {
    Change change = NO_CHANGE;
    for (int y = 0; y < side; y++) {
        for (int x = 0; x < side; x++) {
            if (!is_in_film(corner + ivec2(x, y))) continue;
            uint pixel = pixel_at(corner + ivec2(x, y));
            vec2 pair = HISTORY.changes.at[pixel];
            if (any(equal(pair, vec2(NO_BRIGHTNESS)))) continue;
            vec4 past = vec4(0, 0, 0, pair.x), present = vec4(0, 0, 0, pair.y);
            if (with_color) {
                past.rgb = unpacked(HISTORY.means.at[pixel]).color.rgb;
                present.rgb = unpacked(PRESENT.at[pixel]).color.rgb;
            }
            vec4 difference = present - past, negligible = NEGLIGIBLE * present;
            change.sum += difference;
            change.variance += difference * difference + negligible * negligible;
        }
    }
    return change;
}

float trust_after(Change change) {
    vec4 standard_errors = abs(change.sum) * inversesqrt(change.variance + 1.0e-12);
    float most = max(max_component(standard_errors.rgb), standard_errors.a);
    return 1.0 - smoothstep(SIGNIFICANCE.x, SIGNIFICANCE.y, most);
}

// Finds each pixel's samples in the earlier frames, and writes their mean.

#include "denoising/reprojection.glsl"

layout(local_size_x = GROUP_SIZE) in;

// A sample counts half once the view has turned by a radian over these, on a diffuse surface and on
// a mirror. Even a faint gloss would lag behind by more than the noise that older samples save.
const float DIFFUSE_FALLOFF = 10.0, MIRROR_FALLOFF = 280.0;
const float DEPENDENCE_EXPONENT = 0.7;
// A pixel's samples share the error of its reprojection, so they are worth less than their number.
const float COUNT_EXPONENT = 0.4;
const float BALANCING = 2.0;
const float PARALLAX_TURN = 0.002;  // in radians: about a pixel between two surfaces

float weight_after(float turn, float view_dependence) {
    float gloss = pow(max(view_dependence, 1.0e-6), DEPENDENCE_EXPONENT);
    return 1.0 / (1.0 + square(turn * mix(DIFFUSE_FALLOFF, MIRROR_FALLOFF, gloss)));
}

// Lowers the weight of samples that lie on the side to which the others lean, or edges would shift.
float balanced(float weight, vec2 shift, inout vec2 lean) {
    weight *= saturate(1.0 - BALANCING * dot(lean, shift) / max(weight, 1.0));
    lean += weight * shift;
    return weight;
}

void main() {
    uint pixel = gl_GlobalInvocationID.x;
    if (pixel >= pixel_count()) return;
    Surface surfaces[3] = surfaces_around(place_of(pixel));
    vec2 center = vec2(place_of(pixel)) + 0.5, lean = vec2(0);
    vec3 to_eye = direction_to_eye(0u, center, surfaces[1]);
    Shading sum = NO_SHADING;
    vec2 of_singles = vec2(0);  // their weighted brightness, and their weight
    for (uint age = 1u; age < HISTORY.frame_count; age++) {
        Match match;
        if (!find_best_match(age, center, surfaces, match)) continue;
        float count = float(sample_count(match.past));
        if (count == 0.0) continue;
        // By the younger samples, or the duller side of an edge would outweigh the other.
        Shading known = sum.count > 0.0 ? sum : unpacked(match.past);
        float turn = distance(direction_to_eye(age, center, surfaces[1]), to_eye);
        bool has_parallax = turn > PARALLAX_TURN || HISTORY.frames.at[age].has_moved_objects != 0u;
        // Or an edge would leave a trail on what lies behind it.
        if (has_parallax && has(match.past.albedo, HAS_FOREGROUND) && !is_at_edge(surfaces))
            continue;
        float weight = weight_after(turn, known.view_dependence / known.count);
        if (count == 1.0) of_singles += weight * vec2(brightness(match.past), 1);
        weight *= pow(count, COUNT_EXPONENT);
        add_shading(sum, match.past, balanced(weight, match.shift, lean));
    }
    HISTORY.means.at[pixel] = packed_mean(sum, sum.count, 0u);
    HISTORY.changes.at[pixel].x = of_singles.y > 0.0 ? of_singles.x / of_singles.y : NO_BRIGHTNESS;
}

// Averages each pixel's samples, without the earlier ones where an edit has changed the light.

#include "denoising/history.glsl"

layout(local_size_x = GROUP_SIZE) in;

const int RADIUS = 3;
const vec2 SIGNIFICANCE = vec2(3.0, 4.5);  // in standard errors: from doubt to certainty
const float NEGLIGIBLE = 0.01;             // of the brightness

// Whether the pixels around differ from their earlier samples only by noise.
float trust_around(uint pixel) {
    float sum = 0.0, squares = 1.0e-12;
    ivec2 center = place_of(pixel);
    for (int y = -RADIUS; y <= RADIUS; y++) {
        for (int x = -RADIUS; x <= RADIUS; x++) {
            if (!is_in_film(center + ivec2(x, y))) continue;
            vec2 change = HISTORY.changes.at[pixel_at(center + ivec2(x, y))];
            if (any(equal(change, vec2(NO_BRIGHTNESS)))) continue;
            sum += change.y - change.x;
            squares += square(change.y - change.x) + square(NEGLIGIBLE * change.y);
        }
    }
    return 1.0 - smoothstep(SIGNIFICANCE.x, SIGNIFICANCE.y, abs(sum) * inversesqrt(squares));
}

void main() {
    uint pixel = gl_GlobalInvocationID.x;
    if (pixel >= pixel_count()) return;
    PastSample present = PRESENT.at[pixel], past = HISTORY.means.at[pixel];
    Shading sum = NO_SHADING;
    add_shading(sum, present, float(sample_count(present)));
    // Without a new sample, what is out of date is better than nothing.
    float trust = HISTORY.is_edited != 0u && sum.count > 0.0 ? trust_around(pixel) : 1.0;
    add_shading(sum, past, trust * past.nearness);
    HISTORY.color.at[pixel] = sum.color / sum.count;
    HISTORY.albedo.at[pixel] = sum.albedo / sum.count;
    HISTORY.normal.at[pixel] = transform_direction(frame.camera.to_camera, sum.normal / sum.count);
}

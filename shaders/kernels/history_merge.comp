// Averages each pixel's samples, without those whose light has changed since.

#include "denoising/history.glsl"

layout(local_size_x = GROUP_SIZE) in;

const int RADIUS = 3;
const vec2 SIGNIFICANCE = vec2(3.0, 4.5);  // in standard errors: from doubt to certainty
const float NEGLIGIBLE = 0.01;             // of the brightness

// For each group of ages: whether the pixels around differ from the younger ones only by noise.
vec3 trust_around(uint pixel) {
    vec3 sum = vec3(0), squares = vec3(1.0e-12);
    ivec2 center = place_of(pixel);
    for (int y = -RADIUS; y <= RADIUS; y++) {
        for (int x = -RADIUS; x <= RADIUS; x++) {
            if (!is_in_film(center + ivec2(x, y))) continue;
            vec4 changes = unpack_halves(HISTORY.changes.at[pixel_at(center + ivec2(x, y))]);
            sum += changes.xyz;
            squares += changes.xyz * changes.xyz + square(NEGLIGIBLE * changes.w);
        }
    }
    return 1.0 - smoothstep(SIGNIFICANCE.x, SIGNIFICANCE.y, abs(sum) * inversesqrt(squares));
}

void add_past(inout Shading sum, uint group, uint pixel, float share) {
    PastSample mean = PAST_MEAN(group, pixel);
    add_shading(sum, mean, share * mean.nearness);
}

void main() {
    uint pixel = gl_GlobalInvocationID.x;
    if (pixel >= pixel_count()) return;
    Shading sum = NO_SHADING;
    add_shading(sum, PRESENT.at[pixel], float(sample_count(PRESENT.at[pixel])));
    float trusted = 1.0;
    if (HISTORY.is_edited != 0u) {
        vec3 trust = trust_around(pixel);
        trusted = trust[0];
        [[unroll]] for (uint group = 0u; group + 1u < AGE_GROUPS; group++) {
            add_past(sum, group, pixel, trusted * (1.0 - trust[group + 1u]));
            trusted *= trust[group + 1u];
        }
    }
    // What is out of date is better than nothing.
    add_past(sum, AGE_GROUPS - 1u, pixel, max(trusted, sum.count > 0.0 ? 0.0 : 1.0));
    HISTORY.color.at[pixel] = sum.color / sum.count;
    HISTORY.albedo.at[pixel] = sum.albedo / sum.count;
    HISTORY.normal.at[pixel] = transform_direction(frame.camera.to_camera, sum.normal / sum.count);
}

// From the noise of each tile and its neighbours, estimates the error that will be left in it, and
// the error that Cycles would leave: see film/adaptive.py. It takes three launches.

#include "common/frame.glsl"
#include "common/math.glsl"

layout(local_size_x = GROUP_SIZE) in;
layout(push_constant) uniform Arguments {
    ErrorEstimateArray estimates;
    uint stage;
};

#define ESTIMATE estimates.at[0]

// Cycles stops when nine pixels at once seem to be within five thresholds. The worst of a tile's
// sixteen is then at about this many.
const float THRESHOLDS_AT_THE_END = 5.5;
const float MAX_LEAD = 32.0, TRUST_IN_LEAD = 0.8;
const float MAX_RELATIVE_VARIANCE = 0.25;
const float LEFT_BY_SUBPIXELS = 0.66;  // of the error that detail adds

// Those outside a bake's islands take no samples, and count as free of noise.
TileNoise noise_of(uint tile) {
    TileNoise noise = ESTIMATE.noise.at[tile];
    if (noise.samples == 0.0) noise.samples = ESTIMATE.samples_done;
    return noise;
}

vec4 last_result(uint tile) {
    if (stage > 0u) return ESTIMATE.between_stages.at[2u * tile + stage - 1u];
    TileNoise noise = noise_of(tile);
    return noise.samples * vec4(noise.variance, noise.variance_saved, noise.relative_variance, 0);
}

// A 3x3 blur, since a tile that missed a rare bright path underestimates its variance.
vec4 smoothed(uint tile) {
    ivec2 size = ivec2(ESTIMATE.size), center = ivec2(tile % size.x, tile / size.x);
    vec4 sum = vec4(0);
    for (int i = 0; i < 9; i++) {
        ivec2 offset = ivec2(i % 3, i / 3) - 1, place = clamp(center + offset, ivec2(0), size - 1);
        sum += float(4 >> abs(offset.x) + abs(offset.y)) * last_result(place.y * size.x + place.x);
    }
    return sum / 16.0;
}

// About how many leave the noise that Cycles would. Where it runs out of samples before it reaches
// the threshold, the lead that guiding and light selection give OHAO counts.
float cycles_samples(TileNoise noise, float variance, float variance_saved) {
    float excess = noise.cycles_error / (THRESHOLDS_AT_THE_END * ESTIMATE.threshold);
    float lead =
        pow(clamp(1.0 + variance_saved / (variance + 1.0e-12), 1.0, MAX_LEAD), TRUST_IN_LEAD);
    return min(max(noise.samples * excess * excess, ESTIMATE.cycles_samples.x),
               ESTIMATE.cycles_samples.y / lead);
}

// Of the variance, as error against the true image: anywhere, and what detail adds to that.
//
// Like a Wiener filter, Open Image Denoise removes nearly all noise from a smooth area, and about a
// third of it among detail that is well above the noise. Blur counts as noise does. The curve is
// fitted to its results.
vec2 shares_left_by_denoiser(float variance, float detail) {
    float clarity = max(detail, 0.0) / (max(detail, 0.0) + 3.4 * variance + 1.0e-12);
    return vec2(0.008 * pow(variance / 1.0e-4 + 0.01, -0.18),
                0.6 * pow(max(clarity, 1.0e-12), 1.7));
}

// Where few paths find light, a tile that has missed them seems both dark and clean. If it stopped
// before it had `to_trust` samples, the denoiser would make a smudge of it.
TileError error_of(float samples, float variance, float detail, float cycles, float to_trust) {
    vec2 errors = vec2(variance);
    float least = cycles / 4.0;
    if (ESTIMATE.is_denoised != 0u) {
        vec2 shares = shares_left_by_denoiser(variance, detail);
        errors *=
            shares.x + shares.y * vec2(ESTIMATE.has_subpixels != 0u ? LEFT_BY_SUBPIXELS : 1.0, 1);
        least = clamp(to_trust, cycles / 8.0, cycles);
    }
    return TileError(errors.x * pow(samples, ESTIMATE.rate),
                     errors.y * pow(samples / cycles, ESTIMATE.rate), least);
}

void main() {
    uint tile = gl_GlobalInvocationID.x;
    if (tile >= ESTIMATE.size.x * ESTIMATE.size.y) return;
    TileNoise noise = noise_of(tile);
    vec4 own = last_result(tile), around = smoothed(tile);
    if (stage == 0u) {
        ESTIMATE.between_stages.at[2u * tile] = around;
    } else if (stage == 1u) {
        float variance = own.x / noise.samples;
        ESTIMATE.between_stages.at[2u * tile + 1u] =
            vec4(variance, noise.detail - 0.6 * variance, cycles_samples(noise, around.x, around.y),
                 around.z / MAX_RELATIVE_VARIANCE);
    } else {
        ESTIMATE.errors.at[tile] = error_of(noise.samples, own.x, around.y, around.z, own.w);
    }
}

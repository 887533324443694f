// Bands and rings, which noise may bend.

#include "nodes/noise.glsl"

const int WAVE_SIN = 0;
const int WAVE_SAW = 1;
const int WAVE_TRI = 2;

float bend_wave(float phase, float distortion, vec3 p, float detail, float roughness) {
    if (distortion == 0.0) return phase;
    if (detail < 0.0) detail = fract(detail);  // Cycles does not clamp it here
    NoiseFractal fractal = NoiseFractal(3, NOISE_FBM, true, detail, roughness, 2.0, 0.0, 0.0);
    return phase + distortion * (2.0 * fractal_noise(vec4(p, 0.0), fractal) - 1.0);
}

float wave_profile(float phase, int profile) {
    float turns = phase / TAU, from_trough = abs(turns - floor(turns + 0.5));
    if (profile == WAVE_SIN) return 0.5 - 0.5 * cos(TAU * from_trough);
    return profile == WAVE_SAW ? fract(turns) : 2.0 * from_trough;
}

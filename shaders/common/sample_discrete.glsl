// Discrete and exponential sampling, for random walks of any length.

#include "common/math.glsl"
#include "common/sampler.glsl"

// A GPU divides a number by itself only to within a few ulps, yet a reservoir must keep its first
// candidate.
const float CERTAIN = 1.0 - 1.0e-6;

// Returns true with this probability, and rescales `u` to 0..1 so that it can be used again.
bool sample_discrete(inout float u, float probability) {
    bool is_chosen = u < probability || probability > CERTAIN || isnan(probability);
    u = min(is_chosen ? u / probability : (u - probability) / (1.0 - probability), ALMOST_ONE);
    return is_chosen;
}

// Adds a candidate's weight to a reservoir's total, and returns whether it replaces the one before.
// The first always does, even where its weight is too large to divide by.
bool sample_reservoir(inout float u, inout float total, float weight) {
    total += weight;
    return sample_discrete(u, weight / total) || total == weight;
}

// The value of one channel, each in proportion to its share.
float sample_channel(inout float u, vec3 shares, vec3 values) {
    if (sample_discrete(u, safe_divide(shares.r, shares.r + shares.g + shares.b))) return values.r;
    return sample_discrete(u, safe_divide(shares.g, shares.g + shares.b)) ? values.g : values.b;
}

float sample_exponential(float u) { return -log(1.0 - u); }

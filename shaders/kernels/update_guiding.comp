// One step of expectation maximisation for each cell's mixture. Paths have done the expectation.

#include "guiding/fading.glsl"
#include "guiding/hash_grid.glsl"

layout(local_size_x = GROUP_SIZE) in;
layout(push_constant) uniform Arguments {
    float memory;  // the share of the sums that lasts into the next step
};

const float PRIOR_SPREAD = 0.05;  // 1 - the mean cosine, of a lobe that knows a single ray
const float PRIOR_COUNT = 2.0;    // a lobe that knows so few rays is sampled half as often
const float PRIOR_RAYS = 64.0;    // of even light, so that a cell does not trust its first few rays
const float MAX_CONCENTRATION = 2000.0;
const float MIN_WEIGHT = 0.08;      // so that a new lobe gets the rays from its direction
const float MAX_PROBABILITY = 0.8;  // of all lobes together
const float MIN_GAIN = 0.15;        // below which the BSDF's stratification is worth more

// About how many rays the light is spread over.
float effective_count(Evidence evidence) {
    return safe_divide(evidence.moments.w, radiance_of(evidence.brightest));
}

VmfLobe fit_lobe(Evidence evidence, float total) {
    if (!(evidence.moments.w > 0.0)) return VmfLobe(vec3(0, 0, 1), 0.0, 0.0, 0.0);
    float count = effective_count(evidence), share = evidence.moments.w / total;
    float spread = saturate(1.0 - length(evidence.moments.xyz) / evidence.moments.w);
    spread = (count * spread + PRIOR_SPREAD) / (count + 1.0);
    return VmfLobe(normalize_or(evidence.moments.xyz, vec3(0, 0, 1)),
                   min(1.0 / spread, MAX_CONCENTRATION), max(share, MIN_WEIGHT),
                   share * count / (count + PRIOR_COUNT));
}

// About the relative variance that a lobe's light has under cosine sampling.
float gain_of(VmfLobe lobe) { return 0.4 * square(lobe.probability) * lobe.concentration; }

// The brightest ray that no lobe explains takes the place of the least useful lobe.
void seed_lobe(inout Evidence evidence[GUIDING_LOBES + 1u], float total) {
    uint ray = evidence[GUIDING_LOBES].brightest, worst = 0u;
    if (radiance_of(ray) == 0.0) return;
    float least = HUGE;
    for (uint i = 0u; i < GUIDING_LOBES; i++) {
        float gain = gain_of(fit_lobe(evidence[i], total));
        if (gain < least) least = gain, worst = i;
    }
    float radiance = min(radiance_of(ray), evidence[GUIDING_LOBES].moments.w);
    Evidence seed = Evidence(radiance * vec4(unpack_direction(direction_of(ray)), 1), ray);
    if (least > max(MIN_GAIN, gain_of(fit_lobe(seed, total)))) return;
    evidence[GUIDING_LOBES].moments += evidence[worst].moments - seed.moments;
    evidence[GUIDING_LOBES].brightest = 0u;
    evidence[worst] = seed;
}

GuidingMixture fit_mixture(Evidence evidence[GUIDING_LOBES + 1u], float total) {
    VmfLobe lobes[GUIDING_LOBES];
    vec2 sums = vec2(0);
    for (uint i = 0u; i < GUIDING_LOBES; i++) {
        lobes[i] = fit_lobe(evidence[i], total);
        if (gain_of(lobes[i]) < MIN_GAIN) lobes[i].probability = 0.0;
        sums += vec2(lobes[i].weight, lobes[i].probability);
    }
    vec2 limits = vec2(1.0 - MIN_WEIGHT, MAX_PROBABILITY), scales = limits / max(sums, limits);
    GuidingMixture mixture;
    for (uint i = 0u; i < GUIDING_LOBES; i++) {
        lobes[i].weight *= scales.x, lobes[i].probability *= scales.y;
        uvec2 words = pack_lobe(lobes[i]);
        mixture.axes[i] = words.x, mixture.shapes[i] = words.y;
    }
    return mixture;
}

void main() {
    uint cell = gl_GlobalInvocationID.x, first = first_lobe_of(cell), ray_count = 0u;
    if (cell >= HASH_GRID.cell_count) return;
    Evidence evidence[GUIDING_LOBES + 1u];
    float total = 0.0;
    for (uint i = 0u; i <= GUIDING_LOBES; i++) {
        LobeStatistics statistics = STATISTICS(first + i);
        evidence[i] = Evidence(moments_of(statistics), statistics.brightest);
        total += evidence[i].moments.w, ray_count += statistics.ray_count;
    }
    if (ray_count == 0u) return;
    float mean = GUIDING_FIELD.radiances.at[cell] = total / float(ray_count);
    total += PRIOR_RAYS * mean;
    seed_lobe(evidence, total);
    GUIDING_FIELD.mixtures.at[cell] = fit_mixture(evidence, total);
    for (uint i = 0u; i <= GUIDING_LOBES; i++) {
        store_faded(first + i, evidence[i], i == 0u ? ray_count : 0u, memory);
    }
}

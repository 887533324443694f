// How much each pixel needs new samples: its variance after denoising, over its earlier samples.
//
// Its own colour does not count. If bright samples drew more, they would be diluted.

#include "denoising/history.glsl"

layout(local_size_x = GROUP_SIZE) in;

// Beside that of a white surface. The network removes little noise where its guides are noisy too.
const float BLACK_VARIANCE = 0.01, UNSEEN_VARIANCE = 0.5, EDGE_VARIANCE = 80.0;
const float MIRROR_VARIANCE = 4.0;
const float PRIOR_SAMPLES = 0.7;
// Sums are integers, which add up the same in any order. The film's has to fit in a word.
const float MAX_NEED = 32.0, STEPS_FOR_A_NEED = 32.0;
const uint FINE_STEPS = 64u;  // for each of those, within a group
const ivec2 DIRECTIONS[4] = ivec2[](ivec2(1, 0), ivec2(0, 1), ivec2(1, 1), ivec2(1, -1));

shared uint in_group;

PastSample past_at(ivec2 place) { return HISTORY.means.at[nearest_pixel(place)]; }

float displayed(Shading mean) {
    float light = max(average(mean.color.rgb), 0.0);
    return sqrt(light / (1.0 + light));
}

float need_of(ivec2 place) {
    float surface = 0.0, edge = 0.0;
    [[unroll]] for (uint i = 0u; i < 4u; i++) {
        PastSample before = past_at(place - DIRECTIONS[i]), after = past_at(place + DIRECTIONS[i]);
        if (min(before.nearness, after.nearness) == 0.0) {
            surface += 0.25 * UNSEEN_VARIANCE;
            continue;
        }
        Shading a = unpacked(before), b = unpacked(after);
        float of_guides = distance(a.albedo, b.albedo) + distance(a.normal, b.normal);
        surface += 0.125 * (displayed(a) + displayed(b));
        edge = max(edge, square(displayed(a) - displayed(b)) * saturate(of_guides));
    }
    PastSample own = past_at(place);
    surface *= mix(1.0, MIRROR_VARIANCE, sqrt(view_dependence_of(own)));
    float variance = BLACK_VARIANCE + surface + EDGE_VARIANCE * edge;
    return min(variance / (own.nearness + PRIOR_SAMPLES), MAX_NEED);
}

void main() {
    uint pixel = gl_GlobalInvocationID.x;
    if (gl_LocalInvocationID.x == 0u) in_group = 0u;
    barrier();
    if (pixel < pixel_count()) {
        float steps = ceil(float(FINE_STEPS) * STEPS_FOR_A_NEED * need_of(place_of(pixel)));
        HISTORY.needs.at[pixel] = steps / float(FINE_STEPS);
        atomicAdd(in_group, uint(steps));
    }
    barrier();
    if (gl_LocalInvocationID.x == 0u) {
        atomicAdd(HISTORY.totals.at[0].needs, (in_group + FINE_STEPS - 1u) / FINE_STEPS);
    }
}

// Adds the paths of the queued pixels to the film. In order, so that the sums do not depend on the
// batching.

#include "film/pixels.glsl"
#include "state/results.glsl"

layout(local_size_x = GROUP_SIZE) in;

// Noise is judged by the sums of blocks of samples, which are stratified as the whole is.
void measure_sample(inout Noise noise, uint index, vec3 light, vec3 sum) {
    if (has(uint(bitCount(index & 0xAAAAAAAAu)), 1u)) noise.half_sum += light;
    if ((index + 1u) % NOISE_BLOCK != 0u) return;
    noise.squares += (sum - noise.last_sum) * (sum - noise.last_sum);
    noise.last_sum = sum;
}

void add_light(uint pixel, uint first_path, uint samples_done) {
    bool measures_noise = frame.film.measures_noise != 0u;
    vec4 sum = frame.film.sums.at[pixel];
    Noise noise = Noise(vec3(0), vec3(0), vec3(0), 0.0);
    if (measures_noise) noise = frame.film.noise.at[pixel];
    for (uint i = 0u; i < frame.batch.sample_count; i++) {
        vec4 light = RESULT(result_of(first_path + i), 0u);
        sum += light;
        measure_sample(noise, samples_done + i, light.rgb, sum.rgb);
    }
    if (measures_noise) frame.film.noise.at[pixel] = noise;
    frame.film.sums.at[pixel] = sum;
    frame.film.counts.at[pixel] = samples_done + frame.batch.sample_count;
}

// Pairs of an id and its coverage, the largest first. The last also takes the ids that do not fit.
void add_ranked(PassBuffer pass_buffer, uint pixel, vec2 entry) {
    if (entry.y <= 0.0) return;
    Vec2Array ranks = Vec2Array(pass_buffer.sums);
    uint first = pixel * pass_buffer.ranks, at = first;
    while (at + 1u < first + pass_buffer.ranks && ranks.at[at].y > 0.0 &&
           ranks.at[at].x != entry.x) {
        at++;
    }
    if (ranks.at[at].y > 0.0) entry = ranks.at[at] + vec2(0, entry.y);
    for (; at > first && ranks.at[at - 1u].y < entry.y; at--) ranks.at[at] = ranks.at[at - 1u];
    ranks.at[at] = entry;
}

void add_pass_buffer(PassBuffer pass_buffer, uint pixel, uint first_path, uint samples_done) {
    uint count = pass_buffer.mode == ACCUMULATE_MODE_FIRST ? uint(samples_done == 0u)
                                                           : frame.batch.sample_count;
    if (pass_buffer.mode == ACCUMULATE_MODE_RANKED) {
        for (uint path = first_path; path < first_path + count; path++) {
            add_ranked(pass_buffer, pixel,
                       vec2(result_field(path, pass_buffer.field),
                            result_field(path, pass_buffer.field + 1u)));
        }
        return;
    }
    for (uint channel = 0u; channel < pass_buffer.width; channel++) {
        float sum = pass_buffer.sums.at[pixel * pass_buffer.width + channel];
        for (uint i = 0u; i < count; i++) {
            sum += result_field(first_path + i, pass_buffer.field + channel);
        }
        pass_buffer.sums.at[pixel * pass_buffer.width + channel] = sum;
    }
}

void add_listed_pixel(uint index) {
    uint pixel = film_index_of(frame.film.pixels.at[index]);
    uint first_path = index * frame.batch.sample_count, samples_done = frame.film.counts.at[pixel];
    for (uint i = 0u; i < frame.film.pass_buffer_count; i++) {
        PassBuffer pass_buffer = frame.film.pass_buffers.at[i];
        if (pass_buffer.batch_kind == frame.batch.kind) {
            add_pass_buffer(pass_buffer, pixel, first_path, samples_done);
        }
    }
    if (frame.batch.kind == BATCH_KIND_IMAGE) add_light(pixel, first_path, samples_done);
}

// One thread adds all the repeats of a pixel.
void main() {
    Queue queue = frame.wavefront.queues.at[QUEUE_ID_PIXELS];
    uint index = queue.total + gl_GlobalInvocationID.x, end = queue.total + queue.count;
    if (index >= end || index > queue.total && is_repeated(index)) return;
    do {
        add_listed_pixel(index++);
    } while (index < end && is_repeated(index));
}

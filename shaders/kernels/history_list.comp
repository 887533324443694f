// Shares the frame's paths among the pixels by their needs, and lists a pixel once for each.

#include "common/sampler.glsl"
#include "denoising/history.glsl"

layout(local_size_x = GROUP_SIZE) in;

const float MIN_WEIGHT = 0.25;  // of earlier samples, with which a pixel can do without a new one

shared uint in_group, group_start;

// A group of threads has a tile of the film, so that it reads and traces close together.
ivec2 place_of_thread() {
    uint across = (frame.film.region.z + HISTORY_TILE - 1u) / HISTORY_TILE;
    uvec2 tile = uvec2(gl_WorkGroupID.x % across, gl_WorkGroupID.x / across);
    const uint HEIGHT = GROUP_SIZE / HISTORY_TILE;
    uint index = gl_LocalInvocationID.x;
    return ivec2(tile * uvec2(HISTORY_TILE, HEIGHT) + uvec2(index / HEIGHT, index % HEIGHT));
}

// After an edit all are alike, since only a new sample shows whether a pixel's light has changed.
float share_of_paths(uint pixel) {
    if (HISTORY.is_edited != 0u) return HISTORY.paths / float(pixel_count());
    return HISTORY.paths * HISTORY.needs.at[pixel] / float(HISTORY.totals.at[0].needs);
}

uint samples_for(ivec2 place) {
    if (!is_in_film(place)) return 0u;
    uint pixel = pixel_at(place), random_state = HISTORY.first_sample;
    float dither = fract(dot(vec2(place), R2_STEPS) + next_random(random_state));
    uint least = uint(HISTORY.means.at[pixel].nearness < MIN_WEIGHT);
    return clamp(uint(share_of_paths(pixel) + dither), least, HISTORY.max_samples);
}

void main() {
    ivec2 place = place_of_thread();
    uint samples = samples_for(place);
    if (gl_LocalInvocationID.x == 0u) in_group = 0u;
    barrier();
    uint start = atomicAdd(in_group, samples);
    barrier();
    if (gl_LocalInvocationID.x == 0u) group_start = atomicAdd(HISTORY.totals.at[0].paths, in_group);
    barrier();
    uvec2 in_film = frame.film.region.xy + uvec2(place);
    for (uint i = 0u; i < samples; i++) {
        HISTORY.listed_pixels.at[group_start + start + i] = in_film.x | in_film.y << 16;
    }
}

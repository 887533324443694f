// What the volume stages keep of a path: the stack of media that it is in, and its vertices there.

#include "common/sampler.glsl"
#include "state/queues.glsl"

#define VOLUME_STATE(path) WAVE.volume_states.at[path]

struct VolumeStack {
    uint count;
    uint media[MAX_OVERLAP];
};

VolumeStack volume_stack;

const VolumeState NEW_VOLUME_STATE =
    VolumeState(vec3(0), NONE, 0u, 1.0, 0u, 0u, 0u, 0u, 0u, 0.0, vec3(0), 0u);

uint volume_stack_start(uint path_index) { return path_index * (MAX_OVERLAP + 1u); }

void load_volume_stack(uint path_index) {
    volume_stack.count = WAVE.volume_stacks.at[volume_stack_start(path_index)];
    for (uint i = 0u; i < volume_stack.count; i++) {
        volume_stack.media[i] = WAVE.volume_stacks.at[volume_stack_start(path_index) + 1u + i];
    }
}

void store_volume_stack(uint path_index, VolumeStack stack) {
    WAVE.volume_stacks.at[volume_stack_start(path_index)] = stack.count;
    for (uint i = 0u; i < stack.count; i++) {
        WAVE.volume_stacks.at[volume_stack_start(path_index) + 1u + i] = stack.media[i];
    }
}

// The world's medium, if there is one, comes first and is never left.
void keep_only_world() {
    volume_stack.count = uint(frame.volumes.world != NONE);
    volume_stack.media[0] = frame.volumes.world;
}

// As in Cycles, entering twice counts once, and leaving a medium that was not entered does nothing.
void cross_boundary(uint medium, bool goes_in) {
    uint at = 0u;
    while (at < volume_stack.count && volume_stack.media[at] != medium) at++;
    if (goes_in && at == volume_stack.count && at < MAX_OVERLAP) {
        volume_stack.media[volume_stack.count++] = medium;
    } else if (!goes_in && at < volume_stack.count) {
        volume_stack.media[at] = volume_stack.media[--volume_stack.count];
    }
}

// Crosses the surface that the path was last shaded at, if the ray leaves by its other side.
void cross_last_boundary(uint path, vec3 direction) {
    VolumeState state = VOLUME_STATE(path);
    if (state.boundary != NONE && dot(direction, state.onward) > 0.0) {
        cross_boundary(state.boundary, state.leads_in != 0u);
    }
}

const uint FOR_DISTANCES = 0u, FOR_SHADOW_RAYS = 1u;

// An independent sequence for each segment of each ray.
Sampler segment_sampler(uint path, uint purpose) {
    Sampler sequence = path_sampler(path);
    uint key = mix_bits(VOLUME_STATE(path).step << 16 | VOLUME_STATE(path).segments);
    return Sampler(mix_bits(sequence.seed ^ key, ~purpose), sequence.index);
}

// A segment has up to two vertices for direct light, by equiangular and by distance sampling, and
// the one where the path scatters. The weight of the first still lacks the scattering coefficient.
const uint NEAR_LIGHT = 0u, IN_MEDIUM = 1u, SCATTER = 2u;

#define VOLUME_VERTEX(path, kind) WAVE.volume_vertices.at[3u * (path) + (kind)]

// Where its stack is stored. That of the scatter vertex is the path's own from there on.
uint stack_of_vertex(uint path, uint kind) {
    return kind == SCATTER ? path : path + (2u + kind) * WAVE.capacity;
}

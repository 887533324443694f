// What the kernels of a 3 x 3 convolution share. A workgroup computes CHANNELS outputs for a tile
// of pixels. For each block of 16 inputs, it stages the tile with its border, and the weights.
// Upsampling and concatenation happen on the way in, and the ReLU and pooling on the way out.
//
// All is moved in octets: eight half floats, or half of a block.

#include "common/frame.glsl"
#include "denoising/halves.glsl"

layout(local_size_x = THREADS) in;
layout(push_constant) uniform Arguments {
    ConvolutionArray layers;
    uint first_group;
};

const uvec2 TILE = uvec2(TILE_WIDTH, TILE_HEIGHT);
const uint PIXEL_OCTETS = 2u * (TILE.x + 2u) * (TILE.y + 2u), WEIGHT_OCTETS = 18u * CHANNELS;
// Odd strides spread neighbouring columns, and neighbouring outputs, over the memory's banks.
const uint COLUMN_STRIDE = 2u * (TILE.y + 2u) + 1u, OUTPUT_STRIDE = 19u;
const uint FIRST_WEIGHT = (TILE.x + 2u) * COLUMN_STRIDE;

shared uvec4 staged[max(FIRST_WEIGHT + CHANNELS * OUTPUT_STRIDE, MIN_SHARED_OCTETS)];

Convolution layer;
uvec2 tile_start;
uint first_output;
// This thread's share of a block, on its way to `staged`.
uvec4 fetched_pixels[(PIXEL_OCTETS + THREADS - 1u) / THREADS];
uvec4 fetched_weights[(WEIGHT_OCTETS + THREADS - 1u) / THREADS];

// The groups of one tile follow each other, so that they find its pixels in the cache.
void find_tile() {
    layer = layers.at[0];
    uint group = first_group + gl_WorkGroupID.x, groups_for_a_tile = layer.outputs / CHANNELS;
    uint tile = group / groups_for_a_tile, across = (layer.size.x + TILE.x - 1u) / TILE.x;
    tile_start = TILE * uvec2(tile % across, tile / across);
    first_output = group % groups_for_a_tile * CHANNELS;
}

uint tensor_index(uvec2 size, uint block, uvec2 place, uint octet) {
    return 2u * ((block * size.y + place.y) * size.x + place.x) + octet;
}

// `place` counts from the border's corner.
uint staged_pixel(uvec2 place) { return place.x * COLUMN_STRIDE + 2u * place.y; }

uint staged_weight(uint channel, uvec2 tap) {
    return FIRST_WEIGHT + channel * OUTPUT_STRIDE + 2u * (3u * tap.x + tap.y);
}

uvec2 place_of_octet(uint index) {
    return uvec2(index / 2u % (TILE.x + 2u), index / 2u / (TILE.x + 2u));
}

void fetch(uint block) {
    uint first_weight = 18u * (block * layer.outputs + first_output);
    [[unroll]] for (int i = 0; i < fetched_weights.length(); i++) {
        uint index = min(i * THREADS + gl_LocalInvocationIndex, WEIGHT_OCTETS - 1u);
        fetched_weights[i] = layer.weights.at[first_weight + index];
    }
    Uvec4Array tensor = layer.source;
    uint shift = layer.upsamples;
    if (block >= layer.source_blocks) {
        tensor = layer.skipped, shift = 0u, block -= layer.source_blocks;
    }
    [[unroll]] for (int i = 0; i < fetched_pixels.length(); i++) {
        uint index = i * THREADS + gl_LocalInvocationIndex;
        uvec2 place = tile_start + place_of_octet(index) - 1u;  // -1 wraps to beyond the size
        fetched_pixels[i] = uvec4(0);
        if (index < PIXEL_OCTETS && all(lessThan(place, layer.size))) {
            fetched_pixels[i] =
                tensor.at[tensor_index(layer.size >> shift, block, place >> shift, index % 2u)];
        }
    }
}

void stage_fetched() {
    barrier();
    [[unroll]] for (int i = 0; i < fetched_weights.length(); i++) {
        uint index = i * THREADS + gl_LocalInvocationIndex;
        if (index < WEIGHT_OCTETS) staged[FIRST_WEIGHT + index + index / 18u] = fetched_weights[i];
    }
    [[unroll]] for (int i = 0; i < fetched_pixels.length(); i++) {
        uint index = i * THREADS + gl_LocalInvocationIndex;
        if (index < PIXEL_OCTETS) {
            staged[staged_pixel(place_of_octet(index)) + index % 2u] = fetched_pixels[i];
        }
    }
    barrier();
}

// Takes the sums of eight outputs from `channel` on, at a place in the tile. If the layer pools,
// they are the largest of the 2 x 2 pixels from there on.
void write_octet(uvec2 in_tile, uint channel, mat2x4 sums) {
    uvec2 place = tile_start + in_tile;
    if (any(greaterThanEqual(place, layer.size))) return;
    uint octet = (first_output + channel) / 8u;
    uvec2 low = pack_halves(max(sums[0] + layer.biases.at[2u * octet], 0.0));
    uvec2 high = pack_halves(max(sums[1] + layer.biases.at[2u * octet + 1u], 0.0));
    uint index =
        tensor_index(layer.size >> layer.pools, octet / 2u, place >> layer.pools, octet % 2u);
    layer.target.at[index] = uvec4(low, high);
}

mat2x4 largest(mat2x4 a, mat2x4 b) { return mat2x4(max(a[0], b[0]), max(a[1], b[1])); }

// A layer of the denoiser on matrix units. A subgroup sums all the outputs for some of the tile's
// rows. Each product takes M pixels of a row by K inputs, and those inputs by N outputs.

#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_KHR_shader_subgroup_basic : require

// The sums leave through shared memory, 16 floats of each pixel at a time, with an odd stride.
const uint SUM_STRIDE = 5u, MIN_SHARED_OCTETS = TILE_WIDTH * TILE_HEIGHT * SUM_STRIDE;

#include "denoising/convolution.glsl"

#define Pixels coopmat<float16_t, gl_ScopeSubgroup, MATRIX_M, MATRIX_K, gl_MatrixUseA>
#define Weights coopmat<float16_t, gl_ScopeSubgroup, MATRIX_K, MATRIX_N, gl_MatrixUseB>
#define Sums coopmat<float, gl_ScopeSubgroup, MATRIX_M, MATRIX_N, gl_MatrixUseAccumulator>

const uint ROWS = TILE.y / SUBGROUPS, ACROSS = TILE.x / MATRIX_M, DEEP = CHANNELS / MATRIX_N;

Sums sums[ROWS * ACROSS * DEEP];

uint sum_index(uint row, uint m, uint n) { return (row * ACROSS + m) * DEEP + n; }

// For one column of taps. A row of pixels is loaded once, and serves three rows of sums.
void add_taps(uint column, uint octet, uint m) {
    Pixels pixels[ROWS + 2u];
    [[unroll]] for (uint row = 0u; row < ROWS + 2u; row++) {
        uint first = staged_pixel(uvec2(m * MATRIX_M + column, gl_SubgroupID * ROWS + row)) + octet;
        coopMatLoad(pixels[row], staged, first, COLUMN_STRIDE, gl_CooperativeMatrixLayoutRowMajor);
    }
    [[unroll]] for (uint tap_row = 0u; tap_row < 3u; tap_row++) {
        [[unroll]] for (uint n = 0u; n < DEEP; n++) {
            Weights weights;
            coopMatLoad(weights, staged,
                        staged_weight(n * MATRIX_N, uvec2(column, tap_row)) + octet, OUTPUT_STRIDE,
                        gl_CooperativeMatrixLayoutColumnMajor);
            [[unroll]] for (uint row = 0u; row < ROWS; row++) {
                uint index = sum_index(row, m, n);
                sums[index] = coopMatMulAdd(pixels[row + tap_row], weights, sums[index]);
            }
        }
    }
}

uint staged_sum(uvec2 place, uint channel) {
    return (place.y * TILE.x + place.x) * SUM_STRIDE + channel % 16u / 4u;
}

void stage_sums(uint block) {
    const uint IN_A_BLOCK = 16u / MATRIX_N;
    barrier();
    [[unroll]] for (uint row = 0u; row < ROWS; row++) {
        [[unroll]] for (uint i = 0u; i < ACROSS * IN_A_BLOCK; i++) {
            uint m = i % ACROSS, n = block * IN_A_BLOCK + i / ACROSS;
            uint first = staged_sum(uvec2(m * MATRIX_M, gl_SubgroupID * ROWS + row), n * MATRIX_N);
            coopMatStore(sums[sum_index(row, m, n)], staged, first, SUM_STRIDE,
                         gl_CooperativeMatrixLayoutRowMajor);
        }
    }
    barrier();
}

mat2x4 staged_sums(uvec2 place, uint channel) {
    uint first = staged_sum(place, channel);
    return mat2x4(uintBitsToFloat(staged[first]), uintBitsToFloat(staged[first + 1u]));
}

void write_block(uint block) {
    uint count = 2u * TILE.x * TILE.y >> 2u * layer.pools;
    for (uint i = gl_LocalInvocationIndex; i < count; i += THREADS) {
        uint along = i / 2u << layer.pools;
        uvec2 place = uvec2(along % TILE.x, along / TILE.x << layer.pools);
        uint channel = 16u * block + i % 2u * 8u;
        mat2x4 octet = staged_sums(place, channel);
        for (uint other = 1u; other < 4u * layer.pools; other++) {
            octet = largest(octet, staged_sums(place + uvec2(other % 2u, other / 2u), channel));
        }
        write_octet(place, channel, octet);
    }
}

void main() {
    find_tile();
    [[unroll]] for (uint i = 0u; i < ROWS * ACROSS * DEEP; i++)
        sums[i] = Sums(0.0);
    fetch(0u);
    for (uint block = 0u; block < layer.input_blocks; block++) {
        stage_fetched();
        if (block + 1u < layer.input_blocks) fetch(block + 1u);  // it arrives during the products
        for (uint i = 0u; i < 3u * 16u / MATRIX_K; i++) {
            [[unroll]] for (uint m = 0u; m < ACROSS; m++)
                add_taps(i % 3u, i / 3u, m);
        }
    }
    [[unroll]] for (uint block = 0u; block < CHANNELS / 16u; block++) {
        stage_sums(block);
        write_block(block);
    }
}

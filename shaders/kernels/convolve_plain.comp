// A layer of the denoiser on any device. A thread sums 16 outputs for 2 x 2 pixels.

const uint MIN_SHARED_OCTETS = 0u;

#include "denoising/convolution.glsl"

mat2x4 sums[4][2];  // by pixel and octet

mat2x4 staged_octet(uint index) {
    uvec4 halves = staged[index];
    return mat2x4(unpack_halves(halves.xy), unpack_halves(halves.zw));
}

uvec2 in_quad(uint pixel) { return uvec2(pixel % 2u, pixel / 2u); }

// A chain of multiply-adds, which `dot` does not promise.
float add_products(float sum, mat2x4 a, mat2x4 b) {
    [[unroll]] for (uint i = 0u; i < 8u; i++)
        sum = fma(a[i / 4u][i % 4u], b[i / 4u][i % 4u], sum);
    return sum;
}

void add_tap(uvec2 corner, uint first_channel, uvec2 tap, uint octet) {
    mat2x4 inputs[4];
    [[unroll]] for (uint pixel = 0u; pixel < 4u; pixel++) {
        inputs[pixel] = staged_octet(staged_pixel(corner + in_quad(pixel) + tap) + octet);
    }
    [[unroll]] for (uint i = 0u; i < 16u; i++) {
        mat2x4 weights = staged_octet(staged_weight(first_channel + i, tap) + octet);
        [[unroll]] for (uint pixel = 0u; pixel < 4u; pixel++) {
            float sum = sums[pixel][i / 8u][i / 4u % 2u][i % 4u];
            sums[pixel][i / 8u][i / 4u % 2u][i % 4u] = add_products(sum, inputs[pixel], weights);
        }
    }
}

void main() {
    find_tile();
    const uvec2 QUADS = TILE / 2u;
    uint thread = gl_LocalInvocationIndex, first_channel = thread / (QUADS.x * QUADS.y) * 16u;
    uvec2 corner = 2u * uvec2(thread % QUADS.x, thread / QUADS.x % QUADS.y);
    [[unroll]] for (uint i = 0u; i < 8u; i++)
        sums[i / 2u][i % 2u] = mat2x4(0);
    for (uint block = 0u; block < layer.input_blocks; block++) {
        fetch(block);
        stage_fetched();
        [[dont_unroll]] for (uint i = 0u; i < 18u; i++) {
            add_tap(corner, first_channel, uvec2(i / 6u, i / 2u % 3u), i % 2u);
        }
    }
    [[unroll]] for (uint octet = 0u; octet < 2u; octet++) {
        uint channel = first_channel + 8u * octet;
        if (layer.pools != 0u) {
            write_octet(corner, channel,
                        largest(largest(sums[0][octet], sums[1][octet]),
                                largest(sums[2][octet], sums[3][octet])));
            continue;
        }
        [[unroll]] for (uint pixel = 0u; pixel < 4u; pixel++) {
            write_octet(corner + in_quad(pixel), channel, sums[pixel][octet]);
        }
    }
}

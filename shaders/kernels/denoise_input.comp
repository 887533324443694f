// Fills a network's first tensor with a tile of the image and its guides, and the rest with zeros.

#include "denoising/filter.glsl"

void main() {
    uint index = gl_GlobalInvocationID.x, width = FILTER.tile_size.x;
    if (index >= width * FILTER.tile_size.y) return;
    uvec2 place = tile_start + uvec2(index % width, index / width);
    vec3 noisy = vec3(0), albedo = vec3(0), normal = vec3(0);
    if (all(lessThan(place, FILTER.size))) {
        place = flipped(place);
        noisy = encode_signal(read_pixel(FILTER.noisy, place));
        if (!IS_NULL(FILTER.albedo.values)) albedo = saturate(read_pixel(FILTER.albedo, place));
        if (!IS_NULL(FILTER.normal.values)) {
            normal = encode_normal(read_pixel(FILTER.normal, place));
        }
    }
    FILTER.first_tensor.at[2u * index] =
        uvec4(pack_halves(vec4(noisy, albedo.r)), pack_halves(vec4(albedo.gb, normal.xy)));
    FILTER.first_tensor.at[2u * index + 1u] = uvec4(pack_halves(vec4(normal.z, 0, 0, 0)), 0, 0);
}

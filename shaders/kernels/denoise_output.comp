// Writes the part of a network's last tensor that lies far enough from the edges of its tile.

#include "denoising/filter.glsl"

void main() {
    uint index = gl_GlobalInvocationID.x;
    if (index >= kept_size.x * kept_size.y) return;
    uvec2 place = kept_start + uvec2(index % kept_size.x, index / kept_size.x);
    uvec2 in_tile = place - tile_start;
    uvec4 halves = FILTER.last_tensor.at[2u * (in_tile.y * FILTER.tile_size.x + in_tile.x)];
    place = flipped(place);
    uint pixel = place.y * FILTER.size.x + place.x;
    float alpha = 1.0;
    if (FILTER.noisy.channels == 4u) alpha = FILTER.noisy.values.at[4u * pixel + 3u];
    vec3 color = decode_signal(unpack_halves(halves.xy).rgb);
    if (FILTER.flip > 0u) {  // the mean with the flips before
        color = mix(FILTER.denoised.at[pixel].rgb, color, 1.0 / float(FILTER.flip + 1u));
    }
    FILTER.denoised.at[pixel] = vec4(color, alpha);
}

// Lists the pixels that still take samples. Tile by tile, so that neighbouring paths start close
// together.

#include "common/frame.glsl"

layout(local_size_x = GROUP_SIZE) in;
layout(push_constant) uniform Arguments { uint first; };

void main() {
    uint tile = first + gl_GlobalInvocationID.x;
    uvec2 size = frame.film.region.zw, tiles = (size + NOISE_TILE - 1u) / NOISE_TILE;
    if (tile >= tiles.x * tiles.y) return;
    uvec2 corner = NOISE_TILE * uvec2(tile % tiles.x, tile / tiles.x);
    uint height = min(size.y - corner.y, NOISE_TILE), start = frame.film.tile_starts.at[tile];
    for (uint i = 0u; start + i < frame.film.tile_starts.at[tile + 1u]; i++) {
        uvec2 pixel = frame.film.region.xy + corner + uvec2(i / height, i % height);
        frame.film.pixels.at[start + i] = pixel.x | pixel.y << 16;
    }
}

// Sums up how the light has changed in each tile of pixels.

#include "denoising/changes.glsl"

layout(local_size_x = GROUP_SIZE) in;

void main() {
    int tile = int(gl_GlobalInvocationID.x);
    ivec2 counts = tile_counts();
    if (tile >= counts.x * counts.y) return;
    ivec2 corner = TILE * ivec2(tile % counts.x, tile / counts.x);
    HISTORY.tile_changes.at[tile] = change_in(corner, TILE, true);
}

// Fills an empty visibility cache from one whose lights had other entries.

#include "lights/visibility_cache.glsl"

layout(local_size_x = GROUP_SIZE) in;
layout(push_constant) uniform Arguments {
    UintArray old_counts;
    UintArray old_entries;  // by entry, or NONE
    uint old_entry_count;
};

void main() {
    uint cell = gl_GlobalInvocationID.x;
    if (cell >= HASH_GRID.cell_count || HASH_GRID.keys.at[cell] == 0u) return;
    for (uint entry = 0u; entry < VISIBILITY_CACHE.entry_count; entry++) {
        if (old_entries.at[entry] == NONE) continue;
        uint from = 2u * (cell * old_entry_count + old_entries.at[entry]);
        uint to = 2u * (entries_of(cell) + entry);
        VISIBILITY_CACHE.shadow_counts.at[to] = old_counts.at[from];
        VISIBILITY_CACHE.shadow_counts.at[to + 1u] = old_counts.at[from + 1u];
    }
}

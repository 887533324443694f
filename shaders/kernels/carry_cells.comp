// Takes each cell into the next render with less weight, or frees it if no path comes there now.

#include "guiding/fading.glsl"
#include "lights/visibility_cache.glsl"

layout(local_size_x = GROUP_SIZE) in;
layout(push_constant) uniform Arguments {
    float memory;  // the share of the guiding field's sums that lasts
    uint max_shadow_rays;
    uint max_age;
};

void limit_shadow_counts(uint cell, uint limit) {
    UintArray counts = VISIBILITY_CACHE.shadow_counts;
    for (uint entry = 0u; entry < VISIBILITY_CACHE.entry_count; entry++) {
        uint at = 2u * (entries_of(cell) + entry), cast_count = counts.at[at + SHADOW_CAST];
        if (cast_count <= limit) continue;
        float arrived = float(counts.at[at + SHADOW_ARRIVED]) / float(cast_count);
        counts.at[at + SHADOW_CAST] = limit;
        counts.at[at + SHADOW_ARRIVED] = uint(ceil(arrived * float(limit)));
    }
}

void fade_lobes(uint cell, float share) {
    for (uint lobe = first_lobe_of(cell); lobe < first_lobe_of(cell + 1u); lobe++) {
        LobeStatistics sums = STATISTICS(lobe);
        store_faded(lobe, Evidence(moments_of(sums), sums.brightest), sums.ray_count, share);
    }
}

void main() {
    uint cell = gl_GlobalInvocationID.x;
    if (cell >= HASH_GRID.cell_count || HASH_GRID.keys.at[cell] == 0u) return;
    uint age = HASH_GRID.ages.at[cell];
    bool is_kept = age < max_age;
    HASH_GRID.ages.at[cell] = is_kept ? age + 1u : 0u;
    limit_shadow_counts(cell, is_kept ? max_shadow_rays : 0u);
    fade_lobes(cell, is_kept ? memory : 0.0);
    if (is_kept) return;
    HASH_GRID.keys.at[cell] = 0u, HASH_GRID.claims.at[cell] = 0u;
    GUIDING_FIELD.mixtures.at[cell] = GuidingMixture(uvec4(0), uvec4(0));
    GUIDING_FIELD.radiances.at[cell] = 0.0;
}

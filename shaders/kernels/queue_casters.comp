// Sorts the casters that `intersect_manifold` has put in the slots of shadow rays, so that their
// materials run. Until now they had no visibility, so that nothing was traced for them.

#include "state/sort.glsl"

layout(local_size_x = GROUP_SIZE) in;

void main() {
    uint index = gl_GlobalInvocationID.x;
    if (index >= queue_length(QUEUE_ID_SHADOWS)) return;
    uint slot = queued(QUEUE_ID_SHADOWS, index);
    if (!has(WAVE.paths.at[slot].flags, PATH_FLAG_AT_CASTER)) return;
    WAVE.paths.at[slot].flags |= VISIBILITY_DIFFUSE;
    sort_shadow_ray(index, WAVE.hits.at[slot].material);
}

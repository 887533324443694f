// Shadow rays that needed a material: that of their light, or of something in the way.

#include "closures/bsdf.glsl"
#include "integrator/radiance.glsl"
#include "state/sort.glsl"

layout(local_size_x = GROUP_SIZE) in;

void main() {
    if (gl_GlobalInvocationID.x >= sorted_count()) return;
    uint path_index = WAVE.sorted.at[gl_GlobalInvocationID.x];
    if (path_index < WAVE.capacity) return;
    Path shadow = WAVE.paths.at[path_index];
    if (HAS_SHADOW_CAUSTICS && has(shadow.flags, PATH_FLAG_AT_CASTER)) return;
    surface = shading_point(path_index);

    if (has(shadow.flags, PATH_FLAG_AT_LIGHT)) {
        add_shadow_light(path_index, shadow, shadow.throughput * material_emission());
        return;
    }
    shadow.throughput *= material_transparency();
    uint layers = increment_depth(shadow.depths, DEPTH_TRANSPARENT, 1u);
    if (shadow.throughput == vec3(0) || layers > frame.settings.transparent_bounces) return;
    shadow.flags |= PATH_FLAG_PASSED_THROUGH;
    WAVE.paths.at[path_index] = shadow;
    hold_shadow_slot(path_of(path_index)), push_shadow_ray(path_of(path_index));
}

// Ambient occlusion: for its pass, and as the light that Fast GI's Add method gives.

#include "integrator/direct_light.glsl"
#include "film/surface.glsl"

OcclusionRay occlusion_ray(Path path, vec2 u, float offset, float reach) {
    vec3 direction = basis_around(mean_normal(VISIBILITY_DIFFUSE, 0.0)) * sample_diffuse(u);
    uint flags = path.flags / PATH_STEP * PATH_STEP | VISIBILITY_SHADOW;
    return OcclusionRay(
        Ray(shadow_origin(direction, offset), 0.0, direction, reach),
        Path(path.throughput * surface_alpha(), flags, path.depths, surface.footprint, 0.0), 1.0);
}

void cast_occlusion_ray(Path path, vec2 u, float offset) {
#if WANTS_OCCLUSION || IS_UNLIT_BAKE
    queue_occlusion_ray(surface.path_index,
                        occlusion_ray(path, u, offset, frame.film.occlusion_distance));
#endif
}

vec3 diffuse_weight() {
    vec3 sum = vec3(0);
    for (uint i = 0u; i < bsdf.lobe_count; i++) {
        bool is_diffuse = has(lobes[i].flags, VISIBILITY_DIFFUSE);
        if (is_diffuse && !has(lobes[i].flags, LOBE_SUBSURFACE)) sum += lobes[i].weight;
    }
    return sum;
}

// The ray waits for `queue_occlusion` if the light sample has taken the path's slot.
void add_occlusion(Path path, PrevBounce bounce, vec2 u, float offset) {
    vec3 weight = frame.settings.added_occlusion * diffuse_weight();
    if (weight == vec3(0) || is_among_catchers(surface.path_index)) return;
    OcclusionRay occlusion = occlusion_ray(path, u, offset, frame.settings.fast_gi_distance);
    // Cycles clamps before it applies the weight.
    bool is_indirect = depth_of(path.depths, DEPTH_TOTAL) > 0u;
    occlusion.shadow.throughput = weight * clamp_light(occlusion.shadow.throughput,
                                                       vec2(bounce.guiding_weight, 0), is_indirect);
    occlusion.clamp_scale = bounce.guiding_weight * max(max_component(weight), 1.0);
    occlusion.shadow.flags |= PATH_FLAG_FOR_OCCLUSION;
    prepare_shadow_volume_event(surface.path_index, volume_event(surface.path_index, path.flags));
    if (read_bool(surface.path_index, FIELD_QUEUED_SHADOWS)) {
        WAVE.occlusion_rays.at[surface.path_index] = occlusion;
        write(surface.path_index, FIELD_HAS_OCCLUSION_RAY, 1.0);
    } else {
        queue_occlusion_ray(surface.path_index, occlusion);
    }
}

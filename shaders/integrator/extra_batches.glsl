// A batch is traced again for the Ambient Occlusion pass and for shadow catchers.

#include "integrator/direct_light.glsl"
#include "film/surface.glsl"

// Returns whether the path has just been caught.
bool hit_catcher(Path path) {
    if (!awaits_catcher(surface.path_index, path.flags) || !is_catcher(surface.instance)) {
        return false;
    }
    if (is_batch_kind(BATCH_KIND_BACKDROP)) return true;
    write(surface.path_index, FIELD_IS_CAUGHT, 1.0);
    write(surface.path_index, FIELD_CATCHER_COVER, average(path.throughput));
    return true;
}

void cast_occlusion_ray(Path path, vec2 u, float offset) {
#if WANTS_OCCLUSION || IS_UNLIT_BAKE
    vec3 direction = basis_around(mean_normal(VISIBILITY_DIFFUSE, 0.0)) * sample_diffuse(u);
    uint flags = path.flags / PATH_STEP * PATH_STEP | VISIBILITY_SHADOW;
    if (HAS_SHADOW_LINKS) WAVE.links.at[surface.path_index].y = 0u;
    Ray ray = Ray(shadow_origin(direction, offset), 0.0, direction, frame.film.occlusion_distance);
    Path shadow =
        Path(path.throughput * surface_alpha(), flags, path.depths, surface.footprint, 0.0);
    queue_shadow_ray(surface.path_index, ray, shadow, ShadowFeedback(NONE, 1.0, vec2(1, 0)));
#endif
}

// Such a path samples no light.
bool is_non_scattering(uint path) {
    return is_batch_kind(BATCH_KIND_OCCLUSION) || seeks_catcher(path);
}

// The entry and exit of subsurface scattering, which run in `shade_surface`.

#include "closures/bsdf.glsl"
#include "state/queues.glsl"

bool is_below_surface(uint path_flags) {
    return HAS_SUBSURFACE && has(path_flags, PATH_FLAG_BELOW_SURFACE);
}

void queue_walk(uint path_index) {
    uint position;
    TAKE_NUMBER(WAVE.queues.at[QUEUE_ID_WALKS].pushed, position)
    WAVE.walkers.at[position] = path_index;
}

// Refracts through a rough dielectric. For skin, alpha is 1, and half enter diffusely.
vec3 entry_direction(Lobe lobe, uint method, vec3 u) {
    bool is_skin = method == WALK_METHOD_RANDOM_WALK_SKIN;
    if (is_skin && u.z < 0.5) return sample_cosine_hemisphere(-lobe.normal, u.xy);
    mat3 to_world = basis_around(lobe.normal);
    vec3 wo = surface.wo * to_world;
    if (wo.z <= 0.0) return vec3(0);
    lobe.alpha = vec2(is_skin ? 1.0 : lobe.alpha.x);
    return to_world * refract(-wo, sample_visible_normal(lobe, wo, u.xy), 1.0 / lobe.eta);
}

// Queues the path for `intersect_subsurface`.
void enter_subsurface(Path path, Lobe lobe, vec3 u) {
    if (is_strand(surface.instance)) return;  // as in Cycles, which finds no way out of one
    uint method = lobe.flags / LOBE_METHOD & 3u;
    vec3 direction =
        method == WALK_METHOD_BURLEY ? -surface.geometric_normal : entry_direction(lobe, method, u);
    if (!(dot(direction, surface.geometric_normal) < 0.0)) return;
    path.flags &= ~(VISIBILITY_CAMERA | PATH_FLAG_SEES_FILM);
    path.flags |= PATH_FLAG_BELOW_SURFACE | PATH_FLAG_HIT_LAMPS;
    path.cone_width = surface.footprint;
    WAVE.paths.at[surface.path_index] = path;
    WAVE.rays.at[surface.path_index] = Ray(surface.position, 0.0, direction, HUGE);
    WAVE.walks.at[surface.path_index] =
        Walk(lobe.f0, lobe.alpha.y, lobe.tint, lobe.eta, surface.geometric_normal, method, vec3(0),
             vec3(0), 0u);
    queue_walk(surface.path_index);
}

// At the exit, the surface is white and diffuse, with the bumps of its material.
void keep_only_exit() {
    vec3 normal = vec3(0);
    for (uint i = 0u; i < bsdf.lobe_count; i++) {
        if (has(lobes[i].flags, LOBE_SUBSURFACE)) normal += lobes[i].normal * lobes[i].importance;
    }
    clear_lobes();
    bsdf.transparency = vec3(0);
    bsdf.disperses = false;
    add_lobe(diffuse_lobe(vec3(1), shading_normal(normal), 0.0, vec3(1)), 1.0);
}

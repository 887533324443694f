// Each path that has come to a surface samples a light there, and scatters.

#include "integrator/scatter.glsl"
#include "state/sort.glsl"
#include "film/denoising.glsl"
#include "integrator/bake.glsl"

layout(local_size_x = GROUP_SIZE) in;

// Whether the ray has stopped here whatever the alpha, which then has to become part of the BSDF.
bool is_alpha_unresolved(Path path) {
    if (is_below_surface(path.flags)) return false;
    return is_baked_surface(path) || shades_cutouts(surface.path_index, path.flags) ||
           awaits_catcher(surface.path_index, path.flags) && is_catcher(surface.instance);
}

// A ray stops at a cutout for the data passes. Returns whether it would otherwise have passed.
bool write_data_passes_and_skip(Path path, bool is_held_out, bool is_alpha_applied) {
#if WANTS_HAS_DATA_PASSES
    if (!needs_data_passes(surface.path_index, path.flags)) return false;
    float alpha = is_alpha_applied ? 1.0 : surface_cutout();
    if (!is_held_out) write_data_passes(alpha);
    return !is_solid(alpha, alpha_sampler(surface.path_index, path.flags), surface.instance,
                     surface.primitive);
#else
    return false;
#endif
}

// Stores what the rays from here must skip, and returns their offset from the surface.
float avoid_self_intersection() {
    float offset =
        ray_offset(surface.instance, surface.primitive, surface.position, surface.geometric_normal);
    if (STRAND_SHAPES == 0 && !HAS_SELF_SKIPPING) return offset;
    uvec2 self = uvec2(NONE);
    if (is_strand(surface.instance)) {
        self = uvec2(surface.instance, strand_of(surface.instance, surface.primitive));
    } else if (is_offset_visible(offset, surface.footprint, surface.ray_length)) {
        self = uvec2(surface.instance, surface.primitive), offset = 0.0;
    }
    WAVE.left_strands.at[surface.path_index] =
        WAVE.left_strands.at[shadow_index(surface.path_index)] = self;
    return offset;
}

// The light that `shade_emission` has found.
vec3 emission() {
    bool emits = has(frame.materials.at[surface.material].flags, MATERIAL_FLAG_EMITS);
    return emits ? WAVE.emissions.at[surface.path_index] : vec3(0);
}

void add_emission(Path path, float share, float transparency) {
    vec3 light = share * emission();
    write_hit_light(surface.path_index, light, depth_of(path.depths, DEPTH_TOTAL),
                    OBJECT_OF(surface.instance).light_group_id, FIELD_EMISSION);
    add_hit_light(surface.path_index, vec4(light, transparency));
}

// Builds the BSDF, and gives the film what it sees here. Returns whether the path may scatter.
bool arrive(inout Path path, PrevBounce bounce, Sampler sequence, float survival) {
    uint path_index = surface.path_index;
    bool is_exit = is_below_surface(path.flags);
#if HAS_VOLUMES && WANTS_IS_CAUGHT
    if (!is_exit && has(frame.materials.at[surface.material].flags, MATERIAL_FLAG_BOUNDARY)) {
        bool is_done = hit_catcher(path) && is_batch_kind(BATCH_KIND_BACKDROP);
        continue_ray(path_index, path, is_done ? HUGE : just_beyond(surface.ray_length));
        return false;
    }
#endif
    bool applies_alpha = is_alpha_unresolved(path);
    float alpha = applies_alpha ? surface_cutout() : 1.0;
    bool ends_at_holdout =
        may_end_at_holdout(path.flags) && OBJECT_OF(surface.instance).holdout != 0u;
    if (ends_at(path.flags, surface.material) && !ends_at_holdout) {
        add_emission(path, alpha, 0.0);
        return false;
    }

    if (HAS_DISPERSION) bsdf.u_wavelength = sample_1d(sequence, FOR_WAVELENGTH);
    build_bsdf(blur_after(bounce));
    if (alpha < 1.0) apply_alpha(alpha);
#if IS_UNLIT_BAKE
    add_hit_light(path_index, bake_surface(path, alpha * emission(), avoid_self_intersection()));
    return false;
#elif IS_BAKING
    if (is_baked_surface(path)) filter_baked_bsdf(path);
#endif
    if (is_exit) keep_only_exit(), survival = 1.0;
    bool sees_film = has(path.flags, PATH_FLAG_SEES_FILM);
    if (sees_film && OBJECT_OF(surface.instance).holdout != 0u) {
        bsdf.holdout = average(surface_alpha());
        keep_only_transparency();
        alpha = 0.0;
    }
    bool is_held_out = sees_film && bsdf.holdout == 1.0;
    if (write_data_passes_and_skip(path, is_held_out, applies_alpha)) {
        if (is_strand(surface.instance)) avoid_self_intersection();
        if (pass_layers(path, 1u)) continue_ray(path_index, path, just_beyond(surface.ray_length));
        return false;
    }
    if (hit_catcher(path) && is_batch_kind(BATCH_KIND_BACKDROP)) {
        continue_ray(path_index, path, HUGE);
        return false;
    }

    path.throughput /= survival;
    add_emission(path, is_held_out ? 0.0 : alpha,
                 sees_film ? bsdf.holdout * average(path.throughput) : 0.0);
    if (is_held_out || ends_at_holdout) return false;
    if (sees_film) {
        write_layer_passes(path.throughput,
                           sample_1d(sequence, sample_key(path.flags, FOR_CRYPTOMATTE)));
    }
    if (!is_exit && !is_among_catchers(path_index)) {
        write_denoising_passes(WAVE.rays.at[path_index], bounce);
    }
    return true;
}

// `cutout` is the part of the surface's alpha that is not in the BSDF.
void leave(Path path, PrevBounce bounce, Sampler sequence, float cutout) {
    if (bsdf.disperses && !has(path.flags, PATH_FLAG_SPECTRAL)) {
        path.throughput *= wavelength_color();
        path.flags |= PATH_FLAG_SPECTRAL;
    }
    float offset = avoid_self_intersection();
    vec4 u = sample_4d(sequence, sample_key(path.flags, FOR_LIGHT));
    if (is_batch_kind(BATCH_KIND_OCCLUSION)) {
        cast_occlusion_ray(path, u.xy, offset), keep_only_transparency();
    }
    if (bsdf_is_rough() && !is_non_scattering(surface.path_index)) {
        sample_direct_light(for_light_sample(path), bounce, u, offset);
    }
#if HAS_ADDED_OCCLUSION
    if (!is_non_scattering(surface.path_index)) {
        Path covered = path;
        covered.throughput *= cutout;  // Cycles counts the alpha twice
        add_occlusion(covered, bounce, u.xy, offset);
    }
#endif
    if (writes_next_surface(surface.path_index)) sequence = white_sampler(sequence);
    scatter(path, bounce, sample_4d(sequence, sample_key(path.flags, FOR_BSDF)), offset);
}

void main() {
    uint path_index = sorted_slot(gl_GlobalInvocationID.x);
    if (path_index == NONE || waits_for_caster(path_index)) return;
    Path path = WAVE.paths.at[path_index];
    Hit hit = WAVE.hits.at[path_index];
    PrevBounce bounce = load_prev_bounce(path_index, path);
#if HAS_VOLUMES
    float survival = WAVE.volume_states.at[path_index].survival;
#else
    float survival = survival_probability(path, bounce);
#endif
    path.flags &= ~(PATH_FLAG_TRACED | PATH_FLAG_HIT_LAMPS);
    pass_layers(path, hit.layers);
    if (!(HAS_VOLUMES && WANTS_IS_CAUGHT) && is_dead_end(path.flags, hit.material)) return;
    surface = shading_point(path_index, WAVE.rays.at[path_index], hit, path);
    Sampler sequence = path_sampler(path_index);
    bool counts_cutout =
        HAS_ADDED_OCCLUSION && !is_below_surface(path.flags) && !is_alpha_unresolved(path);
    if (!arrive(path, bounce, sequence, survival)) return;
    leave(path, bounce, sequence, counts_cutout ? surface_cutout() : 1.0);
}

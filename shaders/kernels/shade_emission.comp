// The light that each path's ray finds: of the lamps along it, and of the world or the surface at
// its end. Only the paths that may scatter there are left in `sorted`, for `shade_surface`.

#include "integrator/bake.glsl"
#include "integrator/continuation.glsl"
#include "integrator/fast_gi.glsl"
#include "integrator/lamp_light.glsl"
#include "state/sort.glsl"
#include "film/denoising.glsl"
#include "subsurface/surface.glsl"

layout(local_size_x = GROUP_SIZE) in;

bool shows_film(Path path) {
    return has(path.flags, PATH_FLAG_SEES_FILM) && frame.film.transparent != 0u;
}

bool collects_light(Path path) {
    if (surface.instance != NONE) return !is_below_surface(path.flags) && keeps_emission(path);
    return (!shows_film(path) || wants(FIELD_ENVIRONMENT)) && keeps_lamps_and_world(path) &&
           is_light_visible(path.flags, frame.lights.world_visibility) &&
           !is_left_to_caustics(surface.path_index, frame.lights.world_visibility);
}

vec4 shade_world(MisContext ctx, Ray ray, vec3 light) {
    Path path = ctx.path;
    write_contribution(ctx, light, frame.lights.world_light_group_id, FIELD_ENVIRONMENT);
    if (needs_data_passes(ctx.path_index, path.flags)) write_world_data_passes(ray);
    if (depth_of(path.depths, DEPTH_TOTAL) == 0u) {
        write_denoising_depth(ctx.path_index, read_vec3(ctx.path_index, FIELD_DENOISING_THROUGHPUT),
                              ray, true);
    }
    return shows_film(path) ? vec4(0, 0, 0, average(path.throughput)) : vec4(light, 0);
}

// Returns whether the path has come to a surface. `gain` has the film's transparency last.
bool collect_light(uint path_index, Path path, Hit hit, inout vec4 gain) {
    begin_training_step(path_index);
    uint flags_before = path.flags;
    if (!pass_layers(path, hit.layers)) return false;
    bool emits = has(frame.materials.at[hit.material].flags, MATERIAL_FLAG_EMITS);
    bool is_surface = hit.instance != NONE;
    if (!HAS_LAMPS && !(HAS_SUNS && HAS_SHADOW_LINKS) && is_surface && !emits) return true;

    Ray ray = WAVE.rays.at[path_index];
    MisContext ctx = mis_context(path_index, path, ray, load_prev_bounce(path_index, path));
    if (!has(path.flags, PATH_FLAG_HIT_LAMPS) && keeps_lamps_and_world(path)) {
        float u = sample_1d(path_sampler(path_index), sample_key(path.flags, FOR_LAMP_HITS));
        LampHits lamp_hits = intersect_lamps(ctx, ray, hit, u);
        gain.rgb = lamp_hits.light;
        if (lamp_hits.deferred_count > 0u) {
            send_ray_to_lamp(path_index, path, ray, lamp_hits);
            wait(path_index, flags_before | PATH_FLAG_HIT_LAMPS);
            return false;
        }
    }
    if (is_surface && !emits) return true;
    ctx.path.flags &= ~PATH_FLAG_HIT_LAMPS;
#if HAS_VOLUMES
    if (!is_surface && hit.distance < HUGE) {  // only a volume segment has ended
        continue_ray(path_index, ctx.path, hit.distance);
        return false;
    }
#endif
    if (!is_surface && has_short_ray(path)) ctx.path.throughput *= frame.settings.fast_gi_factor;
    surface = shading_point(path_index, ray, hit, path);
    vec3 light = collects_light(path) ? light_from_surface(ctx, ray) : vec3(0);
    // How much of a surface's light counts depends on its alpha and its holdout.
    if (is_surface) WAVE.emissions.at[path_index] = light;
    else gain += shade_world(ctx, ray, light);
    return is_surface;
}

bool reaches_surface(uint path_index) {
    Path path = WAVE.paths.at[path_index];
    Hit hit = WAVE.hits.at[path_index];
    if (has(path.flags, PATH_FLAG_SHADOW_PENDING)) {
        wait(path_index, path.flags & ~PATH_FLAG_SHADOW_PENDING);
        return false;
    }
    path.flags &= ~PATH_FLAG_TRACED;
    if (hit.material == NONE) {  // it is below a surface, or has scattered or ended in a medium
        if (is_below_surface(path.flags)) queue_walk(path_index);
        return false;
    }
    vec4 gain = vec4(0);
    bool is_at_surface = collect_light(path_index, path, hit, gain);
    add_hit_light(path_index, gain);
    return is_at_surface;
}

void main() {
    uint index = gl_GlobalInvocationID.x;
    uint path_index = sorted_slot(index);
    if (path_index == NONE) return;
    add(path_index, FIELD_RAYS, 1.0);
    bool is_at_surface = reaches_surface(path_index);
    write(path_index, FIELD_IS_AT_SURFACE, float(is_at_surface));
    if (!is_at_surface) WAVE.sorted_slots.at[index] = NONE;
}

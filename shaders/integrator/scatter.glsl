// Samples a path's next direction at a surface, within Cycles' bounce limits.

#include "integrator/continuation.glsl"
#include "integrator/direct_light.glsl"
#include "integrator/fast_gi.glsl"
#include "integrator/guided_bounce.glsl"
#include "subsurface/surface.glsl"

const uint EVENT_FLAGS = VISIBILITY_ALL | PATH_FLAG_REFLECTED | PATH_FLAG_SINGULAR |
                         PATH_FLAG_PASSED_THROUGH | PATH_FLAG_FROM_TRANSMISSIVE |
                         PATH_FLAG_BELOW_SURFACE;

const uint CLEAR_GLASS = VISIBILITY_GLOSSY | VISIBILITY_TRANSMISSION;

float surface_cutout() {
    if (frame.instances.at[surface.instance].is_opaque != 0u) return 1.0;
    return cutout_alpha(surface.material, surface.instance, surface.primitive,
                        surface.barycentrics);
}

void count_bounce(inout Path path, uint event) {
    uint kind = DEPTH_GLOSSY, limit = frame.settings.glossy_bounces;
    if (has(event, VISIBILITY_TRANSMISSION)) {
        kind = DEPTH_TRANSMISSION, limit = frame.settings.transmission_bounces;
    } else if (has(event, VISIBILITY_DIFFUSE)) {
        kind = DEPTH_DIFFUSE, limit = frame.settings.diffuse_bounces;
    }
    bool is_last = increment_depth(path.depths, kind, 1u) > limit;
    if (increment_depth(path.depths, DEPTH_TOTAL, 1u) > frame.settings.max_bounces || is_last) {
        path.flags |= PATH_FLAG_OUT_OF_BOUNCES;
    }
}

// As in Cycles, a path that Russian roulette ends still collects the light along its last ray, at
// full weight. That keeps direct light free of this noise, and the clamps act on what they act on
// there.
float survival_probability(Path path, PrevBounce bounce) {
    bool is_young = has(path.flags, PATH_FLAG_PASSED_THROUGH)
                        ? depth_of(path.depths, DEPTH_TRANSPARENT) <=
                              frame.settings.min_transparent_bounces + 1u
                        : depth_of(path.depths, DEPTH_TOTAL) <= frame.settings.min_bounces + 1u;
    float unguided = max_component(abs(path.throughput)) / bounce.guiding_weight;
    return is_young ? 1.0 : min(sqrt(unguided), 1.0);
}

// Filter Glossy: after a wide bounce, sharp lobes are blurred. Shadow Caustics turn that off.
float blur_after(PrevBounce bounce) {
    if (read_bool(surface.path_index, FIELD_SKIPS_FILTER_GLOSSY)) return 0.0;
    float strength = frame.settings.filter_glossy;
    return strength > 0.0 ? 0.5 * safe_sqrt(1.0 - min(bounce.min_pdf, strength) / strength) : 0.0;
}

// A pdf of 0 turns MIS off, as no light was sampled along the new ray.
Ray leave_portal(inout Path path, PrevBounce bounce, BsdfSample next, float offset) {
    increment_depth(path.depths, DEPTH_PORTAL, 1u);
    path.cone_width = surface.footprint;
    bounce.pdf = 0.0;
    WAVE.prev_bounces.at[surface.path_index] = bounce;
    bool has_moved = length_squared(next.origin - surface.position) > 1.0e-9;
    vec3 origin = has_moved ? next.origin : ray_origin(next.direction, offset);
    return Ray(origin, 0.0, next.direction, HUGE);
}

// `bounce` is the previous one, but with the lights' total importance at this surface.
void scatter(Path path, PrevBounce bounce, vec4 u, float offset) {
    BsdfSample next = sample_guided_bsdf(path.throughput, bounce, u.xyz);
    if (path.throughput == vec3(0) || !is_finite(path.throughput)) return;

    path.flags += PATH_STEP;
    if (is_below_surface(next.event)) {
        if (!seeks_catcher(surface.path_index)) {
            enter_subsurface(path, lobes[next.event - PATH_FLAG_BELOW_SURFACE], next.direction);
        }
        return;
    }
    Ray ray;
    if (has(next.event, PATH_FLAG_PASSED_THROUGH)) {
        // The ray keeps its origin, from which the lights' densities are known.
        ray = WAVE.rays.at[surface.path_index];
        ray.near = just_beyond(surface.ray_length);
        bool is_portal = HAS_PORTAL && has(next.event, PATH_FLAG_SINGULAR);
        if (is_portal) ray = leave_portal(path, bounce, next, offset);
        path.flags |= PATH_FLAG_PASSED_THROUGH;
        pass_layers(path, 1u);
    } else {
        ray = Ray(ray_origin(next.direction, offset), 0.0, normalize(next.direction), HUGE);
        bool is_clear_glass =
            (next.event & CLEAR_GLASS) == CLEAR_GLASS && next.alpha <= frame.film.clear_glass;
        if (seeks_catcher(surface.path_index) && !is_clear_glass) return;
        path.flags =
            path.flags & ~(EVENT_FLAGS | (is_clear_glass ? 0u : PATH_FLAG_SEES_FILM)) | next.event;
        if (depth_of(path.depths, DEPTH_TOTAL) == 0u) {
            write_pass_weights(surface.path_index, FIELD_PATH_WEIGHTS,
                               pass_weights_of(next.diffuse, next.glossy, next.weight));
        }
        if (bsdf_transmits()) path.flags |= PATH_FLAG_FROM_TRANSMISSIVE;
        path.cone_width = surface.footprint;
        path.cone_angle = max(path.cone_angle, next.alpha);
        count_bounce(path, next.event);
        apply_fast_gi(path, ray, OBJECT_OF(surface.instance).fast_gi_distance);
        if (HAS_LIGHT_LINKS) WAVE.links.at[surface.path_index].x = receiver_set(surface.instance);
        bounce.normal = surface.normal;
        bounce.pdf = next.pdf;
        bounce.min_pdf = min(bounce.min_pdf, next.pdf);
        WAVE.prev_bounces.at[surface.path_index] = bounce;
    }
    if (!has(path.flags, VISIBILITY_CAMERA))
        note_caustic_roles(surface.path_index, surface.instance);
    if (u.w >= survival_probability(path, bounce)) path.flags |= PATH_FLAG_LOST_ROULETTE;
    WAVE.rays.at[surface.path_index] = ray;
    WAVE.paths.at[surface.path_index] = path;
    PUSH(QUEUE_ID_PATHS, surface.path_index)
}

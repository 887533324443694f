// Next-event estimation: picks a light and queues a shadow ray to it.

#include "integrator/emission.glsl"
#include "integrator/roulette.glsl"

// On the side that the ray leaves by.
vec3 ray_origin(vec3 direction, float offset) {
    vec3 normal = surface.geometric_normal;
    return surface.position + (dot(direction, normal) < 0.0 ? -offset : offset) * normal;
}

vec3 shadow_origin(vec3 direction, float offset) {
    vec3 origin = ray_origin(direction, offset);
    if (!is_smooth(surface.instance)) return origin;
    float cos_smooth = dot(surface.normal, direction);
    vec3 side = cos_smooth < 0.0 ? -surface.geometric_normal : surface.geometric_normal;
    float cutoff = OBJECT_OF(surface.instance).terminator_offset;
    float share = terminator_share(cutoff, abs(cos_smooth), dot(side, direction));
    if (share == 0.0) return origin;
    vec3 rise =
        rise_to_smooth_surface(surface.instance, surface.primitive, surface.barycentrics, side);
    return origin + share * rise;
}

Ray shadow_ray(LightSample light, float offset) {
    vec3 origin = shadow_origin(light.direction, offset);
    if (light.target.distance >= HUGE) return Ray(origin, 0.0, light.direction, HUGE);
    vec3 span = (surface.position - origin) + light.target.distance * light.direction + light.lift;
    return Ray(origin, 0.0, normalize(span), length(span) * (1.0 - 2.0e-6));
}

// `bsdf_pdf` is that of the BSDF or the phase function, for the same direction.
MisWeight weigh_light(LightSampleContext ctx, LightSample light, float bsdf_pdf, uint depth) {
    float cycles_pdf = light.pdf;
    if (needs_cycles_pdf(depth > 0u)) {
        cycles_pdf = cycles_light_pdf(ctx, light.id, light.direction, light.shape_pdf);
    }
    return weigh_light_sample(light.pdf, cycles_pdf, light.use_mis ? bsdf_pdf : 0.0);
}

// `path` has the shadow ray's throughput and width. `pass_weights` count at a path's first bounce.
void send_shadow_ray(uint path_index, Path path, LightSample light, Ray ray,
                     PassWeights pass_weights, ShadowFeedback feedback) {
    uint depth = depth_of(path.depths, DEPTH_TOTAL);
    if (depth > 0u) pass_weights = read_pass_weights(path_index, FIELD_PATH_WEIGHTS);
    prepare_shadow_pass_data(path_index, depth + 1u, light.group, pass_weights);
    uint flags =
        path.flags / PATH_STEP * PATH_STEP | (light.casts_shadows ? VISIBILITY_SHADOW : 0u);
    if (light.target.material != NONE) {
        set_shadow_target(path_index, light.target);
        flags |= PATH_FLAG_HAS_TARGET;
    }
    if (HAS_SHADOW_LINKS) WAVE.links.at[path_index].y = light.blockers;
    queue_shadow_ray(path_index, ray,
                     Path(path.throughput, flags, path.depths, path.cone_width, 0.0), feedback);
}

LightSampleContext light_context(uint cell) {
    return LightSampleContext(surface.position, surface.normal, bsdf_transmits(),
                              receiver_set(surface.instance), entries_of(cell));
}

// The shadow ray of a light sample that comes through casters starts at the last of them. Its
// light is indirect, and goes to the passes of the receiver's lobes.
Ray leave_casters(inout Path path, inout LightSample light, PassWeights pass_weights) {
    Caustic caustic = WAVE.caustics.at[surface.path_index];
    if (depth_of(path.depths, DEPTH_TOTAL) == 0u) {
        write_pass_weights(surface.path_index, FIELD_PATH_WEIGHTS, pass_weights);
    }
    path.depths = depths_through_casters(path.depths, caustic.vertex_count);
    light.target.distance = caustic.shadow_reach;
    leave_no_strand(shadow_index(surface.path_index));
    return Ray(caustic.shadow_origin, 0.0, caustic.shadow_direction, caustic.shadow_reach);
}

// Stores in `leaving` what MIS will need when the next ray hits a light.
void sample_direct_light(Path path, inout PrevBounce leaving, vec4 u, float offset) {
    uint depth = depth_of(path.depths, DEPTH_TOTAL);
    leaving.cell =
        cell_on_surface(surface.path_index, surface.position, surface.normal, depth > 0u);
    LightSampleContext ctx = light_context(leaving.cell);
    LightSample light = sample_light(ctx, u.xyz, depth);
    leaving.total_importance = light.total_importance;
    uint entry = count_cast_ray(ctx.entries, light.entry);
    if (!(light.pdf > 0.0)) return;
    if (is_among_catchers(surface.path_index) && !has(light.visibility, VISIBILITY_CATCHER)) return;
    if (light.target.instance == surface.instance && light.target.primitive == surface.primitive) {
        return;
    }
    vec3 direction = light.direction;
    if (has_caustic(surface.path_index)) {
        direction = WAVE.caustics.at[surface.path_index].direction;
        light.radiance = WAVE.caustics.at[surface.path_index].radiance, light.use_mis = false;
    } else if (makes_caustics(light.visibility) && dot(direction, surface.normal) < 0.0 &&
               has_role(surface.instance, CAUSTIC_ROLE_CASTER)) {
        return;  // Cycles leaves this light to the receivers, even on a path that has met none
    }
    BsdfValue evaluated = evaluate_bsdf(direction, light.visibility);
    path.throughput *= evaluated.value * light.radiance;
    if (path.throughput == vec3(0)) return;
    MisWeight mis = weigh_light(ctx, light, evaluated.pdf, depth);
    if (mis.weight == 0.0) return;
    path.throughput *= mis.weight / light.pdf, path.cone_width = surface.footprint;
    // Light selection assumes a diffuse surface, so the cache learns how far the BSDF is from one.
    float cosine = max(abs(dot(surface.normal, light.direction)), 0.1);
    float expected = average(abs(path.throughput)) *
                     safe_divide(bsdf.total_importance * cosine, PI * average(evaluated.value));
    ShadowFeedback feedback =
        ShadowFeedback(entry, expected, mis.clamp_scales * leaving.guiding_weight);
    if (!has_caustic(surface.path_index) &&
        !shadow_ray_survives(surface.path_index, ctx, light, u.w, path.throughput, feedback)) {
        return;
    }
    PassWeights pass_weights =
        pass_weights_of(evaluated.diffuse, evaluated.glossy, evaluated.value);
    Ray ray = has_caustic(surface.path_index) ? leave_casters(path, light, pass_weights)
                                              : shadow_ray(light, offset);
    send_shadow_ray(surface.path_index, path, light, ray, pass_weights, feedback);
}

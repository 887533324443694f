// The lamps and suns along a path's ray. They block nothing, so a ray collects all that it passes.

#include "common/sample_discrete.glsl"
#include "integrator/emission.glsl"

// A lamp whose material must run, or whose blockers are its own, takes a shadow ray.
// A path has one shadow ray, so reservoir sampling picks one such lamp along the ray.
struct LampHits {
    vec3 light;  // of the others
    uint deferred_count;
    uint chosen;
    float reach;
    vec3 throughput;
    vec2 clamp_scales;
    float u;
};

bool has_own_blockers(Lamp lamp, Path path) {
    return HAS_SHADOW_LINKS && lamp.blockers != 0u && !has(path.flags, VISIBILITY_CAMERA);
}

// For a lamp with blockers of its own, one shadow ray covers the whole ray from the last bounce.
bool can_hit_lamp(Lamp lamp, MisContext ctx, bool is_before_hit) {
    uint flags = ctx.path.flags;
    bool is_reached =
        has_own_blockers(lamp, ctx.path) ? !has(flags, PATH_FLAG_PASSED_THROUGH) : is_before_hit;
    if (is_among_catchers(ctx.path_index) && !has(lamp.visibility, VISIBILITY_CATCHER)) {
        return false;
    }
    if (is_left_to_caustics(ctx.path_index, lamp.visibility)) return false;
    return is_reached && (has(flags, VISIBILITY_CAMERA) || lamp.multiple_importance != 0u) &&
           is_light_visible(flags, lamp.visibility) && is_linked(ctx, lamp.receivers);
}

// As in Cycles, a lamp keeps its weight beyond its Max Bounces, and so gives next to nothing there.
void hit_lamp(inout LampHits hits, MisContext ctx, uint index, Lamp lamp, float reach,
              vec3 radiance, MisWeight mis) {
    if (!(HAS_SHADED_LAMPS && lamp.material != NONE || has_own_blockers(lamp, ctx.path))) {
        hits.light += write_contribution(ctx, clamped_contribution(ctx, radiance, mis),
                                         lamp.light_group_id, FIELD_EMISSION);
        return;
    }
    if (radiance == vec3(0)) return;
    if (!sample_discrete(hits.u, 1.0 / float(++hits.deferred_count))) return;
    hits.chosen = index, hits.reach = reach,
    hits.clamp_scales = mis.clamp_scales * ctx.guiding_weight;
    hits.throughput = ctx.path.throughput * radiance * mis.weight;
}

LampHits intersect_lamps(MisContext ctx, Ray ray, Hit hit, float u) {
    LampHits hits = LampHits(vec3(0), 0u, NONE, 0.0, vec3(0), vec2(0), u);
    if (!HAS_SHADOW_LINKS) ray.far = min(ray.far, hit.distance);
#if HAS_LAMPS
    for (uint node = first_lamp_along(ray); node != NONE; node = next_lamp_along(ray, node)) {
        uint index = frame.lights.emitters.at[emitter_at(node)].index;
        Lamp lamp = frame.lights.lamps.at[index];
        float reach = intersect_lamp(lamp, ray.origin, ray.direction);
        if (!(reach > ray.near && reach < ray.far) ||
            !can_hit_lamp(lamp, ctx, reach < hit.distance)) {
            continue;
        }
        LampValue found = evaluate_lamp(lamp, ray.origin, ray.direction, reach);
        hit_lamp(hits, ctx, index, lamp, reach, found.radiance,
                 weigh_hit(ctx, node, ray.direction, found.pdf));
    }
#endif
#if HAS_SUNS
    if (!HAS_SHADOW_LINKS && hit.distance < HUGE) return hits;
    for (uint index = 0u; index < frame.lights.sun_count; index++) {
        Lamp sun = frame.lights.lamps.at[index];
        if (!looks_at_sun(sun, ray.direction) || sun.multiple_importance == 0u) continue;
        if (!can_hit_lamp(sun, ctx, hit.distance >= HUGE)) continue;
        hit_lamp(hits, ctx, index, sun, HUGE, sun.radiance,
                 weigh_hit(ctx, DISTANT + index, ray.direction, sun_pdf(sun)));
    }
#endif
    return hits;
}

// The ray is counted as if the last bounce had sampled the lamp.
void send_ray_to_lamp(uint path_index, Path path, Ray ray, LampHits hits) {
    Lamp lamp = frame.lights.lamps.at[hits.chosen];
    uint flags = path.flags / PATH_STEP * PATH_STEP;
    if (has_own_blockers(lamp, path)) flags |= VISIBILITY_SHADOW;
    if (lamp.material != NONE) {
        set_shadow_target(path_index,
                          Hit(hits.reach, NONE, hits.chosen, lamp.material, vec2(0), 0u, 0u));
        flags |= PATH_FLAG_HAS_TARGET;
    }
    if (HAS_SHADOW_LINKS) WAVE.links.at[path_index].y = lamp.blockers | STOPS_AT_UNLISTED;
    uint bounces = depth_of(path.depths, DEPTH_TOTAL);
    prepare_shadow_pass_data(path_index, bounces, lamp.light_group_id,
                             read_pass_weights(path_index, FIELD_PATH_WEIGHTS));
    if (bounces > 0u) path.depths.x--, flags |= PATH_FLAG_FOR_LAMP_HIT;
    path.throughput = hits.throughput * float(hits.deferred_count), path.flags = flags;
    vec2 clamp_scales = hits.clamp_scales * float(hits.deferred_count);
    queue_shadow_ray(path_index, Ray(ray.origin, ray.near, ray.direction, hits.reach), path,
                     ShadowFeedback(NONE, 1.0, clamp_scales));
}

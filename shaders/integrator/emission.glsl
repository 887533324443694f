// The emission that a path hits, with MIS against light sampling.

#include "closures/bsdf.glsl"
#include "integrator/caustics.glsl"
#include "integrator/radiance.glsl"
#include "lights/selection.glsl"

struct MisContext {
    uint path_index;
    Path path;
    LightSampleContext from;
    float pdf;  // 0 where no light was sampled: after the camera, or a mirror
    float total_importance;
    float guiding_weight;
};

PrevBounce load_prev_bounce(uint path_index, Path path) {
    PrevBounce bounce = PrevBounce(vec3(0), 0.0, HUGE, NONE, 0.0, 1.0);
    if (depth_of(path.depths, DEPTH_TOTAL) > 0u) bounce = WAVE.prev_bounces.at[path_index];
    return bounce;
}

MisContext mis_context(uint path_index, Path path, Ray ray, PrevBounce bounce) {
    bool transmits = has(path.flags, PATH_FLAG_FROM_TRANSMISSIVE);
    bool is_certain = has(path.flags, VISIBILITY_CAMERA | PATH_FLAG_SINGULAR);
    uint set = HAS_LIGHT_LINKS && depth_of(path.depths, DEPTH_TOTAL) > 0u
                   ? WAVE.links.at[path_index].x
                   : 0u;
    LightSampleContext from =
        LightSampleContext(ray.origin, bounce.normal, transmits, set, entries_of(bounce.cell));
    return MisContext(path_index, path, from, is_certain ? 0.0 : bounce.pdf,
                      bounce.total_importance, bounce.guiding_weight);
}

const MisWeight FULL_WEIGHT = MisWeight(1.0, AS_BSDF_SAMPLE);

bool is_indirect(MisContext ctx) { return depth_of(ctx.path.depths, DEPTH_TOTAL) > 1u; }

// Of a light that could have been sampled. The arguments are those of `cycles_light_pdf`.
MisWeight weigh_hit(MisContext ctx, uint light, vec3 direction, float shape_pdf) {
    if (ctx.pdf == 0.0) return FULL_WEIGHT;
    float pdf = 0.0;
    if (light == DISTANT_WORLD) {
        pdf = world_pdf(ctx.from, ctx.total_importance, direction);
    } else if (light >= DISTANT) {
        pdf = shape_pdf * sun_pmf(ctx.from, ctx.total_importance, light - DISTANT);
    } else {
        pdf = shape_pdf * emitter_pmf(ctx.from, ctx.total_importance, light);
    }
    float cycles_pdf = pdf;
    if (needs_cycles_pdf(is_indirect(ctx))) {
        cycles_pdf = cycles_light_pdf(ctx.from, light, direction, shape_pdf);
    }
    return weigh_bsdf_sample(pdf, cycles_pdf, ctx.pdf);
}

vec3 clamped_contribution(MisContext ctx, vec3 radiance, MisWeight mis) {
    return clamp_contribution(ctx.path_index, ctx.path.throughput * radiance * mis.weight,
                              mis.clamp_scales * ctx.guiding_weight, is_indirect(ctx));
}

// Adds `light` to the passes, and returns it.
vec3 write_contribution(MisContext ctx, vec3 light, uint group, uint seen_in) {
    write_hit_light(ctx.path_index, light, depth_of(ctx.path.depths, DEPTH_TOTAL), group, seen_in);
    return light;
}

// For a light's ray visibility, a transmission ray is not also glossy.
bool is_light_visible(uint path_flags, uint visibility) {
    uint kinds = path_flags & VISIBILITY_ALL;
    if (has(kinds, VISIBILITY_TRANSMISSION)) kinds &= ~VISIBILITY_GLOSSY;
    return (kinds & ~visibility) == 0u;
}

// The camera sees an emitter whatever it is linked to.
bool is_linked(MisContext ctx, uint receivers) {
    return has(ctx.path.flags, VISIBILITY_CAMERA) || receives(ctx.from, receivers);
}

MisWeight weigh_surface(MisContext ctx, Ray ray) {
    uint light = HAS_SAMPLED_WORLD && surface.instance == NONE ? DISTANT_WORLD : NONE;
    float shape_pdf = 0.0;
#if HAS_EMISSIVE_MESHES
    if (ctx.pdf > 0.0 && surface.instance != NONE && !is_strand(surface.instance) &&
        is_sampled_side(surface.material, surface.is_backfacing)) {
        if (is_left_to_shadow_rays(surface.instance)) return MisWeight(0.0, AS_BSDF_SAMPLE);
        light = node_of_triangle(surface.instance, surface.primitive);
        mat3 corners = world_corners(surface.instance, surface.primitive);
        shape_pdf = triangle_pdf(corners, ray.origin, ray.direction, surface.ray_length);
    }
#endif
#if HAS_EMISSIVE_MESHES || HAS_SAMPLED_WORLD
    if (light != NONE) return weigh_hit(ctx, light, ray.direction, shape_pdf);
#endif
    return FULL_WEIGHT;
}

// Of an emissive mesh, or of the world.
vec3 light_from_surface(MisContext ctx, Ray ray) {
    if (!has(frame.materials.at[surface.material].flags, MATERIAL_FLAG_EMITS)) return vec3(0);
    bool has_links = HAS_LIGHT_LINKS && surface.instance != NONE;
    if (has_links && !is_linked(ctx, links_of(surface.instance).receivers)) return vec3(0);
    return clamped_contribution(ctx, material_emission(), weigh_surface(ctx, ray));
}

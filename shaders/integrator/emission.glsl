// Light that a path runs into, weighed against the chance of having sampled it directly.

#include "closures/bsdf.glsl"
#include "integrator/radiance.glsl"
#include "lights/selection.glsl"

float power_heuristic(float pdf, float other) {
    return pdf > 0.0 ? 1.0 / (1.0 + square(min(other / pdf, 1.0e18))) : 0.0;
}

struct Arrival {
    uint slot;
    Path path;
    Receiver from;
    float pdf;  // 0 where no light was sampled: after the camera, or a mirror
    float offered;
};

Bounce last_bounce(uint slot, Path path) {
    return depth_of(path.depths, DEPTH_TOTAL) > 0u ? WAVE.bounces.at[slot] : Bounce(vec3(0), 0.0, HUGE, NONE, 0.0);
}

Arrival arrival_of(uint slot, Path path, Ray ray, Bounce bounce) {
    bool transmits = has(path.flags, PATH_FLAG_FROM_TRANSMISSIVE);
    bool is_certain = has(path.flags, VISIBILITY_CAMERA | PATH_FLAG_SINGULAR);
    uint set = LIGHT_LINKS != 0 && depth_of(path.depths, DEPTH_TOTAL) > 0u ? WAVE.links.at[slot].x : 0u;
    Receiver from = Receiver(ray.origin, bounce.normal, transmits, set, bounce.entries);
    return Arrival(slot, path, from, is_certain ? 0.0 : bounce.pdf, bounce.offered);
}

vec3 weighed(Arrival arrival, vec3 radiance, float light_pdf) {
    float weight = arrival.pdf > 0.0 ? power_heuristic(arrival.pdf, light_pdf) : 1.0;
    return arrival.path.throughput * radiance * weight;
}

vec3 arriving(Arrival arrival, vec3 radiance, float light_pdf) {
    bool is_indirect = depth_of(arrival.path.depths, DEPTH_TOTAL) > 1u;
    return clamp_light(weighed(arrival, radiance, light_pdf), is_indirect);
}

// Puts it into the passes, and hands it on.
vec3 recorded(Arrival arrival, vec3 light, uint group, uint seen_in) {
    record_met_light(arrival.slot, light, depth_of(arrival.path.depths, DEPTH_TOTAL), group, seen_in);
    return light;
}

// To a light, a refraction is not glossy.
bool sees_light(uint path_flags, uint visibility) {
    uint kinds = path_flags & VISIBILITY_ALL;
    if (has(kinds, VISIBILITY_TRANSMISSION)) kinds &= ~VISIBILITY_GLOSSY;
    return (kinds & ~visibility) == 0u;
}

// The camera sees an emitter whatever it is linked to.
bool is_linked(Arrival arrival, uint receivers) {
    return has(arrival.path.flags, VISIBILITY_CAMERA) || receives(arrival.from, receivers);
}

float pdf_of_surface(Arrival arrival, Ray ray) {
    if (arrival.pdf == 0.0) return 0.0;
    if (surface.instance == NONE) return pdf_of_world(arrival.from, arrival.offered, ray.direction);
#if GLOWING_MESHES
    if (is_strand(surface.instance) || !is_sampled_side(surface.material, surface.is_backfacing)) return 0.0;
    if (is_left_to_shadow_rays(surface.instance)) return HUGE;
    uint emitter = emitter_of_triangle(surface.instance, surface.primitive);
    mat3 corners = world_corners(surface.instance, surface.primitive);
    return chance_of_emitter(arrival.from, arrival.offered, frame.lights.emitters.at[emitter].node) *
           triangle_pdf(corners, ray.origin, ray.direction, surface.ray_length);
#else
    return 0.0;
#endif
}

// Of an emissive mesh, or of the world.
vec3 light_from_surface(Arrival arrival, Ray ray) {
    if (!has(frame.materials.at[surface.material].flags, MATERIAL_FLAG_EMITS)) return vec3(0);
    bool has_links = LIGHT_LINKS != 0 && surface.instance != NONE;
    if (has_links && !is_linked(arrival, links_of(surface.instance).receivers)) return vec3(0);
    return arriving(arrival, material_emission(), pdf_of_surface(arrival, ray));
}

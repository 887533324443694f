// Light that a path runs into, weighed against the chance of having sampled it directly.

#include "closures/bsdf.glsl"
#include "integrator/radiance.glsl"
#include "lights/selection.glsl"

float power_heuristic(float pdf, float other) {
    return pdf > 0.0 ? 1.0 / (1.0 + square(min(other / pdf, 1.0e18))) : 0.0;
}

struct Arrival {
    Path path;
    Receiver from;
    float pdf;  // 0 where no light was sampled: after the camera, or a mirror
};

Arrival arrival_of(Path path, Ray ray, Bounce bounce) {
    bool transmits = has(path.flags, PATH_FLAG_FROM_TRANSMISSIVE);
    bool is_certain = has(path.flags, VISIBILITY_CAMERA | PATH_FLAG_SINGULAR);
    return Arrival(path, Receiver(ray.origin, bounce.normal, transmits), is_certain ? 0.0 : bounce.pdf);
}

vec3 arriving(Arrival arrival, vec3 radiance, float light_pdf) {
    float weight = arrival.pdf > 0.0 ? power_heuristic(arrival.pdf, light_pdf) : 1.0;
    bool is_indirect = depth_of(arrival.path.depths, DEPTH_TOTAL) > 1u;
    return clamp_light(arrival.path.throughput * radiance * weight, is_indirect);
}

// To a light, a refraction is not glossy.
bool sees_light(uint path_flags, uint visibility) {
    uint kinds = path_flags & VISIBILITY_ALL;
    if (has(kinds, VISIBILITY_TRANSMISSION)) kinds &= ~VISIBILITY_GLOSSY;
    return (kinds & ~visibility) == 0u;
}

bool can_meet(Lamp lamp, Path path) {
    bool is_camera = has(path.flags, VISIBILITY_CAMERA);
    return (is_camera || lamp.multiple_importance != 0u) && sees_light(path.flags, lamp.visibility);
}

bool was_sampled(Lamp lamp, Arrival arrival) {
    return arrival.pdf > 0.0 && depth_of(arrival.path.depths, DEPTH_TOTAL) <= lamp.max_bounces + 1u;
}

// Lamps block nothing, so a ray collects all that it passes.
vec3 light_from_lamps(Arrival arrival, Ray ray) {
    vec3 total = vec3(0);
    for (uint node = first_lamp_along(ray); node != NONE; node = next_lamp_along(ray, node)) {
        Lamp lamp = frame.lights.lamps.at[frame.lights.emitters.at[emitter_at(node)].index];
        float reach = intersect_lamp(lamp, ray.origin, ray.direction);
        if (!(reach > ray.near && reach < ray.far) || !can_meet(lamp, arrival.path)) continue;
        LampValue found = evaluate_lamp(lamp, ray.origin, ray.direction, reach);
        float chance = was_sampled(lamp, arrival) ? chance_of_emitter(arrival.from, node) : 0.0;
        total += arriving(arrival, found.radiance, chance * found.pdf);
    }
    return total;
}

vec3 light_from_suns(Arrival arrival, vec3 direction) {
    vec3 total = vec3(0);
    for (uint index = 0u; index < frame.lights.sun_count; index++) {
        Lamp sun = frame.lights.lamps.at[index];
        if (!looks_at_sun(sun, direction) || !can_meet(sun, arrival.path)) continue;
        float chance = was_sampled(sun, arrival) ? chance_of_sun(arrival.from, index) : 0.0;
        total += arriving(arrival, sun.radiance, chance * sun_pdf(sun));
    }
    return total;
}

float pdf_of_surface(Arrival arrival, Ray ray) {
    if (arrival.pdf == 0.0) return 0.0;
    if (surface.instance == NONE) {
        if (frame.lights.world_irradiance == 0.0) return 0.0;
        return chance_of_world(arrival.from) * world_pdf(ray.direction);
    }
    if (!is_sampled_side(surface.material, surface.is_backfacing)) return 0.0;
    uint emitter = emitter_of_triangle(surface.instance, surface.primitive);
    mat3 corners = world_corners(surface.instance, surface.primitive);
    return chance_of_emitter(arrival.from, frame.lights.emitters.at[emitter].node) *
           triangle_pdf(corners, ray.origin, ray.direction, surface.ray_length);
}

// Of an emissive mesh, or of the world.
vec3 light_from_surface(Arrival arrival, Ray ray) {
    if (!has(frame.materials.at[surface.material].flags, MATERIAL_FLAG_EMITS)) return vec3(0);
    return arriving(arrival, material_emission(), pdf_of_surface(arrival, ray));
}

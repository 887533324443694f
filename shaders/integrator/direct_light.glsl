// Next-event estimation: picks a light and queues a shadow ray to it.

#include "integrator/emission.glsl"

// On the side that the ray leaves by.
vec3 ray_origin(vec3 direction, float margin) {
    vec3 normal = surface.geometric_normal;
    return surface.position + (dot(direction, normal) < 0.0 ? -margin : margin) * normal;
}

vec3 shadow_origin(vec3 direction, float margin) {
    vec3 origin = ray_origin(direction, margin);
    if (!is_smooth(surface.instance)) return origin;
    float cos_smooth = dot(surface.normal, direction);
    vec3 side = cos_smooth < 0.0 ? -surface.geometric_normal : surface.geometric_normal;
    float cutoff = OBJECT_OF(surface.instance).terminator_offset;
    float share = terminator_share(cutoff, abs(cos_smooth), dot(side, direction));
    if (share == 0.0) return origin;
    vec3 rise = rise_to_smooth_surface(surface.instance, surface.primitive, surface.barycentrics, side);
    return origin + share * rise;
}

Ray shadow_ray(LightSample light, float margin) {
    vec3 origin = shadow_origin(light.direction, margin);
    if (light.target.distance >= HUGE) return Ray(origin, 0.0, light.direction, HUGE);
    vec3 span = (surface.position - origin) + light.target.distance * light.direction + light.lift;
    return Ray(origin, 0.0, normalize(span), length(span) * (1.0 - 2.0e-6));
}

void sample_direct_light(Path path, vec3 u, float margin) {
    Receiver receiver = Receiver(surface.position, surface.normal, bsdf_transmits(), receiver_set(surface.instance));
    LightSample light = sample_light(receiver, u, depth_of(path.depths, DEPTH_TOTAL));
    if (!(light.pdf > 0.0)) return;
    if (is_among_catchers(surface.slot) && !has(light.visibility, VISIBILITY_CATCHER)) return;
    if (light.target.instance == surface.instance && light.target.primitive == surface.primitive) return;
    BsdfValue bsdf = evaluate_bsdf(light.direction, light.visibility);
    float weight = light.can_be_met ? power_heuristic(light.pdf, bsdf.pdf) : 1.0;
    vec3 throughput = path.throughput * bsdf.value * light.radiance * (weight / light.pdf);
    if (throughput == vec3(0)) return;

    uint depth = depth_of(path.depths, DEPTH_TOTAL);
    Shares shares = depth == 0u ? shares_of(bsdf.diffuse, bsdf.glossy, bsdf.value)
                                : read_shares(surface.slot, FIELD_PATH_SHARES);
    prepare_shadow_record(surface.slot, depth + 1u, light.group, shares);
    uint slot = shadow_slot(surface.slot);
    uint flags = path.flags / PATH_STEP * PATH_STEP | (light.casts_shadows ? VISIBILITY_SHADOW : 0u);
    if (light.target.material != NONE) {
        WAVE.targets.at[surface.slot] = light.target;
        flags |= PATH_FLAG_HAS_TARGET;
    }
    if (SHADOW_LINKS != 0) WAVE.links.at[surface.slot].y = light.blockers;
    WAVE.rays.at[slot] = shadow_ray(light, margin);
    WAVE.paths.at[slot] = Path(throughput, flags, path.depths, surface.footprint, 0.0);
    PUSH(QUEUE_ID_SHADOWS, slot)
}

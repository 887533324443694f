// What a chain of refractions passes on to its receiver, as Cycles estimates it.

#include "closures/microfacet.glsl"
#include "integrator/direct_light.glsl"
#include "integrator/manifold.glsl"

// Cycles' limit on the geometry term. No sun's light is concentrated more than this.
const float MAX_GEOMETRY_TERM = 2.0;

// The first lobe that refracts. Cycles takes the microfacets of every Glass node for GGX's.
bool find_refraction(out Lobe lobe) {
    for (uint i = 0u; i < bsdf.lobe_count; i++) {
        lobe = lobes[i];
        if (!refracts(lobe) || !has(lobe.flags, LOBE_MICROFACET)) continue;
        if (has(lobe.flags, LOBE_DIELECTRIC)) use_distribution(lobe, LOBE_GGX);
        return true;
    }
    return false;
}

// The part along the surface of a microfacet's normal, sampled by its projected area.
vec2 sample_tilt(Lobe lobe, vec2 u) {
    float steepness = sqrt(is_beckmann(lobe) ? -log(1.0 - u.x) : u.x / (1.0 - u.x));
    vec2 slope = steepness * lobe.alpha * vec2(cos(TAU * u.y), sin(TAU * u.y));
    return slope * inversesqrt(1.0 + dot(slope, slope));
}

// The lobe's value over the density of `sample_tilt`, without what it gains by multiple scattering.
vec3 refraction_weight(Lobe lobe, vec3 direction) {
    if (has(lobe.flags, LOBE_COMPENSATED)) {
        float albedo = compensate_refraction(lobe, vec3(0));
        lobe.weight *= albedo;
    }
    mat3 to_world = basis_around(lobe.normal);
    vec3 wo = surface.wo * to_world, wi = direction * to_world;
    vec3 half_vector = safe_normalize(wo + lobe.eta * wi);
    float cos_oh = abs(dot(wo, half_vector));
    lobe.alpha = vec2(sqrt(lobe.alpha.x * lobe.alpha.y));
    float shadowed = 1.0 + smith_lambda(lobe, wo) + smith_lambda(lobe, wi);
    return lobe.weight * split_light(lobe, microfacet_reflectance(lobe, cos_oh)).refracted *
           safe_divide(cos_oh, shadowed * abs(wo.z) * square(half_vector.z));
}

// An area lamp with no spread.
bool is_beam(Lamp lamp) { return is_area(lamp) && lamp.falloff > 0.0 && lamp.cone < 5.01e-4; }

ChainEnd end_at(LightSample light, vec3 receiver) {
    if (light.id >= DISTANT || is_beam(frame.lights.lamps.at[light.target.primitive])) {
        return ChainEnd(light.direction, true);
    }
    return ChainEnd(receiver + light.target.distance * light.direction, false);
}

// Turns the receiver's light sample into the one that the last vertex has. Its radiance takes the
// geometry term, and still goes with the pdf that it had.
void refract_light_sample(inout LightSample light, LightSampleContext ctx, float spread) {
    vec3 first = span_after(0u), last = span_after(chain_length);
    float geometry = spread * abs(dot(normalize(first), chain[1].normal)) / length_squared(first);
    if (light.id >= DISTANT) {
        // Cycles divides these by the probability of choosing them a second time.
        light.radiance *=
            safe_divide(min(geometry, MAX_GEOMETRY_TERM), cycles_light_pmf(ctx, light.id));
        return;
    }
    Lamp lamp = frame.lights.lamps.at[light.target.primitive];
    vec3 origin = chain[chain_length].position;
    if (chain_end.is_direction) {
        light.target.distance = dot(lamp.position - origin, lamp.axis) / dot(last, lamp.axis);
        light.radiance *= light.target.distance > 0.0 ? min(geometry, MAX_GEOMETRY_TERM) : 0.0;
        return;
    }
    float reach = light.target.distance = length(last);
    light.direction = last / reach;
    // Cycles takes the density with which the last vertex would have sampled that point.
    LampValue found = evaluate_lamp(lamp, origin, light.direction, reach);
    float cosine = 1.0;
    if (lamp.kind == LIGHT_KIND_DISC) {
        found.pdf = square(reach) / (lamp.radius > 0.0 ? PI * square(lamp.radius) : 1.0);
    } else {
        vec3 normal = is_area(lamp) ? lamp.axis : safe_normalize(chain_end.place - lamp.position);
        cosine = max(abs(dot(normal, light.direction)), 1.0e-6);
    }
    light.radiance = found.radiance * safe_divide(light.shape_pdf, found.pdf) * square(reach) *
                     min(geometry, MAX_GEOMETRY_TERM / cosine);
}

// Builds microfacet lobes: their roughness, Fresnel model and energy compensation.

#include "closures/lobes/microfacet.glsl"
#include "closures/normals.glsl"

Lobe microfacet_lobe(vec3 weight, vec3 normal, float roughness) {
    Lobe lobe = new_lobe(VISIBILITY_GLOSSY | LOBE_GGX, weight, normal);
    lobe.alpha = vec2(square(saturate(roughness)));
    return lobe;
}

void use_distribution(inout Lobe lobe, uint distribution) {
    lobe.flags = lobe.flags & ~LOBE_MICROFACET | distribution;
}

// Widens alpha along the tangent by a factor, and narrows it across by the same.
void apply_anisotropy(inout Lobe lobe, float factor, vec3 tangent, vec3 axis, float turns) {
    if (!HAS_ANISOTROPY || factor == 1.0) return;
    lobe.alpha = min(lobe.alpha * vec2(factor, 1.0 / factor), 1.0);
    vec3 along = dot(tangent, axis) * axis;
    float angle = TAU * fract(turns);
    lobe.tangent = along + cos(angle) * (tangent - along) + sin(angle) * cross(axis, tangent);
}

// The Principled and Metallic nodes' anisotropy (Burley 2012).
float disney_stretch(float anisotropy) {
    return anisotropy > 0.0 ? inversesqrt(1.0 - 0.9 * min(anisotropy, 1.0)) : 1.0;
}

// The Glossy and Glass nodes'.
float signed_stretch(float anisotropy) {
    float factor = 1.0 - min(abs(anisotropy), 0.99);
    return anisotropy < 0.0 ? 1.0 / factor : factor;
}

// Compensates for multiple scattering (Turquin 2019), tinted by `color` at each bounce
// (Kulla and Conty 2017). Returns the part of the new weight that the lobe scatters.
float compensate_energy(inout Lobe lobe, float albedo, float average_albedo, vec3 color) {
    vec3 fresnel_ms = color * average_albedo / max(1.0 - color * (1.0 - average_albedo), 1e-4);
    lobe.weight *= 1.0 + fresnel_ms * (1.0 / albedo - 1.0);
    lobe.flags |= LOBE_COMPENSATED;
    return albedo;
}

float compensate_reflection(inout Lobe lobe, vec3 color) {
    Tap roughness = roughness_tap(lobe.alpha), cosine = cosine_tap(dot(lobe.normal, surface.wo));
    return compensate_energy(lobe, look_up(TABLE_MIRROR_ALBEDO, roughness, cosine),
                             look_up(TABLE_MIRROR_AVERAGE, roughness), color);
}

float compensate_refraction(inout Lobe lobe, vec3 color) {
    Tap roughness = roughness_tap(lobe.alpha), cosine = cosine_tap(dot(lobe.normal, surface.wo));
    Tap eta = eta_tap(lobe.eta);
    uint albedos = lobe.eta < 1.0 ? TABLE_LEAVING_ALBEDO : TABLE_ENTERING_ALBEDO;
    uint averages = lobe.eta < 1.0 ? TABLE_LEAVING_AVERAGE : TABLE_ENTERING_AVERAGE;
    return compensate_energy(lobe, look_up(albedos, roughness, cosine, eta),
                             look_up(averages, roughness, eta), color);
}

// Dielectrics

void make_dielectric(inout Lobe lobe, float eta, vec3 f0) {
    lobe.flags |= LOBE_DIELECTRIC;
    lobe.eta = eta;
    lobe.f0 = saturate(f0);
}

// The mean Fresnel reflectance of the visible microfacets.
vec3 dielectric_albedo(Lobe lobe) {
    float rise = look_up(TABLE_DIELECTRIC_RISE, roughness_tap(lobe.alpha),
                         cosine_tap(dot(lobe.normal, surface.wo)), eta_tap(lobe.eta));
    return mix(lobe.f0, vec3(1), rise);
}

vec3 bounce_color(Lobe dielectric) {
    float rise = rise_to(average_dielectric_reflectance(dielectric.eta), dielectric.eta);
    return mix(dielectric.f0, vec3(1), rise);
}

float facing_eta(float ior) { return surface.is_backfacing ? 1.0 / ior : ior; }

// Takes a dielectric as seen from outside. `color` is the part of its weight that tints it.
void add_glass_lobe(Lobe lobe, vec3 color, bool is_multiscatter) {
    if (!may_reflect() && !may_refract()) return;
    lobe.flags |= VISIBILITY_TRANSMISSION | LOBE_REFRACTS;
    if (!may_reflect()) lobe.flags |= LOBE_NEVER_REFLECTS;
    if (!may_refract()) lobe.tint = vec3(0);
    lobe.eta = facing_eta(lobe.eta);
    if (surface.is_backfacing) lobe.film.y *= lobe.eta;

    // A film reflects even where the glass alone would not.
    vec3 reflectance = max(dielectric_albedo(lobe), has_film(lobe) ? 0.05 : 0.0);
    Split split = split_light(lobe, reflectance);
    float albedo = average(split.reflected + split.refracted);
    if (is_multiscatter) {
        vec3 bounce = lobe.tint == vec3(0) ? bounce_color(lobe) : lobe.tint;
        albedo *= compensate_refraction(lobe, color * bounce);
    }
    add_lobe(lobe, albedo);
}

// Metals

vec3 metal_albedo(Lobe lobe) {
    float rise = look_up(TABLE_SCHLICK_RISE, roughness_tap(lobe.alpha),
                         cosine_tap(dot(lobe.normal, surface.wo)));
    return mix(lobe.f0, vec3(1), rise);
}

void add_metal_lobe(Lobe lobe, vec3 color, vec3 edge_tint, bool is_multiscatter) {
    lobe.flags |= LOBE_METAL;
    lobe.f0 = saturate(color);
    lobe.tint = dip_through(lobe.f0, schlick(COS_82, lobe.f0) * saturate(edge_tint));
    float albedo = max(average(metal_albedo(lobe)), has_film(lobe) ? 0.05 : 1e-4);
    if (is_multiscatter) {
        albedo *= compensate_reflection(lobe, average_metal_reflectance(lobe.f0, lobe.tint));
    }
    add_lobe(lobe, albedo);
}

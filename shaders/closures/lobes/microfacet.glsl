// Rough reflection and refraction (Walter et al. 2007), with correlated masking and shadowing.

#include "closures/lobes/distributions.glsl"
#include "closures/thin_film.glsl"

bool refracts(Lobe lobe) { return HAS_REFRACTION && has(lobe.flags, LOBE_REFRACTS); }

vec3 bare_reflectance(Lobe lobe, float cosine) {
    if (has(lobe.flags, LOBE_DIELECTRIC)) return dielectric_reflectance(cosine, lobe.eta, lobe.f0);
    if (HAS_METAL && has(lobe.flags, LOBE_METAL)) {
        return metal_reflectance(cosine, lobe.f0, lobe.tint);
    }
    if (HAS_CONDUCTOR && has(lobe.flags, LOBE_CONDUCTOR)) {
        return conductor_reflectance(cosine, Complex(lobe.f0, lobe.tint));
    }
    return vec3(refracts(lobe) && refracted_cosine(cosine, lobe.eta) > 0.0 ? 0.0 : 1.0);
}

vec3 facet_reflectance(Lobe lobe, float cosine) {
    return has_film(lobe) ? film_reflectance(lobe, cosine) : bare_reflectance(lobe, cosine);
}

// What a facet does with the light that meets it.
struct Split {
    vec3 reflected;
    vec3 refracted;
    float refraction_chance;
};

Split split_light(Lobe lobe, vec3 reflectance) {
    if (!refracts(lobe)) return Split(reflectance, vec3(0), 0.0);
    vec3 reflected = has(lobe.flags, LOBE_NEVER_REFLECTS) ? vec3(0) : reflectance;
    vec3 refracted = max(1.0 - reflectance, 0.0) * lobe.tint;
    float total = dot(lobe.weight, reflected + refracted);
    return Split(reflected, refracted, safe_divide(dot(lobe.weight, refracted), total));
}

// As in Cycles, light from behind is not checked for a facet that could really refract it. The
// rest shows in Cycles' pictures of rough glass, although no sample ever goes there.
LobeValue evaluate_microfacet(Lobe lobe, vec3 view, vec3 light) {
    bool is_through = light.z < 0.0;
    if (view.z <= 0.0 || (is_through && !refracts(lobe))) return NO_VALUE;
    vec3 halfway = view + (is_through ? lobe.eta : 1.0) * light;
    float size = length(halfway);
    if (size < 1e-7) return NO_VALUE;
    vec3 facet = halfway / size;
    float facing = abs(dot(view, facet));
    Split split = split_light(lobe, facet_reflectance(lobe, facing));

    float jacobian = is_through ? square(lobe.eta / size) * facing * abs(dot(light, facet)) : 0.25;
    float density = facet_density(lobe, facet) * jacobian / view.z;
    float masked = 1.0 + hidden_facets(lobe, view), shadowed = masked + hidden_facets(lobe, light);
    float chance = is_through ? split.refraction_chance : 1.0 - split.refraction_chance;
    return LobeValue((is_through ? split.refracted : split.reflected) * (density / shadowed),
                     chance * density / masked);
}

// Returns zero on failure. A singular direction cannot be evaluated, so it comes with its value.
vec3 sample_microfacet(Lobe lobe, vec3 view, vec3 u, inout LobeValue singular) {
    if (view.z <= 0.0) return vec3(0);
    bool is_singular = has(lobe.flags, LOBE_SINGULAR), is_through = false;
    vec3 facet = is_singular ? vec3(0, 0, 1) : sample_visible_facet(lobe, view, u.xy);
    float facing = max(dot(view, facet), 0.0);
    if (is_singular || refracts(lobe)) {
        Split split = split_light(lobe, facet_reflectance(lobe, facing));
        is_through = u.z < split.refraction_chance;
        if (is_singular || (is_through && abs(lobe.eta - 1.0) < 1e-4)) {
            singular.value = is_through ? split.refracted : split.reflected;
            singular.pdf = is_through ? split.refraction_chance : 1.0 - split.refraction_chance;
        }
    }
    vec3 light = 2.0 * facing * facet - view;
    if (is_through) {
        light = (facing * facet - view) / lobe.eta - refracted_cosine(facing, lobe.eta) * facet;
    }
    return (light.z < 0.0) == is_through ? light : vec3(0);
}

// The surface being shaded, and the lobes that its closures add to it.

#include "generated/features.glsl"
#include "generated/lobe_types.glsl"
#include "common/warps.glsl"
#include "closures/records.glsl"
#include "scene/shading_point.glsl"

// A lobe's flags hold the `Visibility` of the lights that it receives in bits 0 to 7, and its type
// in bits 8 to 22: see `lobe_type` in rt_backend/graph/closures.py.
const uint LOBE_MICROFACET = LOBE_GGX | LOBE_BECKMANN | LOBE_ASHIKHMIN_SHIRLEY;
// The Fresnel model of a microfacet lobe. With none of these, its Fresnel term is 1.
const uint LOBE_DIELECTRIC = 1u << 23;
const uint LOBE_METAL = 1u << 24;
const uint LOBE_CONDUCTOR = 1u << 25;
// Where the light goes. With none of these, it is reflected.
const uint LOBE_REFRACTS = 1u << 26;
const uint LOBE_NEVER_REFLECTS = 1u << 27;
const uint LOBE_FLIPPED = 1u << 28;   // reflected, then mirrored to the far side of a thin wall
const uint LOBE_SINGULAR = 1u << 29;  // in one direction only
const uint LOBE_METHOD = 1u << 30;    // the unit of a subsurface lobe's `WalkMethod`
const uint LOBE_COMPENSATED = LOBE_METHOD;  // a microfacet lobe that scatters more than once

struct Lobe {
    uint flags;
    float importance;  // the weight with which it is picked for sampling
    vec3 weight;
    vec3 normal;
    vec2 alpha;  // for microfacets, along and across the tangent. Other types store parameters here
    float eta;   // the index of refraction behind the surface, over the one in front
    vec3 f0;     // the reflectance head-on, or a conductor's index of refraction
    vec3 tint;   // of refracted light, or of a metal's edge, or a conductor's extinction
    vec3 tangent;
    vec2 film;    // thickness in nanometres, and index of refraction
    uint record;  // where a hair closure's parameters are in the value buffer
};

// The functions in lobes/ work in a frame where the lobe's normal is Z, and leave out its weight.
struct LobeValue {
    vec3 value;  // includes the cosine
    float pdf;
};

const LobeValue NO_VALUE = LobeValue(vec3(0), 0.0);
const float MIN_WEIGHT = 1e-5;
const float SINGULAR_ALPHA_SQUARED = 2e-10;

// What the closures at `surface` add up to. It is a global so that it is never copied.
struct Bsdf {
    // Inputs
    float min_alpha;     // from Filter Glossy
    float u_wavelength;  // in 0..1, and the same along a whole path
    // Results of `build_bsdf`
    vec3 transparency;
    float holdout;
    bool disperses;
    uint lobe_count;
    float total_importance;  // of the lobes and the transparency
    float huang_importance;  // the part of that whose lobes have no pdf
    uint rough_flags;        // the union of the flags of the lobes that are not singular
    uint all_flags;
};

ShadingPoint surface;
Bsdf bsdf;
// Not a member: drivers put all of a struct in scratch memory if a variable indexes part of it.
Lobe lobes[MAX_LOBES];

Lobe new_lobe(uint flags, vec3 weight, vec3 normal) {
    return Lobe(flags, 0.0, max(weight, 0.0), normal, vec2(0), 1.0, vec3(0), vec3(0), vec3(0),
                vec2(0), 0u);
}

// `albedo` estimates how much of its weight the lobe scatters.
void add_lobe(Lobe lobe, float albedo) {
    float importance = average(lobe.weight) * albedo;
    bool matters = average(lobe.weight) >= MIN_WEIGHT && importance > 0.0;
    if (!matters || !is_finite(importance) || bsdf.lobe_count == MAX_LOBES) return;
    if (has(lobe.flags, LOBE_MICROFACET)) {
        lobe.alpha = max(lobe.alpha, bsdf.min_alpha);
        if (lobe.alpha.x * lobe.alpha.y <= SINGULAR_ALPHA_SQUARED) lobe.flags |= LOBE_SINGULAR;
    }
    bsdf.total_importance += importance;
    bsdf.all_flags |= lobe.flags;
    if (!has(lobe.flags, LOBE_SINGULAR)) bsdf.rough_flags |= lobe.flags;

    // The array is in scratch memory, so fields that this kernel never reads are not stored.
    uint i = bsdf.lobe_count++;
    lobes[i].flags = lobe.flags;
    lobes[i].importance = importance;
    lobes[i].weight = lobe.weight;
    lobes[i].normal = lobe.normal;
    lobes[i].alpha = lobe.alpha;
    lobes[i].eta = lobe.eta;
    lobes[i].f0 = lobe.f0;
    if (HAS_REFRACTION || HAS_METAL || HAS_CONDUCTOR || HAS_DIFFUSE_ROUGHNESS || HAS_SUBSURFACE) {
        lobes[i].tint = lobe.tint;
    }
    if (HAS_ANISOTROPY) lobes[i].tangent = lobe.tangent;
    if (HAS_THIN_FILM) lobes[i].film = lobe.film;
    if (HAS_FIBER) lobes[i].record = lobe.record;
}

// The rotation from the lobe's frame to the world.
mat3 lobe_frame(Lobe lobe) {
    if (HAS_ANISOTROPY) {
        vec3 across = cross(lobe.normal, lobe.tangent);
        if (length_squared(across) > 1e-12) {
            across = normalize(across);
            return mat3(cross(across, lobe.normal), across, lobe.normal);
        }
    }
    return basis_around(lobe.normal);
}

// With caustics off, rays from a diffuse bounce see no glossy or refractive lobes.
bool may_reflect() {
    return frame.settings.reflective_caustics != 0u || !has(surface.path_flags, VISIBILITY_DIFFUSE);
}

bool may_refract() {
    return frame.settings.refractive_caustics != 0u || !has(surface.path_flags, VISIBILITY_DIFFUSE);
}

// What the integrator asks of a surface. Set `surface` first.

#include "closures/lobes.glsl"
#include "generated/closures.glsl"

#define FOR_EACH_CLOSURE(closure)                                                          \
    uint left = frame.materials.at[surface.material].closure_count;                        \
    for (Closure closure = closure_at(frame.materials.at[surface.material].closures,       \
                                      surface.slot);                                       \
         left > 0u; left--, closure = closure_at(next_record(closure), surface.slot))

// Needs no `build_bsdf`.
vec3 material_emission() {
    vec3 total = vec3(0);
    FOR_EACH_CLOSURE(closure) total += closure_weight(closure) * closure_emission(closure);
    return total;
}

// What a shadow ray keeps. Needs no `build_bsdf`.
vec3 material_transparency() {
    vec3 total = vec3(0);
    FOR_EACH_CLOSURE(closure) {
        if (closure.kind != CLOSURE_TRANSPARENT) continue;
        total += closure_weight(closure) * transparent_color(closure);
    }
    return total;
}

// Makes the lobes, with a microfacet alpha of at least `blur`. A path that is out of bounces
// gets only transparency.
void build_bsdf(float blur) {
    lobe_count = 0u;
    surface_transparency = vec3(0);
    surface_holdout = 0.0;
    FOR_EACH_CLOSURE(closure) add_closure(closure, closure_weight(closure));
    if (has(surface.path_flags, PATH_FLAG_OUT_OF_BOUNCES)) lobe_count = 0u;
}

// Whether sampling a light can find anything.
bool bsdf_is_rough() { return lobe_count > 0u; }

// Whether light from behind the normal can matter.
bool bsdf_transmits() { return false; }

struct BsdfValue {
    vec3 value;  // includes the cosine
    float pdf;   // of `sample_bsdf` choosing this direction
};

float total_importance() {
    float total = abs(average(surface_transparency));
    for (uint i = 0u; i < lobe_count; i++) total += lobes[i].importance;
    return total;
}

// Lobes whose kind of ray is not in `visibility` count towards the pdf alone.
BsdfValue evaluate_bsdf(vec3 direction, uint visibility) {
    BsdfValue sum = BsdfValue(vec3(0), 0.0);
    for (uint i = 0u; i < lobe_count; i++) {
        float density = max(dot(lobes[i].normal, direction), 0.0) / PI;
        if (has(visibility, VISIBILITY_DIFFUSE)) sum.value += lobes[i].weight * density;
        sum.pdf += lobes[i].importance * density;
    }
    sum.pdf = safe_divide(sum.pdf, total_importance());
    return sum;
}

struct BsdfSample {
    vec3 direction;
    vec3 weight;  // value over pdf. Zero ends the path
    float pdf;
    // The path flags of the new ray: VISIBILITY_DIFFUSE or _GLOSSY, VISIBILITY_TRANSMISSION or
    // PATH_FLAG_REFLECTED, and PATH_FLAG_SINGULAR. For transparency, PATH_FLAG_PASSED_THROUGH.
    uint event;
    float alpha;  // the roughness that widens the ray's footprint
};

// `u.z` picks the lobe.
BsdfSample sample_bsdf(vec3 u) {
    float total = total_importance(), pick = u.z * total;
    for (uint i = 0u; i < lobe_count; i++) {
        pick -= lobes[i].importance;
        if (pick >= 0.0) continue;
        vec3 direction = sample_cosine_hemisphere(lobes[i].normal, u.xy);
        BsdfValue found = evaluate_bsdf(direction, VISIBILITY_ALL);
        bool is_valid = found.pdf > 0.0 && dot(direction, surface.geometric_normal) > 0.0;
        return BsdfSample(direction, is_valid ? found.value / found.pdf : vec3(0), found.pdf,
                          VISIBILITY_DIFFUSE | PATH_FLAG_REFLECTED, 1.0);
    }
    vec3 weight = surface_transparency * safe_divide(total, abs(average(surface_transparency)));
    return BsdfSample(-surface.view, weight, 1.0, PATH_FLAG_PASSED_THROUGH, 0.0);
}

// The hair of Huang et al. 2022: an elliptic cylinder of rough glass. It has no closed form. One
// random walk through the cross-section serves both to choose a direction and to estimate the value
// for a given one. Here X is the ellipse's long axis.

#include "closures/lobes/distributions.glsl"
#include "closures/lobes/fiber.glsl"
#include "closures/tables.glsl"

// A random walk has no closed-form pdf. MIS uses this constant instead, as in Cycles.
const float HUANG_PDF = 1.0;

struct HuangFiber {
    mat3 to_world;
    vec3 wo;
    float aspect;  // the short axis over the long one
    vec2 across;   // the silhouette, on the unit circle that scales to the ellipse
    float offset;  // of the hit across the fibre, from -1 to 1. Beyond that is a miss
    bool is_near;  // whether it is wider than a pixel. Otherwise all offsets count alike
    vec2 tilt;     // the cosine and the sine
    Lobe glass;    // its roughness and its index of refraction
    vec3 absorption;
    vec3 gains;  // of the R, TT and TRT lobes
};

HuangFiber huang_fiber(Closure closure) {
    HuangFiber fiber;
    fiber.to_world = fiber_frame();
    float offset = dot(surface.normal, fiber.to_world[1]);
    float aspect = clamp(abs(huang_aspect(closure)), 1.0e-3, 1.0e3);
    fiber.aspect = min(aspect, 1.0 / aspect);
    vec3 along = fiber.to_world[2], short_axis = fiber.to_world[0];
    if (fiber.aspect != 1.0 && is_hair(surface.instance)) {
        short_axis = normalize_or(cross(along, huang_long_axis(closure)), footprint_axes(along)[0]);
    }
    fiber.to_world = mat3(cross(short_axis, along), short_axis, along);
    fiber.wo = surface.wo * fiber.to_world;
    vec2 facing = normalize_or(vec3(fiber.wo.xy, 0), vec3(0, 1, 0)).xy;
    fiber.across = vec2(-facing.y, fiber.aspect * facing.x);
    float half_width = length(fiber.across);
    fiber.across /= half_width;
    fiber.offset = offset / half_width;
    fiber.is_near = has(surface.path_flags, VISIBILITY_CAMERA) && is_hair(surface.instance) &&
                    2.0 * half_width * strand_radius(surface) > surface.footprint;
    fiber.tilt = vec2(cos(huang_tilt(closure)), -sin(huang_tilt(closure)));
    fiber.glass = new_lobe(LOBE_GGX, vec3(1), vec3(0, 0, 1));
    fiber.glass.alpha = vec2(max(clamp(huang_roughness(closure), 0.001, 1.0), bsdf.min_alpha));
    fiber.glass.eta = max(huang_ior(closure), 1.0e-3);
    fiber.absorption = max(huang_absorption(closure), 0.0);
    fiber.gains = max(huang_gains(closure), 0.0);
    return fiber;
}

// Not by the path's slot, which differs from run to run. Far from the origin, the place along the
// strand is finer than the position.
uint seed_from(vec3 v) {
    uvec3 bits = floatBitsToUint(v) + 31u * floatBitsToUint(surface.position);
    uint along = floatBitsToUint(surface.barycentrics.x);
    return mix_bits(mix_bits(mix_bits(bits.x, along), bits.y), bits.z);
}

// The value of rough glass, with the cosine, in the frame of its surface.
float evaluate_rough_glass(Lobe glass, float eta, vec3 wo, vec3 wi, bool refracts) {
    vec3 sum = wo + (refracts ? eta : 1.0) * wi;
    vec3 half_vector = safe_normalize(sum.z < 0.0 ? -sum : sum);
    float cos_o = dot(wo, half_vector), cos_i = dot(wi, half_vector) * (refracts ? -1.0 : 1.0);
    if (cos_o <= 0.0 || cos_i <= 0.0 || (wi.z < 0.0) != refracts) return 0.0;
    float reflected = fiber_reflectance(cos_o, eta);
    float factor = refracts ? (1.0 - reflected) * cos_o * cos_i * square(eta) /
                                  max(length_squared(sum), 1.0e-12)
                            : 0.25 * reflected;
    return factor * microfacet_d(glass, half_vector) /
           (wo.z * (1.0 + smith_lambda(glass, wo) + smith_lambda(glass, wi)));
}

struct HuangWalk {
    mat4x3 exits;   // the outgoing directions of R, TT, TRT and the residual lobe
    mat4x3 shares;  // their weights
    vec3 value;     // the BSDF for the given `wi`, without the residual lobe
    vec3 residual;  // that lobe's weight in the BSDF's value
};

// Cycles' light samples take every later event to be like the first inner reflection. That loses
// what is totally reflected there, which its sampled directions keep.
vec3 residual_weight(float entering, float reflectance, vec3 crossing) {
    return entering * square(reflectance) * (1.0 - reflectance) * crossing * crossing * crossing /
           max(1.0 - reflectance * crossing, 1.0e-5);
}

HuangWalk walk_through(HuangFiber fiber, float offset, vec3 wi, float u, inout uint state) {
    HuangWalk walk = HuangWalk(mat4x3(0), mat4x3(0), vec3(0), vec3(0));
    vec2 squeeze = vec2(1.0, fiber.aspect);
    vec2 place = offset * fiber.across +
                 safe_sqrt(1.0 - square(offset)) * vec2(fiber.across.y, -fiber.across.x);
    vec3 back = fiber.wo, throughput = vec3(1), crossings = vec3(1);
    float escapes = 0.0, entering = 0.0;
    [[unroll]] for (int p = 0; p < 3; p++) {
        bool is_inside = p > 0;
        float eta = is_inside ? 1.0 / fiber.glass.eta : fiber.glass.eta;
        vec2 outward = normalize(place * squeeze.yx);
        mat3 to_world =
            basis_around(vec3(outward * fiber.tilt.x, fiber.tilt.y) * (is_inside ? -1.0 : 1.0));
        vec3 wo = back * to_world;
        if (wo.z <= 1.0e-6) return walk;
        // Energy compensation for multiple scattering between microfacets.
        throughput /= max(look_up(eta < 1.0 ? TABLE_LEAVING_ALBEDO : TABLE_ENTERING_ALBEDO,
                                  roughness_tap(fiber.glass.alpha), cosine_tap(wo.z), eta_tap(eta)),
                          0.01);
        if (dot(wi.xy, outward) > 0.0) {
            walk.value += fiber.gains[p] * throughput *
                          evaluate_rough_glass(fiber.glass, eta, wo, wi * to_world, is_inside);
        }

        vec3 half_vector = sample_visible_normal(
            fiber.glass, wo, vec2(is_inside ? next_random(state) : u, next_random(state)));
        float reflectance = fiber_reflectance(dot(wo, half_vector), eta);
        if (p == 0) entering = 1.0 - reflectance;
        if (p == 1) walk.residual = residual_weight(entering, reflectance, crossings);
        float seen = 1.0 + smith_lambda(fiber.glass, wo);
        vec3 reflected = reflect(-wo, half_vector);
        vec3 refracted = refract(-wo, half_vector, 1.0 / eta);
        vec2 shares = vec2(
            reflected.z > 0.0 ? reflectance * seen / (seen + smith_lambda(fiber.glass, reflected))
                              : 0.0,
            refracted.z < 0.0
                ? (1.0 - reflectance) * seen / (seen + smith_lambda(fiber.glass, refracted))
                : 0.0);
        if (is_inside) shares = shares.yx, escapes += 0.5 * (1.0 - reflectance);
        walk.exits[p] = to_world * (is_inside ? refracted : reflected);
        if (dot(walk.exits[p].xy, outward) > 0.0) {
            walk.shares[p] = fiber.gains[p] * shares.x * throughput;
        }
        throughput *= shares.y;
        if (p == 2) break;

        back = -(to_world * (is_inside ? reflected : refracted));
        if (shares.y == 0.0 || dot(back.xy, outward) <= 1.0e-6) return walk;
        vec2 heading = back.xy / squeeze;
        float chord = 2.0 * dot(place, heading) / dot(heading, heading);
        place -= chord * heading;
        vec3 crossing = exp(-fiber.absorption * chord);
        throughput *= crossing, crossings *= crossing;
    }
    // Later crossings are taken to be like the mean of these two.
    vec3 crossing = sqrt(crossings);
    escapes = max(escapes, 1.0e-5);
    walk.shares[3] =
        throughput * crossing * escapes / max(1.0 - crossing + crossing * escapes, 1.0e-6);
    return walk;
}

float residual_variance(HuangFiber fiber) { return 4.0 * fiber.glass.alpha.x; }

vec3 evaluate_huang(HuangFiber fiber, vec3 direction) {
    vec3 wi = direction * fiber.to_world, sum = vec3(0);
    float residual =
        longitudinal_scattering(inclination(fiber.wo), inclination(wi), residual_variance(fiber)) /
        TAU;
    residual *= fiber.gains.z > 0.0 ? 2.0 / (PI * max(inclination(fiber.wo).x, 1.0e-3)) : 0.0;
    uint state = seed_from(direction);
    // A highlight is about as wide as the roughness.
    int count = fiber.is_near ? 4 : int(clamp(2.5 / fiber.glass.alpha.x, 4.0, 32.0));
    float jitter = next_random(state);
    for (int i = 0; i < count; i++) {
        float offset =
            fiber.is_near ? fiber.offset : 2.0 * (float(i) + jitter) / float(count) - 1.0;
        HuangWalk walk = walk_through(fiber, offset, wi, next_random(state), state);
        // The residual is a mean over the angle around the fibre, not over the offset.
        sum +=
            walk.value + residual * walk.residual * inversesqrt(max(1.0 - square(offset), 2.0e-3));
    }
    return sum / float(count);
}

vec3 sample_huang(HuangFiber fiber, vec3 u, out vec3 weight) {
    uint state = seed_from(u);
    HuangWalk walk =
        walk_through(fiber, fiber.is_near ? fiber.offset : 2.0 * u.x - 1.0, vec3(0), u.y, state);
    vec2 along = vec2(next_random(state), next_random(state));
    float sine =
        sample_longitudinal_scattering(inclination(fiber.wo), residual_variance(fiber), along);
    walk.exits[3] = inclined(sine, TAU * next_random(state));
    vec4 probabilities = vec3(1) * walk.shares;
    float total = dot(probabilities, vec4(1)), pick = u.z * total;
    int p = 0;
    while (p < 3 && pick >= probabilities[p]) pick -= probabilities[p++];
    weight = probabilities[p] > 1.0e-20 ? walk.shares[p] * (total / probabilities[p]) : vec3(0);
    return fiber.to_world * walk.exits[p];
}

// Of a smooth, round fibre, at the offset of the hit.
vec3 huang_albedo(Closure closure) {
    HuangFiber fiber = huang_fiber(closure);
    float cosine = length(fiber.wo.xy) * safe_sqrt(1.0 - square(fiber.offset));
    float eta = fiber.glass.eta;
    float reflected = fiber_reflectance(cosine, eta);
    float chord = 2.0 * refracted_cosine(cosine, eta) / max(1.0 - square(fiber.wo.z / eta), 1.0e-6);
    vec3 crossing = exp(-fiber.absorption * chord);
    return reflected + square(1.0 - reflected) * crossing / max(1.0 - reflected * crossing, 1.0e-6);
}

// The hair of Chiang et al. 2016. Light is reflected, or crosses the fibre once, twice or more
// often. Those four ways are the components of the vectors here.

#include "closures/lobes/fiber.glsl"

struct ChiangFiber {
    mat3 to_world;
    vec2 view;
    vec4 tilts;      // of each way's cone, by the scales of the cuticle
    vec4 variances;  // about that cone
    vec3 azimuths;   // at which a smooth fibre would send the first three
    float width;     // of the logistic spread about those
    mat4x3 shares;   // of the light
    vec4 chances;
};

// The paper's fits, which make roughness even to the eye.
float chiang_variance(float roughness) {
    roughness = clamp(roughness, 0.001, 1.0);
    float variance = square(roughness * (0.726 + 0.812 * roughness) + 3.7 * square(square(fifth_power(roughness))));
    return max(variance, surface_blur);
}

float chiang_width(float roughness) {
    roughness = clamp(roughness, 0.001, 1.0);
    float steep = 5.372 * square(roughness * square(fifth_power(roughness)));
    return max(sqrt(PI / 8.0) * (roughness * (0.265 + 1.194 * roughness) + steep), surface_blur);
}

ChiangFiber chiang_fiber(Closure closure) {
    ChiangFiber fiber;
    fiber.to_world = fiber_frame();
    fiber.view = inclination(surface.view * fiber.to_world);
    fiber.tilts = chiang_tilt(closure) * vec4(2, -1, -4, 0);
    float roughness = clamp(chiang_roughness(closure), 0.001, 1.0);
    fiber.variances = vec4(chiang_variance(roughness * (1.0 - saturate(chiang_coat(closure)))),
                           chiang_variance(roughness) * vec3(0.25, 4, 4));
    fiber.width = chiang_width(chiang_radial_roughness(closure));

    // The sines of the angles at which the ray meets the cross-section, and goes on within it.
    float eta = max(chiang_ior(closure), 1.0e-3);
    vec3 normal = is_hair(surface.instance) ? surface.normal : surface.geometric_normal;
    float outside = clamp(dot(normal, fiber.to_world[1]), -1.0, 1.0);
    float leaning = max(safe_sqrt(1.0 - square(fiber.view.y / eta)), 1.0e-6);
    float inside = clamp(outside * fiber.view.x / (eta * leaning), -1.0, 1.0);
    fiber.azimuths = 2.0 * asin(outside) + vec3(0, 1, 2) * (PI - 2.0 * asin(inside));

    float reflected = fiber_reflectance(fiber.view.x * safe_sqrt(1.0 - square(outside)), eta);
    vec3 crossing = exp(-max(chiang_absorption(closure), 0.0) * (2.0 * safe_sqrt(1.0 - square(inside)) / leaning));
    vec3 through = square(1.0 - reflected) * crossing, echo = reflected * crossing;
    fiber.shares = mat4x3(vec3(reflected), through, through * echo, through * echo * echo / max(1.0 - echo, 1.0e-6));
    fiber.chances = max(frame.luminance * fiber.shares, 0.0);
    fiber.chances /= max(dot(fiber.chances, vec4(1)), 1.0e-20);
    return fiber;
}

vec2 tilted(vec2 view, float angle) {
    return vec2(abs(view.x * cos(angle) - view.y * sin(angle)), view.y * cos(angle) + view.x * sin(angle));
}

// The share of a logistic distribution that lies beyond half a turn, on one side.
float logistic_tail(float width) {
    float decay = exp(-PI / width);
    return decay / (1.0 + decay);
}

LobeValue evaluate_chiang(ChiangFiber fiber, vec3 direction) {
    vec3 light = direction * fiber.to_world;
    vec3 apart = (light.xy == vec2(0) ? 0.0 : atan(light.y, light.x)) - fiber.azimuths;
    vec3 decay = exp(-abs(apart - TAU * round(apart / TAU)) / fiber.width);
    vec3 around = decay / ((1.0 + decay) * (1.0 + decay) * fiber.width * (1.0 - 2.0 * logistic_tail(fiber.width)));
    vec4 densities = vec4(around, 1.0 / TAU);
    [[unroll]] for (int way = 0; way < 4; way++) {
        densities[way] *= spread_along(tilted(fiber.view, fiber.tilts[way]), inclination(light), fiber.variances[way]);
    }
    return LobeValue(fiber.shares * densities, dot(fiber.chances, densities));
}

vec3 sample_chiang(ChiangFiber fiber, vec3 u, out bool has_entered) {
    int way = 0;
    while (way < 3 && u.z >= fiber.chances[way]) u.z -= fiber.chances[way++];
    has_entered = way > 0;
    vec2 along = vec2(safe_divide(u.z, fiber.chances[way]), u.y);
    float sine = sample_spread_along(tilted(fiber.view, fiber.tilts[way]), fiber.variances[way], along);
    float tail = logistic_tail(fiber.width), below = clamp(mix(tail, 1.0 - tail, u.x), 1.0e-7, ALMOST_ONE);
    float azimuth = way == 3 ? TAU * u.x : fiber.azimuths[min(way, 2)] + fiber.width * log(below / (1.0 - below));
    return fiber.to_world * inclined(sine, azimuth);
}

// Of a mass of such hair, by the paper's fit. Cycles puts the variance into it.
vec3 chiang_albedo(Closure closure) {
    ChiangFiber fiber = chiang_fiber(closure);
    float x = min(0.25 * fiber.variances.w, 1.0);
    float depth = 5.969 + x * (-0.215 + x * (2.532 + x * (-10.73 + x * (5.574 + x * 0.245))));
    return exp(-sqrt(max(chiang_absorption(closure), 0.0)) * depth) + fiber.shares[0];
}

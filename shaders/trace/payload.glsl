// What travels with a ray. Each route declares `payload`. SHADOW_RAYS says which stage this is.

#include "common/sampler.glsl"

struct Payload {
    // The nearest hit. For a shadow ray, the nearest whose material has to run.
    float distance;
    uint instance;
    uint primitive;
    vec2 barycentrics;
    uint layers;  // cutouts passed. A shadow ray counts down how many it may pass
#if SHADOW_RAYS
    float transmittance;
    float shaded_until;  // materials nearer than this have already run
#else
    Sampler sequence;
    vec4 farthest_layers;  // which may turn out to lie behind the hit
#endif
};

#if SHADOW_RAYS
#define COMMIT(t, hit_instance, hit_primitive, uv) payload.transmittance = 0.0
#else
#define COMMIT(t, hit_instance, hit_primitive, uv)                                         \
    (payload.distance = t, payload.instance = hit_instance, payload.primitive = hit_primitive, \
     payload.barycentrics = uv)
#endif

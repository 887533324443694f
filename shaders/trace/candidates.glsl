// Decides whether a triangle of an instance that is not opaque stops the ray. Needs `payload`.

#include "lights/linking.glsl"
#include "trace/alpha.glsl"

bool stops_ray(float t, uint instance, uint primitive, vec2 barycentrics) {
#ifdef NODE_RAYS
    return instance == payload.only_instance;
#else
#if COUNT_ALPHA_TESTS
    atomicAdd(frame.alpha_tests.at[instance], 1u);
#endif
#if SHADOW_LINKS
    if (!blocks(instance, payload.blockers)) return false;
#endif
    uint material = triangle_material(instance, primitive);
#if !HAS_ALPHA
    return true;
#elif SHADOW_RAYS
    uint flags = frame.materials.at[material].flags;
    if (has(flags, MATERIAL_FLAG_SHADED_SHADOW)) {
        if (t > payload.shaded_until && t < payload.distance) {
            payload.distance = t;
            payload.instance = instance;
            payload.primitive = primitive;
            payload.barycentrics = barycentrics;
        }
        return false;
    }
    if (!has(flags, MATERIAL_FLAG_CUTOUT_SHADOW) || payload.layers == 0u) return true;
    payload.layers--;
    payload.transmittance *= 1.0 - cutout_alpha(material, instance, primitive, barycentrics);
    return payload.transmittance <= 0.0;
#else
    float alpha = cutout_alpha(material, instance, primitive, barycentrics);
    if (alpha >= payload.solid_alpha || is_solid(alpha, payload.sequence, instance, primitive)) return true;
    payload.layers++;
    vec4 known = payload.farthest_layers;  // in falling order
    payload.farthest_layers = max(known, min(vec4(HUGE, known.xyz), t));
    return false;
#endif
#endif
}

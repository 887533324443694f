// The Hair BSDF, and the two models of the Principled Hair BSDF.

#include "closures/lobes/hair.glsl"
#include "closures/normals.glsl"

void add_fiber(Closure closure, uint flags, vec3 weight, vec3 normal) {
    Lobe lobe = new_lobe(flags, weight, normal);
    lobe.record = closure.record;
    add_lobe(lobe, 1.0);
}

void add_hair_bsdf(Closure closure, float weight) {
    uint flags = hair_bsdf_transmits(closure) != 0.0 ? VISIBILITY_TRANSMISSION | LOBE_REFRACTS
                                                     : VISIBILITY_GLOSSY;
    add_fiber(closure, LOBE_HAIR_BSDF | flags, weight * hair_bsdf_color(closure),
              ensure_valid_reflection(surface.normal));
}

// For both models, Cycles' Normal pass shows a vector across the fibre and the view.
void add_chiang(Closure closure, float weight) {
    add_fiber(closure, LOBE_CHIANG | VISIBILITY_GLOSSY | LOBE_REFRACTS, vec3(weight),
              fiber_frame()[1]);
}

void add_huang(Closure closure, float weight) {
    HuangFiber fiber = huang_fiber(closure);
    if (fiber.gains == vec3(0)) return;
    if (fiber.aspect != 1.0 && abs(fiber.offset) >= 1.0) {
        bsdf.transparency += weight;  // beside a flat fibre, within the round one that was traced
        return;
    }
    bool has_own_axis = fiber.aspect != 1.0 && is_hair(surface.instance);
    vec3 side = has_own_axis ? fiber.to_world[0] : fiber_frame()[1];
    add_fiber(closure, LOBE_HUANG | VISIBILITY_GLOSSY | LOBE_REFRACTS, vec3(weight), side);
    bsdf.huang_importance += weight;
}

// The BSSRDF, as a lobe. `f0` is its radius, `tint` its albedo, `alpha` the alpha of the surface
// and the anisotropy of the medium, and its flags hold its `WalkMethod`.

#include "closures/lobes/diffuse.glsl"
#include "closures/normals.glsl"

// As in Cycles, channels without a radius are diffuse, as is Burley's after a diffuse bounce.
void add_bssrdf(vec3 weight, vec3 normal, vec3 albedo, vec3 radius, uint method, float alpha,
                float anisotropy, float ior) {
    bool is_blurred =
        has(surface.path_flags, VISIBILITY_DIFFUSE) || depth_of(surface.depths, DEPTH_DIFFUSE) > 0u;
    if (method == WALK_METHOD_BURLEY && is_blurred) radius = vec3(0);
    vec3 enters = step(1.0e-8, radius);
    normal = ensure_valid_reflection(normal);
    add_lobe(diffuse_lobe(weight * (1.0 - enters), normal, 0.0, albedo), 1.0);

    Lobe lobe =
        new_lobe(VISIBILITY_DIFFUSE | LOBE_SUBSURFACE | LOBE_SINGULAR, weight * enters, normal);
    lobe.flags |= method * LOBE_METHOD;
    lobe.f0 = radius * enters;
    lobe.tint = albedo;
    lobe.alpha =
        vec2(alpha, clamp(anisotropy, -0.99, method == WALK_METHOD_RANDOM_WALK ? 0.99 : 0.9));
    lobe.eta = clamp(ior, 1.01, 3.8);
    add_lobe(lobe, 1.0);
}

void add_subsurface(Closure closure, float weight) {
    vec3 color = max(subsurface_color(closure), 0.0);
    add_bssrdf(weight * color, shading_normal(subsurface_normal(closure)), color,
               subsurface_radius(closure), uint(subsurface_method(closure)),
               saturate(subsurface_roughness(closure)), subsurface_anisotropy(closure),
               subsurface_ior(closure));
}

#include "closures/lobes.glsl"

void add_diffuse(Closure closure, float weight) {
    vec3 color = max(weight * diffuse_color(closure), 0.0);
    vec3 normal = normalize_or(diffuse_normal(closure), surface.normal);
    if (average(color) > 1e-5) lobes[lobe_count++] = Lobe(color, normal, average(color));
}

#include "closures/lobes.glsl"

void add_transparent(Closure closure, float weight) {
    surface_transparency += weight * transparent_color(closure);
}

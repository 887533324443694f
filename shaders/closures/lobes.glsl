// The surface being shaded, and the lobes that its closures add to it.

#include "generated/features.glsl"
#include "common/warps.glsl"
#include "closures/records.glsl"
#include "scene/shading_point.glsl"

struct Lobe {
    vec3 weight;
    vec3 normal;
    float importance;
};

ShadingPoint surface;
Lobe lobes[MOST_LOBES];
uint lobe_count;
vec3 surface_transparency;
float surface_holdout;

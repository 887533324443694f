#include "scene/shading_point.glsl"

vec3 uv_map(ShadingPoint point, uint id) {
    if (point.instance == NONE) return vec3(0);
    return vec3(interpolate_uv(id, point.instance, point.primitive, point.barycentrics), 0.0);
}

vec3 generated_coordinates(ShadingPoint point, uint id) {
    if (point.instance == NONE) return point.position;
    Attribute found = find_attribute(point.instance, id);
    return interpolate(found, point.instance, point.primitive, point.barycentrics).xyz;
}

// Runs around the object's Z axis.
vec3 radial_tangent(ShadingPoint point, vec3 generated) {
    if (point.instance == NONE) return vec3(0);
    vec3 around = vec3(0.5 - generated.y, generated.x - 0.5, 0.0);
    around = transform_normal(frame.instances.at[point.instance].to_object, around);
    return cross(point.normal, safe_normalize(cross(around, point.normal)));
}

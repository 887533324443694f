#include "nodes/mesh_attributes.glsl"

// `tangent` holds the sign of the bitangent in its alpha.
vec3 tangent_normal_map(ShadingPoint point, vec3 mapped, float strength, AttributeValue tangent) {
    if (!tangent.is_found) return point.normal;
    vec3 up = mesh_normal(point);
    mat3 basis = mat3(tangent.color, tangent.alpha * cross(up, tangent.color), up);
    vec3 local = basis * vec3(mapped.xy * strength, mix(1.0, mapped.z, saturate(strength)));
    vec3 outward = transform_normal(world_to_object(point), local);
    return normalize_or(to_viewer_side(point, outward), point.normal);
}

vec3 world_normal_map(ShadingPoint point, vec3 mapped, float strength) {
    vec3 target = to_viewer_side(point, safe_normalize(mapped));
    return normalize_or(mix(point.normal, target, max(strength, 0.0)), point.normal);
}

vec3 object_normal_map(ShadingPoint point, vec3 mapped, float strength) {
    return world_normal_map(point, transform_normal(world_to_object(point), mapped), strength);
}

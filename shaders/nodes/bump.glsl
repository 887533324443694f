#include "nodes/mesh_attributes.glsl"

// The point a fraction of a footprint further along one of its axes. Its normals stay.
ShadingPoint step_aside(ShadingPoint point, int axis, float fraction) {
    vec3 offset = fraction * point.footprint * footprint_axes(point.geometric_normal)[axis];
    vec3 up = point.geometric_normal;
    vec2 areas = vec2(dot(cross(offset, point.edge2), up), dot(cross(point.edge1, offset), up));
    point.barycentrics += areas * safe_divide(1.0, dot(cross(point.edge1, point.edge2), up));
    point.position += offset;
    return point;
}

// Mikkelsen's surface gradient (2010), from the heights at the point and a step along each axis.
vec3 bump_normal(ShadingPoint point, vec3 normal, vec3 heights, float fraction, float depth,
                 float strength) {
    mat2x3 axes = footprint_axes(point.geometric_normal);
    mat2x3 duals = mat2x3(cross(axes[1], normal), cross(normal, axes[0]));
    float area = dot(axes[0], duals[0]);
    vec3 gradient = duals * (heights.yz - heights.x) * (area < 0.0 ? -depth : depth);
    vec3 tilted = safe_normalize(fraction * point.footprint * abs(area) * normal - gradient);
    if (tilted == vec3(0) || point.footprint == 0.0) return normal;
    return normalize_or(mix(normal, tilted, max(strength, 0.0)), normal);
}

ShadingPoint with_normal(ShadingPoint point, vec3 normal) {
    point.normal = normal;
    return point;
}

vec3 object_displacement(ShadingPoint point, vec3 offset) {
    return transform_direction(object_to_world(point), offset);
}

// Green is along the normal, as in the maps that sculpting programs bake.
vec3 tangent_displacement(ShadingPoint point, vec3 offset, AttributeValue tangent) {
    vec3 up = normal_to_object(point, point.normal);
    if (!tangent.is_found) tangent.color = safe_normalize(point.edge1);
    vec3 across = tangent.alpha * safe_normalize(cross(up, tangent.color));
    return object_displacement(point, mat3(tangent.color, up, across) * offset);
}

// Rotations, for the Mapping and Vector Rotate nodes.

#include "common/math.glsl"

// About X, then Y, then Z.
mat3 euler_matrix(vec3 angles) {
    vec3 c = cos(angles), s = sin(angles);
    return mat3(c.z, s.z, 0, -s.z, c.z, 0, 0, 0, 1) * mat3(c.y, 0, -s.y, 0, 1, 0, s.y, 0, c.y) *
           mat3(1, 0, 0, 0, c.x, s.x, 0, -s.x, c.x);
}

vec3 rotated(vec3 v, mat3 rotation) { return rotation * v; }
vec3 unrotated(vec3 v, mat3 rotation) { return v * rotation; }

vec3 rotated_around(vec3 v, vec3 axis, float angle) {
    if (axis == vec3(0)) return v;
    axis = safe_normalize(axis);
    vec3 along = dot(v, axis) * axis;
    return along + cos(angle) * (v - along) + sin(angle) * cross(axis, v);
}

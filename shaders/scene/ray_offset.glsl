// Where a ray must start so as not to meet the surface that it leaves.

#include "scene/meshes.glsl"

mat3 absolute(mat3 m) { return mat3(abs(m[0]), abs(m[1]), abs(m[2])); }
vec3 translation(mat3x4 transform) { return vec3(transform[0].w, transform[1].w, transform[2].w); }

// A bound on how far rounding can put `position` from its triangle, along `normal`, at any scale
// and any distance from the origin (after van Antwerpen 2023).
float clearance(uint instance, uint primitive, vec3 position, vec3 normal) {
    if (is_strand(instance)) return 0.0;  // which the rays that leave it ignore
    // A pose's matrix and its inverse are each rounded a few times more.
    float rounding = HAS_MOTION != 0 && track_of(instance).y != 0u ? 2.0e-6 : 3.0e-7;
    mat3x4 to_world = instance_to_world(instance);
    mat3x4 to_object = world_to_instance(instance);
    mat3 corners = triangle_corners(frame.instances.at[instance].mesh, primitive);
    float extent = largest(abs(corners[1] - corners[0]) + abs(corners[2] - corners[0]));
    vec3 in_object = abs(corners[0]) + 2.0 * extent + abs(position) * absolute(mat3(to_object)) +
                     abs(translation(to_object));
    vec3 in_world = abs(corners[0]) * absolute(mat3(to_world)) + abs(position);
    return rounding * (dot(in_object, abs(mat3(to_world) * normal)) + dot(in_world, abs(normal)));
}

// From a point of a flat triangle to the curved surface that its normals suggest, on one side.
vec3 rise_to_smooth_surface(uint instance, uint primitive, vec2 barycentrics, vec3 side) {
    mat3 corners = triangle_corners(frame.instances.at[instance].mesh, primitive);
    mat3 normals = corner_normals(instance, primitive);
    vec3 weights = corner_weights(barycentrics);
    vec3 up = transform_direction(instance_to_world(instance), normals * weights);
    float facing = dot(up, side) > 0.0 ? 1.0 : -1.0;
    vec3 here = corners * weights;
    mat3 around = mat3(corners[0] - here, corners[1] - here, corners[2] - here);
    float bulge = 0.0, roof = HUGE;
    [[unroll]] for (int i = 0; i < 3; i++) {
        int j = (i + 1) % 3;
        bulge += weights[i] * weights[j] * dot(normals[i] - normals[j], corners[i] - corners[j]);
        roof = min(roof, max(largest(facing * normals[i] * around), 0.0));
    }
    return facing * up * max(roof, 0.5 * facing * bulge);
}

// How much of that rise a shadow ray takes: all of it at the terminator, where a coarse mesh
// would shadow itself in facets. This is Cycles' Geometry Offset.
float terminator_share(float cutoff, float cos_smooth, float cos_flat) {
    float overlap = cos_smooth < cutoff ? 2.0 * cutoff - cos_smooth : cutoff;
    return cutoff > 0.0 ? saturate((overlap - cos_flat) / cutoff) : 0.0;
}

// Where a ray must start so as not to hit the surface that it leaves.

#include "scene/meshes.glsl"

mat3 absolute(mat3 m) { return mat3(abs(m[0]), abs(m[1]), abs(m[2])); }
vec3 translation(mat3x4 transform) { return vec3(transform[0].w, transform[1].w, transform[2].w); }

// An interpolated matrix and its inverse are each rounded a few times more.
float relative_error(uint instance) {
    return HAS_MOTION && track_of(instance).y != 0u ? 2.0e-6 : 3.0e-7;
}

// A bound on how far rounding can put `position` from its triangle, along `normal`, at any scale
// and any distance from the origin (after van Antwerpen 2023).
float ray_offset(uint instance, uint primitive, vec3 position, vec3 normal) {
    if (is_strand(instance)) return 0.0;  // which the rays that leave it ignore
    float rounding = relative_error(instance);
    mat3x4 to_world = instance_to_world(instance);
    mat3x4 to_object = world_to_instance(instance);
    mat3 corners = triangle_corners(frame.instances.at[instance].mesh, primitive);
    float extent = max_component(abs(corners[1] - corners[0]) + abs(corners[2] - corners[0]));
    vec3 in_object = abs(corners[0]) + 2.0 * extent + abs(position) * absolute(mat3(to_object)) +
                     abs(translation(to_object));
    vec3 in_world = abs(corners[0]) * absolute(mat3(to_world)) + abs(position);
    return rounding * (dot(in_object, abs(mat3(to_world) * normal)) + dot(in_world, abs(normal)));
}

// On a very large or distant triangle, that offset would lift rays over small things. Those rays
// start on the surface instead, and traversal rejects their self-intersections.
bool is_offset_visible(float offset, float footprint, float ray_length) {
    return HAS_SELF_SKIPPING &&
           offset > min(0.1 * footprint, ray_length > 0.0 ? 1.0e-3 * ray_length : HUGE);
}

// Whether a hit is on the triangle that the ray starts on, `self`, or on one that continues that
// surface. A driver's distance is not used, since its error grows with the triangle's size.
bool is_self_intersection(uvec2 self, uint instance, uint primitive, vec3 origin, vec3 direction) {
    if (is_strand(instance)) return false;
    if (self == uvec2(instance, primitive)) return true;
    mat3x4 to_object = world_to_instance(instance);
    mat3 corners = triangle_corners(frame.instances.at[instance].mesh, primitive);
    vec3 edge1 = corners[1] - corners[0], edge2 = corners[2] - corners[0];
    vec3 normal = cross(edge1, edge2), local = transform_point(to_object, origin);
    if (dot(transform_normal(to_object, normal), direction) < 0.0) normal = -normal;

    // The error of the distance to the plane, bounded for each axis (Shewchuk 1997).
    vec3 in_world = abs(origin) + abs(local) * absolute(mat3(instance_to_world(instance)));
    vec3 in_object = abs(corners[0]) + abs(edge1) + abs(edge2) +
                     in_world * absolute(mat3(to_object)) + abs(translation(to_object));
    vec3 products = abs(edge1.yzx * edge2.zxy) + abs(edge1.zxy * edge2.yzx);
    if (dot(normal, corners[0] - local) > relative_error(instance) * dot(products, in_object)) {
        return false;
    }

    // A wall beside the origin is a real hit, however close it is.
    corners = triangle_corners(frame.instances.at[self.x].mesh, self.y);
    vec3 leaving = transform_normal(world_to_instance(self.x),
                                    cross(corners[1] - corners[0], corners[2] - corners[0]));
    if (dot(leaving, direction) < 0.0) leaving = -leaving;
    return dot(safe_normalize(leaving), safe_normalize(transform_normal(to_object, normal))) > 0.5;
}

// From a point of a flat triangle to the curved surface that its normals suggest, on one side.
vec3 rise_to_smooth_surface(uint instance, uint primitive, vec2 barycentrics, vec3 side) {
    mat3 corners = triangle_corners(frame.instances.at[instance].mesh, primitive);
    mat3 normals = corner_normals(instance, primitive);
    vec3 weights = corner_weights(barycentrics);
    vec3 up = transform_direction(instance_to_world(instance), normals * weights);
    if (OBJECT_OF(instance).has_world_normals != 0u) {  // then Cycles measures in world space
        corners = world_corners(instance, primitive);
        [[unroll]] for (int i = 0; i < 3; i++) {
            normals[i] = safe_normalize(transform_normal(world_to_instance(instance), normals[i]));
        }
        up = normals * weights;
    }
    float facing = dot(up, side) > 0.0 ? 1.0 : -1.0;
    vec3 here = corners * weights;
    mat3 around = mat3(corners[0] - here, corners[1] - here, corners[2] - here);
    float bulge = 0.0, roof = HUGE;
    [[unroll]] for (int i = 0; i < 3; i++) {
        int j = (i + 1) % 3;
        bulge += weights[i] * weights[j] * dot(normals[i] - normals[j], corners[i] - corners[j]);
        roof = min(roof, max(max_component(facing * normals[i] * around), 0.0));
    }
    return facing * up * max(roof, 0.5 * facing * bulge);
}

// How much of that rise a shadow ray takes: all of it at the terminator, where a coarse mesh
// would shadow itself in facets. This is Cycles' Geometry Offset.
float terminator_share(float cutoff, float cos_smooth, float cos_flat) {
    float overlap = cos_smooth < cutoff ? 2.0 * cutoff - cos_smooth : cutoff;
    return cutoff > 0.0 ? saturate((overlap - cos_flat) / cutoff) : 0.0;
}

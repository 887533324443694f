// Rays against boxes and triangles.

#include "common/math.glsl"

vec3 reciprocal_direction(vec3 direction) {
    return 1.0 / mix(direction, vec3(1.0e-20), lessThan(abs(direction), vec3(1.0e-20)));
}

// Where the ray enters the box, or HUGE. Errs towards a hit.
float enter_box(vec3 low, vec3 high, vec3 origin, vec3 reciprocal, float near, float far) {
    vec3 a = (low - origin) * reciprocal, b = (high - origin) * reciprocal;
    float enter = max(max_component(min(a, b)), near), leave = min(min_component(max(a, b)), far);
    return enter <= leave * (1.0 + 1.0e-6) ? enter : HUGE;
}

// Metal makes a call of each `precise` operation, which is many times slower.
#if IS_METAL
#define IN_ORDER
#else
#define IN_ORDER precise
#endif

// Which side of an edge the ray passes. Reversing the edge negates it exactly, so no ray slips
// between two triangles. The explicit `fma` leaves a compiler no choice of what to fuse.
float side_of_edge(vec3 from, vec3 to, vec3 direction) {
    IN_ORDER vec3 along = to - from, middle = to + from;
    IN_ORDER vec3 moment = fma(along.yzx, middle.zxy, -along.zxy * middle.yzx);
    IN_ORDER float side =
        fma(moment.x, direction.x, fma(moment.y, direction.y, moment.z * direction.z));
    return side;
}

// Whether a ray passes within a triangle's three edges.
bool is_inside(vec3 sides) { return !(min_component(sides) < 0.0 && max_component(sides) > 0.0); }

// For a ray that is inside. Returns the distance, or -1. `weights` are those of the corners.
float hit_triangle(mat3 corners, vec3 sides, vec3 origin, vec3 direction, out vec3 weights) {
    float sum = sides.x + sides.y + sides.z;
    vec3 normal = cross(corners[1] - corners[0], corners[2] - corners[0]);
    float slope = dot(normal, direction);
    weights = sides / sum;
    if (sum == 0.0 || slope == 0.0) return -1.0;
    // A sliver's normal is mostly rounding, and could put the hit anywhere.
    mat3 seen = corners - mat3(origin, origin, origin);
    vec3 depths = direction * seen / dot(direction, direction);
    return clamp(dot(normal, seen[0]) / slope, min_component(depths), max_component(depths));
}

// Returns the distance, or -1.
float intersect_triangle(mat3 corners, vec3 origin, vec3 direction, out vec2 barycentrics) {
    IN_ORDER vec3 a = corners[0] - origin, b = corners[1] - origin, c = corners[2] - origin;
    vec3 sides = vec3(side_of_edge(b, c, direction), side_of_edge(c, a, direction),
                      side_of_edge(a, b, direction));
    vec3 weights = vec3(0);
    float t = is_inside(sides) ? hit_triangle(corners, sides, origin, direction, weights) : -1.0;
    barycentrics = weights.yz;
    return t;
}

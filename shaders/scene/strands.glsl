// Reading hair and points. Both are made of spheres: a centre, and a radius in `w`.
// STRAND_SHAPES has a bit for each shape that the scene uses.

#include "common/frame.glsl"
#include "common/math.glsl"
#include "scene/shutter.glsl"

bool has_shape(uint mesh, uint shapes) {
    return has(STRAND_SHAPES, shapes) && has(frame.meshes.at[mesh].shape, shapes);
}

bool is_shaped(uint instance, uint shapes) {
    return has(STRAND_SHAPES, shapes) && has_shape(frame.instances.at[instance].mesh, shapes);
}

bool is_hair(uint instance) {
    return STRAND_SHAPES != 0 && instance != NONE && is_shaped(instance, SHAPE_HAIR);
}
bool is_point(uint instance) {
    return STRAND_SHAPES != 0 && instance != NONE && is_shaped(instance, SHAPE_SPHERE);
}
bool is_strand(uint instance) {
    return STRAND_SHAPES != 0 && instance != NONE && is_shaped(instance, SHAPE_ANY);
}

vec4 keyed_sphere(uint mesh, uint vertex, float time) {
    uint keys = frame.meshes.at[mesh].key_count;
    Moment moment = moment_among(keys, time);
    Vec4Array keyed = Vec4Array(frame.meshes.at[mesh].keyed_positions);
    uint at = vertex * keys + moment.key;
    return mix(keyed.at[at], keyed.at[at + 1u], moment.share);
}

// In object space.
vec4 vertex_sphere(uint mesh, uint vertex) {
    if (HAS_MOTION && frame.meshes.at[mesh].key_count != 0u) {
        return keyed_sphere(mesh, vertex, shutter_time);
    }
    return Vec4Array(frame.meshes.at[mesh].positions).at[vertex];
}

// Its first vertex with its flags, and its strand. A point is a strand of its own.
uvec2 segment_of(uint mesh, uint primitive) {
    if (has_shape(mesh, SHAPE_SPHERE)) return uvec2(primitive);
    return Uvec2Array(frame.meshes.at[mesh].triangles)
        .at[primitive >> frame.meshes.at[mesh].piece_bits];
}

uint strand_of(uint instance, uint primitive) {
    return segment_of(frame.instances.at[instance].mesh, primitive).y;
}
uint first_vertex(uint word) { return word & (SEGMENT_FLAG_STARTS_STRAND - 1u); }

// The two ends of a primitive's segment.
uvec2 segment_vertices(uint mesh, uint primitive) {
    return first_vertex(segment_of(mesh, primitive).x) + uvec2(0, !has_shape(mesh, SHAPE_SPHERE));
}

// The segment runs between the two in the middle. A strand's ends count twice.
uvec4 control_vertices(uint word) {
    uint first = first_vertex(word);
    return uvec4(first - uint(!has(word, SEGMENT_FLAG_STARTS_STRAND)), first, first + 1u,
                 first + 1u + uint(!has(word, SEGMENT_FLAG_ENDS_STRAND)));
}

mat4 control_spheres(uint mesh, uint word) {
    uvec4 at = control_vertices(word);
    return mat4(vertex_sphere(mesh, at.x), vertex_sphere(mesh, at.y), vertex_sphere(mesh, at.z),
                vertex_sphere(mesh, at.w));
}

// A Catmull-Rom spline's coefficients of 1, u, u² and u³.
mat4 spline_through(mat4 controls) {
    vec4 chord = controls[2] - controls[1];
    vec4 start = 0.5 * (controls[2] - controls[0]), end = 0.5 * (controls[3] - controls[1]);
    return mat4(controls[1], start, 3.0 * chord - 2.0 * start - end, start + end - 2.0 * chord);
}

vec4 spline_at(mat4 spline, float u) {
    return spline[0] + u * (spline[1] + u * (spline[2] + u * spline[3]));
}
vec4 spline_slope(mat4 spline, float u) {
    return spline[1] + u * (2.0 * spline[2] + 3.0 * u * spline[3]);
}

// The sphere that a hit lies on, and the direction of its strand.
struct Axis {
    vec4 sphere;
    vec3 tangent;
};

Axis axis_at(uint mesh, uint primitive, float u) {
    if (has_shape(mesh, SHAPE_SPHERE)) return Axis(vertex_sphere(mesh, primitive), vec3(0));
    mat4 controls = control_spheres(mesh, segment_of(mesh, primitive).x);
    if (has_shape(mesh, SHAPE_CONE)) {
        return Axis(mix(controls[1], controls[2], u), (controls[2] - controls[1]).xyz);
    }
    mat4 spline = spline_through(controls);
    float steps = float(1u << frame.meshes.at[mesh].step_bits);
    float before = min(floor(u * steps), steps - 1.0);
    vec4 sphere = mix(spline_at(spline, before / steps), spline_at(spline, (before + 1.0) / steps),
                      u * steps - before);
    return Axis(sphere, spline_slope(spline, u).xyz);
}

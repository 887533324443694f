// The surface data at a hit. The compiler drops what a kernel does not read.

#include "state/depths.glsl"
#include "scene/meshes.glsl"

struct ShadingPoint {
    uint path_index;
    uint material;
    uint instance;  // NONE in the world and on lamps
    uint primitive;
    vec2 barycentrics;
    vec3 position;  // in the world, the ray's direction
    vec3 normal;    // both normals are turned to the viewer's side
    vec3 geometric_normal;
    vec3 wo;  // back along the ray
    bool is_backfacing;
    vec3 edge1,
        edge2;  // the change of position with each barycentric coordinate, negated on a back face
    float ray_length;
    float footprint;  // about a pixel's width here
    uint path_flags;
    uvec2 depths;
};

// The two directions across a normal along which Cycles measures a footprint.
mat2x3 footprint_axes(vec3 normal) {
    bool is_diagonal = normal.x == normal.y && normal.x == normal.z;
    vec3 first = safe_normalize(cross(vec3(is_diagonal ? -1 : 1, 1, 1), normal));
    return mat2x3(first, cross(normal, first));
}

void place_on_triangle(inout ShadingPoint point) {
    mat3x4 to_world = instance_to_world(point.instance);
    mat3x4 to_object = world_to_instance(point.instance);
    mat3 corners = triangle_corners(frame.instances.at[point.instance].mesh, point.primitive);
    vec3 edge1 = corners[1] - corners[0], edge2 = corners[2] - corners[0];
    // The corner comes last, so that the small terms are not rounded at its size.
    precise vec3 local = corners[0] + (point.barycentrics.x * edge1 + point.barycentrics.y * edge2);
    point.position = transform_point(to_world, local);
    point.edge1 = transform_direction(to_world, edge1);
    point.edge2 = transform_direction(to_world, edge2);

    vec3 outward = normalize_or(transform_normal(to_object, cross(edge1, edge2)), point.wo);
    vec3 normal = outward;
    if (is_smooth(point.instance)) {
        mat3 normals = corner_normals(point.instance, point.primitive);
        vec3 weights = corner_weights(point.barycentrics);
        if (OBJECT_OF(point.instance).has_world_normals != 0u) {
            [[unroll]] for (int i = 0; i < 3; i++) {
                weights[i] =
                    safe_divide(weights[i], length(transform_normal(to_object, normals[i])));
            }
        }
        normal = normalize_or(transform_normal(to_object, normals * weights), outward);
    }
    point.is_backfacing = dot(outward, point.wo) < 0.0;
    point.geometric_normal = point.is_backfacing ? -outward : outward;
    point.normal = point.is_backfacing ? -normal : normal;
    if (point.is_backfacing) point.edge1 = -point.edge1, point.edge2 = -point.edge2;
}

// On a vast triangle, rounded barycentrics would leave the point well to one side of the ray.
void slide_to_ray(inout ShadingPoint point, Ray ray) {
    float extent = max_component(abs(point.edge1) + abs(point.edge2));
    vec3 normal = point.geometric_normal, to_point = point.position - ray.origin;
    vec3 shift = safe_divide(dot(to_point, normal), dot(ray.direction, normal)) * ray.direction;
    shift -= to_point;
    // A larger shift is no rounding: the hit was given, as that of a bake is.
    if (extent > 100.0 * length(to_point) && length(shift) < 1.0e-6 * extent) {
        point.position += shift - dot(shift, normal) * normal;
    }
}

// From the centre of a sphere to where the ray enters it. Unlike the difference between the two
// points, this has a direction even on a hair that is thinner than the distance's rounding.
vec3 towards_entry(vec4 sphere, vec3 origin, vec3 direction) {
    vec3 aside = origin - sphere.xyz;
    aside -= dot(aside, direction) * direction;
    return aside - safe_sqrt(square(sphere.w) - length_squared(aside)) * direction;
}

// The first edge runs along the strand.
void place_on_strand(inout ShadingPoint point, Ray ray) {
    uint mesh = frame.instances.at[point.instance].mesh;
    mat3x4 to_world = instance_to_world(point.instance);
    mat3x4 to_object = world_to_instance(point.instance);
    Axis axis = axis_at(mesh, point.primitive, point.barycentrics.x);
    vec3 direction = normalize(transform_direction(to_object, ray.direction));
    vec3 tangent = safe_normalize(axis.tangent);
    vec3 outward = towards_entry(axis.sphere, transform_point(to_object, ray.origin), direction);
    if (has_shape(mesh, SHAPE_SPHERE)) {
        point.normal = point.geometric_normal =
            normalize_or(transform_direction(to_world, outward), point.wo);
        point.edge1 = footprint_axes(point.normal)[0];
        point.edge2 = footprint_axes(point.normal)[1];
        return;
    }
    bool is_ribbon = has_shape(mesh, SHAPE_RIBBON);
    if (is_ribbon) {  // which is flat, but shaded as if it were round
        vec3 side = safe_normalize(cross(direction, tangent));
        outward = point.barycentrics.y * side +
                  safe_sqrt(1.0 - square(point.barycentrics.y)) * cross(side, tangent);
    } else if (has_shape(mesh, SHAPE_TUBE)) {
        point.is_backfacing = point.barycentrics.y != 0.0, point.barycentrics.y = 0.0;
        if (point.is_backfacing) outward = -reflect(outward, direction);
        outward -= dot(outward, tangent) * tangent;
    }
    point.normal = normalize_or(transform_normal(to_object, outward), point.wo);
    point.geometric_normal = is_ribbon ? point.wo : point.normal;
    point.edge1 = transform_direction(to_world, axis.tangent);
    point.edge2 = cross(point.edge1, point.geometric_normal);
    if (point.is_backfacing) point.edge1 = -point.edge1;
}

// In the world, by the instance's mean scale.
float strand_radius(ShadingPoint point) {
    uint mesh = frame.instances.at[point.instance].mesh;
    uvec2 ends = segment_vertices(mesh, point.primitive);
    float radius =
        mix(vertex_sphere(mesh, ends.x).w, vertex_sphere(mesh, ends.y).w, point.barycentrics.x);
    return radius *
           length(transform_direction(instance_to_world(point.instance), vec3(inversesqrt(3.0))));
}

ShadingPoint shading_point(uint path_index, Ray ray, Hit hit, Path path) {
    enter_time_of(path_index);
    ShadingPoint point;
    point.path_index = path_index;
    point.material = hit.material;
    point.instance = hit.instance;
    point.primitive = hit.primitive;
    point.barycentrics = hit.barycentrics;
    point.wo = point.normal = point.geometric_normal = -ray.direction;
    point.is_backfacing = false;
    point.edge1 = point.edge2 = vec3(0);
    point.ray_length = hit.distance;
    point.path_flags = path.flags;
    point.depths = path.depths;
    bool is_distant = hit.distance >= HUGE;
    point.position = is_distant ? ray.direction : ray.origin + hit.distance * ray.direction;
    point.footprint =
        is_distant ? path.cone_angle : path.cone_width + hit.distance * path.cone_angle;
#if STRAND_SHAPES
    if (is_strand(hit.instance)) place_on_strand(point, ray);
#endif
    if (hit.instance != NONE && !is_strand(hit.instance)) {
        place_on_triangle(point);
        if (HAS_SELF_SKIPPING) slide_to_ray(point, ray);
    }
    return point;
}

ShadingPoint shading_point(uint path_index) {
    return shading_point(path_index, frame.wavefront.rays.at[path_index],
                         frame.wavefront.hits.at[path_index], frame.wavefront.paths.at[path_index]);
}

// Everything about the place where a ray ended. The compiler drops what a kernel does not read.

#include "scene/depths.glsl"
#include "scene/meshes.glsl"

struct ShadingPoint {
    uint slot;
    uint material;
    uint instance;  // NONE in the world and on lamps
    uint primitive;
    vec2 barycentrics;
    vec3 position;  // in the world, the ray's direction
    vec3 normal;    // both normals are turned to the viewer's side
    vec3 geometric_normal;
    vec3 view;  // back along the ray
    bool is_backfacing;
    vec3 edge1, edge2;  // the change of position with each barycentric coordinate
    float ray_length;
    float footprint;  // about a pixel's width here
    uint path_flags;
    uvec2 depths;
};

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

    vec3 outward = normalize_or(transform_normal(to_object, cross(edge1, edge2)), point.view);
    vec3 normal = outward;
    if (is_smooth(point.instance)) {
        normal = corner_normals(point.instance, point.primitive) * corner_weights(point.barycentrics);
        normal = normalize_or(transform_normal(to_object, normal), outward);
    }
    point.is_backfacing = dot(outward, point.view) < 0.0;
    point.geometric_normal = point.is_backfacing ? -outward : outward;
    point.normal = point.is_backfacing ? -normal : normal;
}

ShadingPoint shading_point(uint slot, Ray ray, Hit hit, Path path) {
    enter_time_of(slot);
    ShadingPoint point;
    point.slot = slot;
    point.material = hit.material;
    point.instance = hit.instance;
    point.primitive = hit.primitive;
    point.barycentrics = hit.barycentrics;
    point.view = point.normal = point.geometric_normal = -ray.direction;
    point.is_backfacing = false;
    point.edge1 = point.edge2 = vec3(0);
    point.ray_length = hit.distance;
    point.path_flags = path.flags;
    point.depths = path.depths;
    bool is_distant = hit.distance >= HUGE;
    point.position = is_distant ? ray.direction : ray.origin + hit.distance * ray.direction;
    point.footprint = is_distant ? path.spread : path.width + hit.distance * path.spread;
    if (hit.instance != NONE) place_on_triangle(point);
    return point;
}

ShadingPoint shading_point(uint slot) {
    return shading_point(slot, frame.wavefront.rays.at[slot], frame.wavefront.hits.at[slot],
                         frame.wavefront.paths.at[slot]);
}

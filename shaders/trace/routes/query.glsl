// The route through ray queries.

#extension GL_EXT_ray_query : require

#include "trace/payload.glsl"

layout(local_size_x = GROUP_SIZE) in;

Payload payload;

#define WORK_INDEX gl_GlobalInvocationID.x

#include "trace/boxes.glsl"
#include "trace/candidates.glsl"

// Returns whether the candidate, which is a box, has become the nearest hit.
bool try_box(rayQueryEXT query, Ray ray, out vec2 place) {
    uint instance = rayQueryGetIntersectionInstanceCustomIndexEXT(query, false);
    uint primitive = rayQueryGetIntersectionPrimitiveIndexEXT(query, false);
    bool has_hit =
        rayQueryGetIntersectionTypeEXT(query, true) != gl_RayQueryCommittedIntersectionNoneEXT;
    if (has_hit) ray.far = rayQueryGetIntersectionTEXT(query, true);
    float t = intersect_box(
        instance, primitive, rayQueryGetIntersectionObjectRayOriginEXT(query, false),
        rayQueryGetIntersectionObjectRayDirectionEXT(query, false), ray.near, ray.far, place);
    if (t < 0.0) return false;
    bool is_opaque = rayQueryGetIntersectionCandidateAABBOpaqueEXT(query);
    if (!is_opaque && !stops_ray(ray.origin, ray.direction, t, instance, primitive, place)) {
        return false;
    }
    rayQueryGenerateIntersectionEXT(query, t);
    return true;
}

void trace_structure(uvec2 top, Ray ray, uint mask) {
    vec2 place = vec2(0);
    rayQueryEXT query;
    rayQueryInitializeEXT(query, accelerationStructureEXT(top), RAY_FLAGS, mask, ray.origin,
                          ray.near, ray.direction, ray.far);
    while (rayQueryProceedEXT(query)) {
        if (STRAND_SHAPES != 0 && rayQueryGetIntersectionTypeEXT(query, false) ==
                                      gl_RayQueryCandidateIntersectionAABBEXT) {
            vec2 found;
            if (try_box(query, ray, found)) place = found;
        } else if (stops_ray(ray.origin, ray.direction, rayQueryGetIntersectionTEXT(query, false),
                             rayQueryGetIntersectionInstanceCustomIndexEXT(query, false),
                             rayQueryGetIntersectionPrimitiveIndexEXT(query, false),
                             rayQueryGetIntersectionBarycentricsEXT(query, false))) {
            rayQueryConfirmIntersectionEXT(query);
        }
    }
    uint found = rayQueryGetIntersectionTypeEXT(query, true);
    if (found != gl_RayQueryCommittedIntersectionNoneEXT) {
        if (STRAND_SHAPES == 0 || found == gl_RayQueryCommittedIntersectionTriangleEXT) {
            place = rayQueryGetIntersectionBarycentricsEXT(query, true);
        }
        COMMIT(rayQueryGetIntersectionTEXT(query, true),
               rayQueryGetIntersectionInstanceCustomIndexEXT(query, true),
               rayQueryGetIntersectionPrimitiveIndexEXT(query, true), place);
    }
}

#include "trace/routes/hardware.glsl"

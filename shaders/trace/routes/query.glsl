// The route through ray queries.

#extension GL_EXT_ray_query : require

#include "trace/payload.glsl"

layout(local_size_x = GROUP_SIZE) in;

Payload payload;

#include "trace/walk.glsl"

#define WORK_INDEX gl_GlobalInvocationID.x

void traverse(Ray ray, uint mask) {
    rayQueryEXT query;
    rayQueryInitializeEXT(query, accelerationStructureEXT(frame.tlas), RAY_FLAGS, mask, ray.origin,
                          ray.near, ray.direction, ray.far);
    while (rayQueryProceedEXT(query)) {
        if (stops_ray(rayQueryGetIntersectionTEXT(query, false),
                      rayQueryGetIntersectionInstanceCustomIndexEXT(query, false),
                      rayQueryGetIntersectionPrimitiveIndexEXT(query, false),
                      rayQueryGetIntersectionBarycentricsEXT(query, false))) {
            rayQueryConfirmIntersectionEXT(query);
        }
    }
    if (rayQueryGetIntersectionTypeEXT(query, true) != gl_RayQueryCommittedIntersectionNoneEXT) {
        COMMIT(rayQueryGetIntersectionTEXT(query, true),
               rayQueryGetIntersectionInstanceCustomIndexEXT(query, true),
               rayQueryGetIntersectionPrimitiveIndexEXT(query, true),
               rayQueryGetIntersectionBarycentricsEXT(query, true));
    }
    walk_what_moves(ray, mask);
}

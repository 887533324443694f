#extension GL_EXT_ray_tracing : require

#include "trace/payload.glsl"

layout(location = 0) rayPayloadInEXT Payload payload;
hitAttributeEXT vec2 barycentrics;

void main() { COMMIT(gl_HitTEXT, gl_InstanceCustomIndexEXT, gl_PrimitiveID, barycentrics); }

// Gives the slot of each shadow ray that has ended to the occlusion ray that waits for it.

#include "integrator/shadow_queue.glsl"

layout(local_size_x = GROUP_SIZE) in;

void main() {
    if (gl_GlobalInvocationID.x >= queue_length(QUEUE_ID_SHADOWS)) return;
    uint path = path_of(queued(QUEUE_ID_SHADOWS, gl_GlobalInvocationID.x));
    add(path, FIELD_QUEUED_SHADOWS, -1.0);
    if (read_bool(path, FIELD_QUEUED_SHADOWS) || !read_bool(path, FIELD_HAS_OCCLUSION_RAY)) return;
    write(path, FIELD_HAS_OCCLUSION_RAY, 0.0);
    hold_shadow_slot(path), queue_occlusion_ray(path, WAVE.occlusion_rays.at[path]);
}

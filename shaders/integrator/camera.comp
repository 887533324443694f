// Starts a path for each pixel and sample of the batch.

#include "common/math.glsl"
#include "common/sampler.glsl"
#include "integrator/queues.glsl"

layout(local_size_x = GROUP_SIZE) in;

const uint FILTER_STEPS = 256u;

// Samples are spread like the pixel filter, so that all have the same weight.
float filter_offset(float u) {
    float at = u * float(FILTER_STEPS);
    FloatArray offsets = frame.film.filter_offsets;
    return mix(offsets.at[uint(at)], offsets.at[uint(at) + 1u], fract(at));
}

vec3 on_window(vec2 uv) { return vec3(mix(frame.camera.window.xy, frame.camera.window.zw, uv), -1); }

// In camera space. The footprint grows by the angle to the neighbouring pixels.
Ray perspective_ray(vec2 uv, vec2 pixel_size, inout Path path) {
    vec3 direction = normalize(on_window(uv));
    path.spread = 0.5 * (distance(direction, normalize(on_window(uv + vec2(pixel_size.x, 0)))) +
                         distance(direction, normalize(on_window(uv + vec2(0, pixel_size.y)))));
    vec2 clip = frame.camera.clip / -direction.z;
    path.width = clip.x * path.spread;
    return Ray(clip.x * direction, 0.0, direction, clip.y - clip.x);
}

Ray orthographic_ray(vec2 uv, vec2 pixel_size, inout Path path) {
    vec2 clip = frame.camera.clip;
    path.width = 0.5 * dot(frame.camera.window.zw - frame.camera.window.xy, pixel_size);
    return Ray(vec3(on_window(uv).xy, -clip.x), 0.0, vec3(0, 0, -1), clip.y - clip.x);
}

// A ray of no kind meets nothing but the world.
Ray world_map_ray(vec2 uv, vec2 pixel_size, inout Path path) {
    path.flags = PATH_FLAG_SINGULAR;
    path.spread = TAU * pixel_size.x;
    return Ray(vec3(0), 0.0, panorama_to_direction(uv), HUGE);
}

void main() {
    uint slot = gl_GlobalInvocationID.x;
    uint count = frame.batch.pixel_count * frame.batch.sample_count;
    if (slot >= count) return;
    uint pixel = path_pixel(slot);
    vec4 u = sample_4d(path_sampler(slot), FOR_CAMERA);
    vec2 pixel_size = 1.0 / vec2(frame.film.size);
    vec2 offset = vec2(filter_offset(u.x), filter_offset(u.y));
    vec2 uv = (vec2(pixel & 0xFFFFu, pixel >> 16) + 0.5 + offset) * pixel_size;

    Path path = Path(vec3(1), VISIBILITY_CAMERA | PATH_FLAG_SEES_FILM, uvec2(0), 0.0, 0.0);
    Ray ray;
    switch (frame.camera.projection) {
        case PROJECTION_PERSPECTIVE: ray = perspective_ray(uv, pixel_size, path); break;
        case PROJECTION_ORTHOGRAPHIC: ray = orthographic_ray(uv, pixel_size, path); break;
        default: ray = world_map_ray(uv, pixel_size, path);
    }
    ray.origin = transform_point(frame.camera.to_world, ray.origin);
    ray.direction = normalize(transform_direction(frame.camera.to_world, ray.direction));

    WAVE.rays.at[slot] = ray;
    WAVE.paths.at[slot] = path;
    WAVE.radiance.at[slot] = vec4(0);
    set_pushed(QUEUE_ID_PATHS, slot, slot);
    if (slot == 0u) WAVE.queues.at[QUEUE_ID_PATHS].pushed = count;
}

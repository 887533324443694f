// Starts a frame, with the surface at each pixel's centre and no samples yet.

#include "generated/route.glsl"
#include "camera/rays.glsl"
#include "camera/view.glsl"
#include "denoising/history.glsl"
#include "trace/valid_ray.glsl"

// Returns the nearness, and leaves the instance in the payload.
float trace_center(ivec2 place) {
    vec2 uv = (vec2(place) + vec2(frame.film.region.xy) + 0.5) / vec2(frame.film.size);
    CameraRay local = pinhole_ray(uv, frame.camera.window);
    vec2 clip = frame.camera.clip * distance_scale(local);
    vec3 start = local.origin + clip.x * local.direction;
    Ray ray = Ray(transform_point(frame.camera.to_world, start), 0.0,
                  transform_direction(frame.camera.to_world, local.direction), clip.y - clip.x);
    CLEAR_HIT();
    SET_SELF(uvec2(NONE));
#if HAS_ALPHA
    payload.layers = 0u, payload.farthest_layers = vec4(-1);
    payload.sequence = Sampler(0u, 0u), payload.solid_alpha = 0.5;
#if WANTS_IS_CAUGHT
    payload.stops_at_catchers = 0u;
#endif
#endif
    if (is_traceable(ray)) traverse(ray, VISIBILITY_CAMERA);
    float depth = start.z + min(payload.distance, ray.far) * local.direction.z;
    bool is_endless =
        payload.instance == NONE && frame.camera.projection != PROJECTION_ORTHOGRAPHIC;
    return is_endless ? 0.0 : nearness_of(depth);
}

uint motion_of(uint instance) {
    uint low = 0u, high = HISTORY.moved_count;
    while (low < high) {
        uint middle = (low + high) / 2u, moved = HISTORY.moved_instances.at[middle];
        if (moved == instance) return middle + 1u;
        if (moved < instance) low = middle + 1u;
        else high = middle;
    }
    return 0u;
}

void main() {
    uint pixel = WORK_INDEX;
    if (pixel >= pixel_count()) return;
    float nearness = trace_center(place_of(pixel));
    uint instance = payload.instance;
    PRESENT.at[pixel] = packed_mean(NO_SHADING, nearness, mix_bits(instance));
    HISTORY.motions.at[pixel] = motion_of(instance);
}

// Projects points into the camera's image.

#include "camera/panoramas.glsl"
#include "scene/motion_transforms.glsl"

// The camera must have keys.
DecomposedTransform camera_transform_at(float time) {
    return interpolate_transform(frame.motion.camera_decomposed, uvec2(0, frame.motion.camera_keys),
                                 time);
}

vec4 window_at(float time) {
    float zoom = time < 0.5 ? frame.motion.camera_zoom.x : frame.motion.camera_zoom.y;
    return frame.camera.window * mix(1.0, zoom, abs(2.0 * time - 1.0));
}

// From camera space to the frame's 0..1. As in Cycles, a panorama's shift does not count.
vec2 project(vec3 seen, vec4 window) {
    if (is_panoramic()) return panorama_place(seen);
    if (frame.camera.projection == PROJECTION_ORTHOGRAPHIC) return within(window, seen.xy);
    return seen.z == 0.0 ? vec2(0) : within(window, seen.xy / seen.z);
}

// What the Depth pass holds.
float camera_depth(vec3 position) {
    vec3 seen = transform_point(frame.camera.to_camera, position);
    return is_panoramic() ? length(seen) : seen.z;
}

// See denoising/history.glsl.
float nearness_of(float depth) {
    return frame.camera.projection == PROJECTION_ORTHOGRAPHIC ? -depth : 1.0 / max(depth, 1.0e-9);
}

// The distance for the Mist pass.
float camera_distance(vec3 position) {
    vec3 seen = transform_point(frame.camera.to_camera, position);
    return frame.camera.projection == PROJECTION_ORTHOGRAPHIC ? abs(seen.z) : length(seen);
}

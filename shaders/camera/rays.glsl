// The rays that leave the camera.

#include "camera/aperture.glsl"
#include "camera/view.glsl"

// In camera space.
struct CameraRay {
    vec3 origin;
    vec3 direction;
    bool is_seen;
};

CameraRay pinhole_ray(vec2 uv, vec4 window) {
    vec2 place = mix(window.xy, window.zw, uv);
    CameraRay local = CameraRay(vec3(0), vec3(0, 0, 1), true);
    if (is_panoramic()) local.direction = panorama_direction(place, local.is_seen);
    else if (frame.camera.projection == PROJECTION_ORTHOGRAPHIC) local.origin.xy = place;
    else local.direction = normalize(vec3(place, 1));
    return local;
}

// Distances count along the axis, or all around a panorama.
float distance_scale(CameraRay local) { return is_panoramic() ? 1.0 : 1.0 / local.direction.z; }

CameraRay through_lens(CameraRay local, vec2 u) {
    vec3 shift = vec3(sample_aperture(u), 0);
    if (is_panoramic()) {
        vec3 across =
            normalize_or(vec3(1, 0, 0) - local.direction.x * local.direction, vec3(0, 1, 0));
        shift = shift.x * across + shift.y * cross(local.direction, across);
    }
    vec3 to_focus = local.direction * distance_scale(local) * frame.camera.aperture.focus_distance;
    return CameraRay(local.origin + shift, normalize(to_focus - shift), local.is_seen);
}

CameraRay stereo_ray(CameraRay local) {
    Eye eye = frame.camera.eye;
    if (eye.offset == 0.0) return local;
    float altitude = asin(min(abs(dot(local.direction, eye.up)), 1.0));
    float merged =
        saturate((altitude - eye.pole_merge.x) / max(eye.pole_merge.y - eye.pole_merge.x, 1.0e-6));
    vec3 shift =
        eye.offset * cos(0.5 * PI * merged) * safe_normalize(cross(local.direction, eye.up));
    return CameraRay(local.origin + shift,
                     normalize(local.direction - shift * eye.inverse_convergence), local.is_seen);
}

// The ray cone reaches to the rays of the neighbouring pixels.
void init_ray_cone(CameraRay center, vec2 uv, vec2 pixel_size, vec4 window, inout Path path) {
    for (int axis = 0; axis < 2; axis++) {
        CameraRay next = stereo_ray(pinhole_ray(uv + pixel_size * vec2(1 - axis, axis), window));
        path.cone_width += 0.5 * distance(center.origin, next.origin);
        path.cone_angle += 0.5 * distance(center.direction, next.direction);
    }
}

float radical_inverse(uint index, uint base) {
    float sum = 0.0;
    for (float digit = 1.0; index > 0u; index /= base) {
        digit /= float(base);
        sum += digit * float(index % base);
    }
    return sum;
}

// From a pixel's lower left corner. Cycles takes the next point of Halton's sequence for each of
// its batches. The first has one sample, and the clock sizes the others. Here they are fixed.
vec2 pixel_jitter(uint sample_index) {
    const uint SAMPLES_FOR_A_POINT = 64u;
    uint index = sample_index == 0u ? 2u : 3u + sample_index / SAMPLES_FOR_A_POINT;
    return 0.5 - vec2(radical_inverse(index, 2u), radical_inverse(index, 3u));
}

Ray camera_ray(uint path_index, vec2 uv, vec2 pixel_size, vec2 on_lens, inout Path path) {
#if HAS_PIXEL_JITTER
    uint pixel = path_pixel(path_index);
    uv = (vec2(pixel & 0xFFFFu, pixel >> 16) + pixel_jitter(path_sample(path_index))) * pixel_size;
#endif
    mat3x4 to_world = frame.camera.to_world;
    vec4 window = frame.camera.window;
    if (frame.motion.has_shutter != 0u) {
        float time = time_of_path(path_index);
        if (frame.motion.camera_keys != 0u) to_world = compose_to_world(camera_transform_at(time));
        window = window_at(time);
    }
    CameraRay pinhole = pinhole_ray(uv, window);
    CameraRay local =
        frame.camera.aperture.is_open != 0u ? through_lens(pinhole, on_lens) : pinhole;
    vec2 clip = frame.camera.clip * distance_scale(pinhole);
    float near = frame.camera.projection == PROJECTION_ORTHOGRAPHIC ? clip.x * distance_scale(local)
                                                                    : clip.x;
    local = stereo_ray(local);
    init_ray_cone(stereo_ray(pinhole), uv, pixel_size, window, path);
    path.cone_width += near * path.cone_angle;

    if (!local.is_seen) {
        path.flags = PATH_FLAG_SINGULAR;  // with no visibility bit, the ray hits nothing
        path.throughput = vec3(0);
    }
    return Ray(transform_point(to_world, local.origin + near * local.direction), 0.0,
               normalize(transform_direction(to_world, local.direction)),
               max(clip.y - clip.x, 0.0));
}

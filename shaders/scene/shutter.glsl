// Each path sees the scene at a time of its own, from 0 to 1 across the open shutter.

#include "common/sampler.glsl"

const uint FOR_SHUTTER = NONE;

// A pinhole camera leaves a dimension of its sample free, so time is stratified with the pixel.
bool is_time_in_camera_sample() {
    return frame.motion.has_shutter != 0u && frame.camera.aperture.is_open == 0u;
}

// The time of the path that this thread works on. Only kernels with HAS_MOTION set it.
float shutter_time = 0.5;

// Precise, so that every kernel puts a moving surface in exactly the same place.
float blend(float a, float b, float share) {
    precise float x = a * (1.0 - share) + b * share;
    return x;
}
vec3 blend(vec3 a, vec3 b, float share) {
    precise vec3 x = a * (1.0 - share) + b * share;
    return x;
}

// It follows from the path index, so no stage has to store it.
float time_of_path(uint path) {
    if (frame.motion.has_shutter == 0u) return 0.5;
    FloatArray times = frame.motion.times;
    uint key = is_time_in_camera_sample() ? FOR_CAMERA : FOR_SHUTTER;
    float at = sample_1d(path_sampler(path), key) * float(SHUTTER_STEPS);
    float sampled = blend(times.at[uint(at)], times.at[uint(at) + 1u], fract(at));
    float row_time = blend(1.0, 0.0, float(path_pixel(path) >> 16) * frame.motion.row_height);
    return clamp(blend(row_time, sampled, frame.motion.row_exposure), 0.0, 1.0);
}

void enter_time_of(uint path_index) {
    uint capacity = frame.wavefront.capacity;
    if (HAS_MOTION) {
        shutter_time = time_of_path(path_index < capacity ? path_index : path_index - capacity);
    }
}

// A time among evenly spaced keys.
struct Moment {
    uint key;     // the one before
    float share;  // of the next
};

Moment moment_among(uint key_count, float time) {
    precise float at = time * float(key_count - 1u);
    uint key = min(uint(at), key_count - 2u);
    precise float share = at - float(key);
    return Moment(key, share);
}

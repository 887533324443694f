#include "common/frame.glsl"
#include "common/math.glsl"

// Drivers may hang on anything else.
bool is_traceable(Ray ray) {
    return is_finite(ray.origin) && is_finite(ray.direction) && ray.direction != vec3(0) &&
           is_finite(ray.near) && is_finite(ray.far) && ray.near >= 0.0 && ray.near < ray.far;
}

// Samples the diffusion profile by probing along three axes (King et al. 2013).

#include "trace/node_rays.glsl"
#include "subsurface/medium.glsl"
#include "subsurface/profile.glsl"

// Picks one of the places where a probe crosses the instance. Without any, the throughput is zero.
void probe_for_exit(Walk walk, Sampler sequence, inout Ray ray, inout Hit hit,
                    inout vec3 throughput) {
    const vec3 AXIS_PROBABILITIES = vec3(0.25, 0.25, 0.5);
    const int MAX_LAYERS = 16;
    vec3 widths = mean_free_path(walk), channels = sign(widths) / dot(sign(widths), vec3(1));
    vec4 u = sample_4d(sequence, 0u);
    vec2 sampled = sample_burley(widths, channels, u.x);
    float offset = sampled.y;
    float height = safe_sqrt(square(PROFILE_REACH * sampled.x) - square(offset));
    float pdf = dot(channels, burley_profile(widths, offset)) * PROFILE_WITHIN_REACH;

    mat3 axes = basis_around(walk.normal);
    int axis = int(sample_channel(u.y, AXIS_PROBABILITIES, vec3(0, 1, 2)));
    vec3 start = vec3(offset * cos(TAU * u.y), offset * sin(TAU * u.y), height);
    start = axes * (axis == 0 ? start.zxy : axis == 1 ? start.yzx : start);
    Ray probe = Ray(ray.origin + start, 0.0, -axes[axis], 2.0 * height);

    mat3 entry = world_corners(hit.instance, hit.primitive);
    float side = sign(dot(cross(entry[1] - entry[0], entry[2] - entry[0]), walk.normal));
    vec3 chosen = vec3(0);
    float total = 0.0;
    for (int layer = 0; layer < MAX_LAYERS && cast_local_ray(probe, hit.instance, 0u); layer++) {
        mat3 corners = world_corners(hit.instance, payload.primitive);
        vec3 normal =
            side * safe_normalize(cross(corners[1] - corners[0], corners[2] - corners[0]));
        vec3 densities = AXIS_PROBABILITIES * abs(normal * axes);
        vec3 weight = burley_profile(widths, length(start + payload.distance * probe.direction)) *
                      safe_divide(densities[axis], length_squared(densities) * pdf);
        if (average(weight) > 0.0 && sample_reservoir(u.z, total, average(weight))) {
            chosen = weight / average(weight);
            ray.direction = normal;
            hit.primitive = payload.primitive, hit.barycentrics = payload.barycentrics;
        }
        probe.near = just_beyond(payload.distance);
    }
    throughput *= chosen * total;
}

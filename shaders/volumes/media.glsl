// Runs the Volume output of a material at a point.

#include "scene/values.glsl"
#include "state/pass_data.glsl"
#include "volumes/grids.glsl"
#include "volumes/phases.glsl"

// Per unit of length.
struct Coefficients {
    vec3 extinction;
    vec3 scattering;
    vec3 emission;
};

const Coefficients VACUUM = Coefficients(vec3(0), vec3(0), vec3(0));

// The generated `run_medium` calls these two for each closure.
void add_medium(inout Coefficients sum, float weight, vec3 absorption, vec3 scattering,
                vec3 emission) {
    sum.extinction += weight * (absorption + scattering);
    sum.scattering += weight * max(scattering, 0.0);
    sum.emission += weight * emission;
}

float phase_weight(float weight, vec3 scattering) { return weight * average(max(scattering, 0.0)); }

#include "generated/media.glsl"

// The part of the shading point that depends on the ray alone. Each medium fills in the rest.
ShadingPoint ray_point;
float ray_time = 0.5;

void clear_ray_point() {
    ray_point.path_index = ray_point.path_flags = 0u, ray_point.depths = uvec2(0);
    ray_point.barycentrics = vec2(0), ray_point.edge1 = ray_point.edge2 = vec3(0);
    ray_point.wo = ray_point.normal = ray_point.geometric_normal = vec3(0, 0, 1);
    ray_point.ray_length = ray_point.footprint = 0.0, ray_point.is_backfacing = false;
}

void init_ray_point(uint path_index, Ray ray, Path path) {
    enter_time_of(path_index);
    clear_ray_point();
    ray_point.path_index = path_index;
    ray_point.path_flags = path.flags;
    ray_point.depths = path.depths;
    ray_point.wo = ray_point.normal = ray_point.geometric_normal = -ray.direction;
    if (HAS_VOLUME_MOTION) ray_time = time_of_path(path_index % frame.wavefront.capacity);
}

// Volume motion blur: advects the point back along the velocity grid, to the time of the grids.
vec3 advected_position(ShadingPoint point, uint row) {
    if (frame.motion.has_shutter == 0u) return point.position;
    float time = mix(MEDIUM(row).drift.x, MEDIUM(row).drift.y, ray_time);
    vec3 start = point.position;
    for (int i = 0; i < 2 && time != 0.0; i++) {
        vec3 velocity = grid_attribute(point, MEDIUM(row).velocity).color;
        point.position = start - time * transform_direction(object_to_world(point), velocity);
    }
    return point.position;
}

void add_coefficients(inout Coefficients sum, uint row, vec3 position, bool with_phases) {
    ShadingPoint point = ray_point;
    point.position = position;
    point.instance = MEDIUM(row).instance;
    point.primitive = point.instance == NONE ? NONE : 0u;
    point.material = MEDIUM(row).material;
    current_medium = row;
    if (HAS_VOLUME_MOTION) point.position = advected_position(point, row);
    run_medium(MEDIUM(row).kernel, point, MEDIUM(row).values, MEDIUM(row).density, with_phases,
               sum);
}

// Emission is judged apart, so that it is not computed where only the others are used.
Coefficients finite(Coefficients found) {
    if (!is_finite(found.emission)) found.emission = vec3(0);
    return is_finite(found.extinction + found.scattering) ? found : VACUUM;
}

// While shadow catchers are rendered alone, only their own media count.
bool path_sees_medium(uint path, uint medium) {
    return !is_among_catchers(path) || has(MEDIUM(medium).visibility, VISIBILITY_CATCHER);
}

// How much each channel of a weight matters to a path.
vec3 channel_weights_of(vec3 throughput) {
    return abs(throughput) / max(average(abs(throughput)), 1.0e-30);
}

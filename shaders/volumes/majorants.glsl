// The majorant grid of a heterogeneous medium: a coarse estimate of the extinction in each cell.

#include "volumes/grids.glsl"

// The world's cells grow with their distance from the origin.
bool is_world(uint row) { return HAS_TEXTURED_WORLD_VOLUME && MEDIUM(row).instance == NONE; }

vec3 to_cells(uint row, vec3 place) {
    if (is_world(row)) place = sign(place) * asinh(abs(place));
    return (place - MEDIUM(row).low) / MEDIUM(row).cell_size;
}

vec3 from_cells(uint row, vec3 place) {
    place = MEDIUM(row).low + place * MEDIUM(row).cell_size;
    return is_world(row) ? sinh(place) : place;
}

uint cell_index(uvec3 cell, uvec3 resolution) {
    return (cell.x * resolution.y + cell.y) * resolution.z + cell.z;
}

// A ray in the space of a medium's cells, except in the world, whose cells would bend it.
struct LocalRay {
    vec3 origin;
    vec3 direction;
};

LocalRay local_ray(uint row, Ray ray) {
    if (is_world(row)) return LocalRay(ray.origin, ray.direction);
    mat3x4 to_object = world_to_instance(MEDIUM(row).instance);
    return LocalRay(to_cells(row, transform_point(to_object, ray.origin)),
                    transform_direction(to_object, ray.direction) / MEDIUM(row).cell_size);
}

// The cell ahead of the ray at `t`, in units of the ray's length. Brings `until` down to its far
// side. The outermost cells go on for ever.
MajorantCell cell_ahead(uint row, LocalRay ray, float t, inout float until) {
    vec3 last = vec3(MEDIUM(row).resolution - 1u), ahead = step(0.0, ray.direction);
    vec3 place = ray.origin + t * ray.direction;
    if (is_world(row)) place = to_cells(row, place);
    vec3 index = clamp(floor(place + 2.0e-3 * (ahead - 0.5)), vec3(0), last);
    MajorantCell cell = MEDIUM(row).cells.at[cell_index(uvec3(index), MEDIUM(row).resolution)];

    vec3 wall = index + ahead, size = vec3(1);
    if (is_world(row)) {
        wall = from_cells(row, wall), size = wall - from_cells(row, index + 1.0 - ahead);
    }
    vec3 reach = mix((wall - ray.origin) / ray.direction, vec3(HUGE), equal(index, ahead * last));
    reach = mix(reach, vec3(HUGE), lessThan(abs(ray.direction), vec3(1.0e-20)));
    until = min(until, max(min_component(reach), t * (1.0 + 1.0e-5) + 1.0e-7));

    float cells_crossed = length(ray.direction / size);
    // Beyond the box there is no detail to find.
    if (min_component(reach) == HUGE) {
        cells_crossed = min(cells_crossed, float(MEDIUM(row).resolution.x) / (until - t));
    }
    float density = MEDIUM(row).density;
    return MajorantCell(density * cell.control, density * cell.spread, density * cell.peak,
                        cells_crossed * cell.detail);
}

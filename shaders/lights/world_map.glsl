// Sampling the world by a map of its brightness.

#include "common/frame.glsl"
#include "common/math.glsl"

// Where a cell's share of a cumulative table begins and ends.
vec2 cell_bounds(uint table, uint cell) {
    FloatArray cdf = frame.lights.world_cdf;
    return vec2(cell == 0u ? 0.0 : cdf.at[table + cell - 1u], cdf.at[table + cell]);
}

// Returns the cell and how far into it, and multiplies `pdf` by the density.
vec2 invert_cdf(uint table, uint size, float u, inout float pdf) {
    uint cell = 0u;
    for (uint left = size; left > 1u;) {
        uint skipped = left / 2u;
        if (frame.lights.world_cdf.at[table + cell + skipped - 1u] <= u) cell += skipped;
        left -= skipped;
    }
    vec2 bounds = cell_bounds(table, cell);
    pdf *= (bounds.y - bounds.x) * float(size);
    return vec2(cell, safe_divide(u - bounds.x, bounds.y - bounds.x));
}

float per_solid_angle(float pdf, vec3 direction) {
    return safe_divide(pdf, TAU * PI * length(direction.xy));
}

vec3 sample_world_map(vec2 u, out float pdf) {
    uvec2 size = frame.lights.world_size;
    pdf = 1.0;
    vec2 row = invert_cdf(size.x * size.y, size.y, u.y, pdf);
    vec2 column = invert_cdf(uint(row.x) * size.x, size.x, u.x, pdf);
    vec3 direction = panorama_to_direction(vec2(column.x + column.y, row.x + row.y) / vec2(size));
    pdf = per_solid_angle(pdf, direction);
    return direction;
}

float world_map_pdf(vec3 direction) {
    uvec2 size = frame.lights.world_size;
    uvec2 cell = min(uvec2(max(direction_to_panorama(direction), 0.0) * vec2(size)), size - 1u);
    vec2 row = cell_bounds(size.x * size.y, cell.y), column = cell_bounds(cell.y * size.x, cell.x);
    return per_solid_angle((row.y - row.x) * (column.y - column.x) * float(size.x * size.y), direction);
}

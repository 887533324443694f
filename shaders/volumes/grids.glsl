// Sparse voxel grids, and what else nodes read inside a volume. See rt_backend/scene/voxels.py.

#include "nodes/mesh_attributes.glsl"

#define MEDIUM(row) frame.volumes.media.at[row]

// The row of the medium whose graph is running.
uint current_medium;

float stored_value(Grid grid, uint at) {
    if (grid.is_half == 0u) return uintBitsToFloat(grid.values.at[at]);
    vec2 pair = unpackHalf2x16(grid.values.at[at >> 1]);
    return has(at, 1u) ? pair.y : pair.x;
}

float blend_corners(Grid grid, uint first, vec3 share) {
    uvec3 stride = grid.channels * uvec3((BRICK + 1u) * (BRICK + 1u), BRICK + 1u, 1u);
    vec4 edges;
    [[unroll]] for (uint i = 0u; i < 4u; i++) {
        uint at = first + (i >> 1) * stride.x + (i & 1u) * stride.y;
        edges[i] = mix(stored_value(grid, at), stored_value(grid, at + stride.z), share.z);
    }
    vec2 faces = mix(edges.xz, edges.yw, share.y);
    return mix(faces.x, faces.y, share.x);
}

// Values lie at whole coordinates. A brick has all eight around any place within it.
vec3 linear_voxels(Grid grid, vec3 place) {
    if (!(min_component(place) >= 0.0) || any(greaterThanEqual(place, vec3(grid.size * BRICK)))) {
        return grid.background;
    }
    uvec3 voxel = uvec3(place), block = voxel / BRICK, within = voxel % BRICK;
    uint brick = grid.bricks.at[(block.x * grid.size.y + block.y) * grid.size.z + block.z];
    if (brick == NONE) return grid.background;
    uint first =
        (((brick * (BRICK + 1u) + within.x) * (BRICK + 1u) + within.y) * (BRICK + 1u) + within.z) *
        grid.channels;
    float value = blend_corners(grid, first, fract(place));
    if (grid.channels == 1u) return vec3(value);
    return vec3(value, blend_corners(grid, first + 1u, fract(place)),
                blend_corners(grid, first + 2u, fract(place)));
}

// A cubic B-spline is a blend of eight linear look-ups (Sigg and Hadwiger 2005).
vec3 cubic_voxels(Grid grid, vec3 place) {
    vec3 t = fract(place), s = 1.0 - t;
    vec3 outer_low = s * s * s / 6.0, outer_high = t * t * t / 6.0;
    vec3 low_share = outer_low + 2.0 / 3.0 - t * t * (1.0 - 0.5 * t);
    vec3 low = floor(place) - outer_low / low_share;
    vec3 high = floor(place) + 1.0 + outer_high / (1.0 - low_share);
    vec3 sum = vec3(0);
    for (uint corner = 0u; corner < 8u; corner++) {
        bvec3 is_high = bvec3(corner & uvec3(1, 2, 4));
        vec3 shares = mix(low_share, 1.0 - low_share, is_high);
        sum += shares.x * shares.y * shares.z * linear_voxels(grid, mix(low, high, is_high));
    }
    return sum;
}

// Finds one of the current medium's grids, and the point's place among its voxels.
bool find_grid(ShadingPoint point, uint id, out Grid grid, out vec3 place) {
    uint count = MEDIUM(current_medium).grid_count, index = 0u;
    while (index < count && MEDIUM(current_medium).grids.at[index].id != id) index++;
    if (index == count) return false;
    grid = MEDIUM(current_medium).grids.at[index];
    place =
        transform_point(grid.to_voxels, transform_point(world_to_object(point), point.position));
    return true;
}

bool has_cubic_grids() { return HAS_CUBIC_GRIDS && MEDIUM(current_medium).is_cubic != 0u; }

AttributeValue grid_attribute(ShadingPoint point, uint id) {
    Grid grid;
    vec3 place;
    if (!find_grid(point, id, grid, place)) return attribute_value(vec4(0), 0u);
    vec3 value = has_cubic_grids() ? cubic_voxels(grid, place) : linear_voxels(grid, place);
    return attribute_value(vec4(value, 1), grid.channels);
}

// The attribute holds the texture space's corner and the inverse of its size.
vec3 volume_coordinates(ShadingPoint point, uint id) {
    vec3 place = transform_point(world_to_object(point), point.position);
    if (point.instance == NONE) return place;
    Attribute space = find_attribute(point.instance, id);
    return space.width == 0u
               ? place
               : (place - attribute_element(space, 0u).xyz) * attribute_element(space, 1u).xyz;
}

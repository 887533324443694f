// Reads one voxel, picked with the weight that interpolation would give it (Pharr et al. 2024).
// A function of that value then averages to the interpolation of the function's results.

#include "common/sampler.glsl"
#include "volumes/grids.glsl"

// A B-spline is a convolution of boxes, and so is the density of a sum of uniform numbers.
AttributeValue random_voxel(ShadingPoint point, uint id) {
    for (uint i = 0u; i < MEDIUM(current_medium).grid_count; i++) {
        if (MEDIUM(current_medium).grids.at[i].id != id) continue;
        Grid grid = MEDIUM(current_medium).grids.at[i];
        vec3 place = transform_point(grid.to_voxels,
                                     transform_point(world_to_object(point), point.position));
        uvec3 bits = floatBitsToUint(place);
        uint random = mix_bits(mix_bits(mix_bits(bits.x), bits.y), bits.z);
        bool is_cubic = HAS_CUBIC_GRIDS && MEDIUM(current_medium).is_cubic != 0u;
        for (uint box = 0u; box < (is_cubic ? 3u : 1u); box++) {
            place += vec3(next_random(random), next_random(random), next_random(random)) - 0.5;
        }
        return attribute_value(vec4(linear_voxels(grid, floor(place + 0.5)), 1), grid.channels);
    }
    return attribute_value(vec4(0), 0u);
}

// Reads one voxel, picked with the weight that interpolation would give it (Pharr et al. 2024).
// A function of that value then averages to the interpolation of the function's results.

#include "common/sampler.glsl"
#include "volumes/grids.glsl"

// A B-spline is a convolution of boxes, and so is the density of a sum of uniform numbers.
AttributeValue random_voxel(ShadingPoint point, uint id) {
    Grid grid;
    vec3 place;
    if (!find_grid(point, id, grid, place)) return attribute_value(vec4(0), 0u);
    uvec3 bits = floatBitsToUint(place);
    uint random = mix_bits(mix_bits(mix_bits(bits.x), bits.y), bits.z);
    for (uint box = 0u; box < (has_cubic_grids() ? 3u : 1u); box++) {
        place += vec3(next_random(random), next_random(random), next_random(random)) - 0.5;
    }
    return attribute_value(vec4(linear_voxels(grid, floor(place + 0.5)), 1), grid.channels);
}

// The cells of space in which a render learns. They are about equally wide on screen, and the two
// sides of a surface have different cells. The camera sets only their size, so a cell keeps its key
// while the camera moves.
//
// New keys go to `claims` by atomicMax, and are committed between training intervals, so the result
// does not depend on thread order.

#include "common/math.glsl"
#include "common/sampler.glsl"

#define HASH_GRID frame.hash_grid

// For camera rays, and after a bounce. Fewer paths reach a place then, and a medium has cells in
// three dimensions.
const vec2 SURFACE_CELL_SCALES = vec2(1, 4), MEDIUM_CELL_SCALES = vec2(4, 12);
// Only one visit in so many claims a place, so that cells too seldom seen to learn take few.
const uint VISITS_FOR_A_CLAIM = 16u;
const uint SEEN_BY_CAMERA = 1u << 31;  // in a key, which then wins the places that it claims

bool is_training() { return HASH_GRID.is_training != 0u && frame.batch.kind == BATCH_KIND_IMAGE; }

uint facing(vec3 direction) {
    vec3 size = abs(direction);
    uint axis = size.z >= max(size.x, size.y) ? 2u : uint(size.y > size.x);
    return 2u * axis + uint(direction[axis] < 0.0);
}

// Each pixel's grid is shifted at random, so that no cell's outline shows in the noise.
uint cell_key(uint path, vec3 position, uint side, vec2 scales, bool has_bounced) {
    vec4 shift = unpackUnorm4x8(mix_bits(path_pixel(path), frame.settings.seed));
    float reach = distance(position, HASH_GRID.viewpoint);
    float scale = has_bounced ? scales.y : scales.x;
    float size = scale * (HASH_GRID.cell_width + HASH_GRID.cell_spread * reach);
    float level = round(log2(max(size, 1.0e-30)));
    uvec3 place = uvec3(ivec3(clamp(floor(position * exp2(-level) + shift.xyz), -1.0e9, 1.0e9)));
    uint key = mix_bits(uint(int(level)) * 12u + side);
    key = mix_bits(mix_bits(mix_bits(key, place.x), place.y), place.z);
    return has_bounced ? max(key & ~SEEN_BY_CAMERA, 1u) : key | SEEN_BY_CAMERA;
}

uint visited(uint cell) {
    if (is_training()) HASH_GRID.ages.at[cell] = 0u;
    return cell;
}

// Returns NONE for a key that is not in the table. Each bucket has four places.
uint find_cell(uint path, uint key) {
    uint first = (key >> 2) % (HASH_GRID.cell_count / 4u) * 4u, free = NONE;
    uvec4 keys = Uvec4Array(HASH_GRID.keys).at[first / 4u];
    [[unroll]] for (uint i = 0u; i < 4u; i++) {
        if (keys[i] == key) return visited(first + i);
        if (keys[i] == 0u && (free == NONE || i == (key & 3u))) free = first + i;
    }
    if (!is_training() || free == NONE) return NONE;
    uint visit = mix_bits(key ^ mix_bits(path_pixel(path), path_sample(path)));
    if (visit % VISITS_FOR_A_CLAIM == 0u) atomicMax(HASH_GRID.claims.at[free], key);
    return NONE;
}

uint cell_on_surface(uint path, vec3 position, vec3 normal, bool has_bounced) {
    if (HASH_GRID.cell_count == 0u) return NONE;
    uint side = facing(normal);
    return find_cell(path, cell_key(path, position, side, SURFACE_CELL_SCALES, has_bounced));
}

// The ray's direction stands in for a normal, as the phase function depends on it.
uint cell_in_medium(uint path, vec3 position, vec3 direction, bool has_bounced) {
    if (HASH_GRID.cell_count == 0u) return NONE;
    uint side = 6u + facing(direction);
    return find_cell(path, cell_key(path, position, side, MEDIUM_CELL_SCALES, has_bounced));
}

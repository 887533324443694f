// Sampling the world by a map of its brightness, which is cut into regions.
//
// A region is picked by its importance at the shading point, and then a texel within it. The sample
// is offset from the texel's centre by a tent, so the pdf follows the bilinearly filtered image
// exactly, even around a sun of one texel.

#include "common/cumulative.glsl"
#include "lights/visibility_cache.glsl"
#include "lights/receiver.glsl"

#define REGION(index) frame.lights.world_regions.at[index]

// About the irradiance, from the mean and the spread of the directions. It is never quite zero.
// A medium faces every direction, so it takes all of the region's light.
float region_irradiance(LightSampleContext ctx, vec4 light) {
    if (is_in_medium(ctx)) return sqrt(length_squared(light.xyz) + PI * light.w);
    float along = dot(ctx.normal, light.xyz), either_side = sqrt(square(along) + light.w);
    return ctx.transmits ? either_side : 0.5 * (along + either_side);
}

float region_importance(LightSampleContext ctx, uint index) {
    return region_irradiance(ctx, REGION(index).light);
}

vec4 four_regions(LightSampleContext ctx, uint first) {
    return vec4(region_importance(ctx, first), region_importance(ctx, first + 1u),
                region_importance(ctx, first + 2u), region_importance(ctx, first + 3u));
}

float world_map_importance(LightSampleContext ctx) {
    float total = 0.0;
    for (uint first = 0u; first < frame.lights.region_count; first += 4u) {
        total += dot(four_regions(ctx, first), visibility_weights(ctx.entries, first));
    }
    return total;
}

// `pick` is below the map's importance. Returns NONE if rounding has put it above.
uint pick_region(LightSampleContext ctx, float pick) {
    for (uint first = 0u; first < frame.lights.region_count; first += 4u) {
        vec4 ends = four_regions(ctx, first) * visibility_weights(ctx.entries, first);
        ends.y += ends.x, ends.z += ends.y, ends.w += ends.z;
        if (pick < ends.w) {
            return first + uint(pick >= ends.x) + uint(pick >= ends.y) + uint(pick >= ends.z);
        }
        pick -= ends.w;
    }
    return NONE;
}

vec2 sample_tent(vec2 u) {
    return sign(u - 0.5) * (1.0 - sqrt(max(1.0 - abs(2.0 * u - 1.0), 0.0)));
}

vec3 sample_region(uint index, vec2 u) {
    WorldRegion region = REGION(index);
    uvec2 size = region.size;
    vec2 row = invert_cdf(frame.lights.world_cdf, region.table + size.x * size.y, size.y, u.y);
    vec2 column =
        invert_cdf(frame.lights.world_cdf, region.table + uint(row.x) * size.x, size.x, u.x);
    vec2 place =
        vec2(region.corner) + vec2(column.x, row.x) + 0.5 + sample_tent(vec2(column.y, row.y));
    place /= vec2(frame.lights.world_size);
    return panorama_to_direction(
        vec2(place.x, 1.0 - abs(1.0 - abs(place.y))));  // reflected at the poles
}

// A texel holds its probability within its region, and that region in its lowest bits.
uint world_texel(ivec2 texel) {
    ivec2 size = ivec2(frame.lights.world_size);
    return frame.lights.world_texels
        .at[clamp(texel.y, 0, size.y - 1) * size.x + (texel.x + size.x) % size.x];
}

float texel_density(LightSampleContext ctx, ivec2 texel) {
    uint word = world_texel(texel), region = word % WORLD_REGIONS;
    return uintBitsToFloat(word - region) * region_importance(ctx, region) *
           visibility_weight(ctx.entries, region);
}

// Multiplied by the map's importance.
float world_map_density(LightSampleContext ctx, vec3 direction) {
    vec2 size = vec2(frame.lights.world_size);
    vec2 place = clamp(direction_to_panorama(direction), 0.0, 1.0) * size - 0.5;
    vec2 share = fract(place);
    ivec2 texel = ivec2(floor(place));
    float below = mix(texel_density(ctx, texel), texel_density(ctx, texel + ivec2(1, 0)), share.x);
    float above =
        mix(texel_density(ctx, texel + ivec2(0, 1)), texel_density(ctx, texel + 1), share.x);
    return safe_divide(mix(below, above, share.y) * size.x * size.y,
                       TAU * PI * length(direction.xy));
}

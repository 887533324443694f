// Adds each path of the queued pixels to the subpixel that its camera ray went through: see
// film/subpixels.py.

#include "film/pixels.glsl"
#include "generated/fields.glsl"
#include "state/results.glsl"

layout(local_size_x = GROUP_SIZE) in;

const float MAX_LIGHT = 1.0e7;

// To sums of 64 bits. Few values reach the upper words.
void add_light(uint subpixel, vec3 light) {
    const float WORD = 4294967296.0;
    vec3 units = round(min(abs(light), MAX_LIGHT) * float(SUBPIXEL_LIGHT_UNIT));
    uvec3 high = uvec3(units / WORD), low = uvec3(units - vec3(high) * WORD), before;
    bvec3 is_negative = lessThan(light, vec3(0));
    high = mix(high, ~high + uvec3(equal(low, uvec3(0))), is_negative);
    low = mix(low, -low, is_negative);
    UintArray words = UintArray(frame.film.subpixel_light);
    [[unroll]] for (uint i = 0u; i < 3u; i++) {
        before[i] = atomicAdd(words.at[6u * subpixel + 2u * i], low[i]);
    }
    high += uvec3(greaterThan(before, ~low));
    [[unroll]] for (uint i = 0u; i < 3u; i++) {
        if (high[i] != 0u) atomicAdd(words.at[6u * subpixel + 2u * i + 1u], high[i]);
    }
}

ivec3 guide_units(uint path_id, uint field) {
    if (field == NONE) return ivec3(0);
    vec3 guide = vec3(result_field(path_id, field), result_field(path_id, field + 1u),
                      result_field(path_id, field + 2u));
    return ivec3(round(clamp(guide, -1.0, 1.0) * float(SUBPIXEL_GUIDE_UNIT)));
}

void add_guides(uint subpixel, ivec3 albedo, ivec3 normal) {
    SubpixelGuidesArray sums = frame.film.subpixel_guides;
    atomicAdd(sums.at[subpixel].count, 1);
    [[unroll]] for (uint i = 0u; i < 3u; i++) {
        if (albedo[i] != 0) atomicAdd(sums.at[subpixel].albedo[i], albedo[i]);
        if (normal[i] != 0) atomicAdd(sums.at[subpixel].normal[i], normal[i]);
    }
}

void main() {
    Queue queue = frame.wavefront.queues.at[QUEUE_ID_PIXELS];
    if (gl_GlobalInvocationID.x >= queue.count || frame.batch.kind != BATCH_KIND_IMAGE) return;
    uint index = queue.total + gl_GlobalInvocationID.x;
    uint path_id = index * frame.batch.sample_count + gl_GlobalInvocationID.y;
    vec3 light = RESULT(result_of(path_id), 0u).rgb * frame.film.exposure;
    ivec3 albedo = guide_units(path_id, FIELD_DENOISING_ALBEDO);
    ivec3 normal = guide_units(path_id, FIELD_DENOISING_NORMAL);
    uvec2 place = 2u * place_in_region(frame.film.pixels.at[index]) +
                  unpack_subpixel(result_field(path_id, FIELD_SUBPIXEL));
    if (any(greaterThanEqual(place, 2u * frame.film.region.zw))) return;
    add_guides(subpixel_index(place), albedo, normal);
    add_light(subpixel_index(place), light);
}

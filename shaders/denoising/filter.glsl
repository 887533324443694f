// The images that a network denoises, and the transfer functions that it was trained with.
// The constants are those of Open Image Denoise.

#include "common/frame.glsl"
#include "common/math.glsl"
#include "denoising/halves.glsl"

layout(local_size_x = GROUP_SIZE) in;
layout(push_constant) uniform Arguments {
    DenoisingFilterArray filters;
    uvec2 tile_start;
    uvec2 kept_start;  // of the pixels that take their result from this tile
    uvec2 kept_size;
};

#define FILTER filters.at[0]

uvec2 flipped(uvec2 place) {
    return mix(place, FILTER.size - 1u - place, bvec2(FILTER.flip & uvec2(1, 2)));
}

vec3 read_pixel(DeviceImage image, uvec2 place) {
    uint pixel = place.y * FILTER.size.x + place.x;
    vec3 sum;
    [[unroll]] for (uint i = 0u; i < 3u; i++) {
        float value = image.values.at[pixel * image.channels + i];
        sum[i] = is_finite(value) ? value : 0.0;
    }
    if (IS_NULL(image.counts)) return sum;
    return sum / float(max(image.counts.at[pixel], 1u));
}

// A fit to the perceptually uniform encoding of Aydin et al. 2008: a line, a power and a logarithm.
const float PU_SLOPE = 1412.83765;
const vec3 PU_POWER = vec3(1.64593172, 0.431384981, -0.00294139609);
const vec3 PU_LOG = vec3(0.192653254, 0.00626026094, 0.998620152);
const float PU_OF_HALF_MAX = 3.13511895;

vec3 encode_light(vec3 light) {
    vec3 dim = PU_POWER.x * pow(max(light, 1.0e-6), vec3(PU_POWER.y)) + PU_POWER.z;
    dim = mix(dim, PU_SLOPE * light, lessThan(light, vec3(1.5794576e-6)));
    vec3 bright = PU_LOG.x * log(light + PU_LOG.y) + PU_LOG.z;
    return mix(bright, dim, lessThan(light, vec3(0.0322087631))) / PU_OF_HALF_MAX;
}

vec3 decode_light(vec3 encoded) {
    vec3 level = PU_OF_HALF_MAX * min(encoded, 4.0);  // beyond which a float would overflow
    vec3 dim = pow((level - PU_POWER.z) / PU_POWER.x, vec3(1.0 / PU_POWER.y));
    dim = mix(dim, level / PU_SLOPE, lessThan(level, vec3(0.00223151711)));
    vec3 bright = exp((level - PU_LOG.z) / PU_LOG.x) - PU_LOG.y;
    return mix(bright, dim, lessThan(level, vec3(0.370974749)));
}

vec3 encode_normal(vec3 normal) { return saturate(0.5 * normal + 0.5); }

vec3 encode_signal(vec3 value) {
    if (FILTER.signal == SIGNAL_NORMAL) return encode_normal(value);
    if (FILTER.signal == SIGNAL_COLOR) {
        return encode_light(clamp(value * FILTER.exposure.at[0], 0.0, HUGE));
    }
    vec3 albedo = saturate(value);  // to sRGB
    return mix(1.055 * pow(albedo, vec3(1.0 / 2.4)) - 0.055, 12.92 * albedo,
               lessThan(albedo, vec3(0.0031308)));
}

vec3 decode_signal(vec3 encoded) {
    if (FILTER.signal == SIGNAL_COLOR) return decode_light(encoded) / FILTER.exposure.at[0];
    vec3 level = saturate(encoded);
    if (FILTER.signal == SIGNAL_NORMAL) return 2.0 * level - 1.0;
    return mix(pow((level + 0.055) / 1.055, vec3(2.4)), level / 12.92,
               lessThan(level, vec3(0.04045)));
}

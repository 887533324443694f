// Bindless images.

#include "common/frame.glsl"
#include "common/math.glsl"

layout(set = 0, binding = 1) uniform sampler samplers[8];
layout(set = 0, binding = 2) uniform texture2D images[];

// The low bits of a `filtering` word pick the sampler.
const uint FILTERING_SAMPLER = 7u;
const uint FILTERING_STRAIGHT_ALPHA = 8u;

const vec4 MISSING_IMAGE = vec4(1, 0, 1, 1);

vec3 srgb_to_linear(vec3 encoded) {
    vec3 curve = pow((max(encoded, 0.04045) + 0.055) / 1.055, vec3(2.4));
    return mix(curve, max(encoded, 0.0) / 12.92, lessThan(encoded, vec3(0.04045)));
}

// Cycles filters the stored values, and only then divides by alpha and decodes.
vec4 sample_image(uint image, vec2 uv, uint filtering) {
    if (image == NONE) return MISSING_IMAGE;
    vec4 texel = textureLod(
        nonuniformEXT(sampler2D(images[nonuniformEXT(image)],
                                samplers[nonuniformEXT(filtering & FILTERING_SAMPLER)])),
        uv, 0.0);
    uint flags = frame.textures.at[image].flags;
    bool divide = has(filtering, FILTERING_STRAIGHT_ALPHA) && has(flags, TEXTURE_FLAG_PREMULTIPLIED);
    if (divide && texel.a != 0.0) texel.rgb /= texel.a;
    if (has(flags, TEXTURE_FLAG_SRGB)) texel.rgb = srgb_to_linear(texel.rgb);
    return texel;
}

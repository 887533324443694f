// Alpha that needs no material kernel: a constant, or one image.

#include "common/sampler.glsl"
#include "scene/meshes.glsl"
#include "scene/textures.glsl"

float cutout_alpha(uint material, uint instance, uint primitive, vec2 barycentrics) {
    Cutout cutout = frame.materials.at[material].cutout;
    if (cutout.channels == vec4(0)) return cutout.constant;
    vec2 uv = interpolate_uv(cutout.uv, instance, primitive, barycentrics);
    vec4 texel = sample_image(cutout.image, uv, cutout.filtering);
    return saturate(cutout.constant + dot(cutout.channels, texel));
}

// Candidates come in any order, so each triangle draws from a sequence of its own.
bool is_solid(float alpha, Sampler sequence, uint instance, uint primitive) {
    if (alpha <= 0.0 || alpha >= 1.0) return alpha > 0.0;
    return sample_1d(sequence, mix_bits(instance) + primitive) < alpha;
}

Sampler alpha_sampler(uint path, uint path_flags) {
    Sampler sequence = path_sampler(path);
    return Sampler(mix_bits(sequence.seed, sample_key(path_flags, FOR_ALPHA)), sequence.index);
}

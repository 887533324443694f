// Alpha that needs no material kernel: a constant, or one image.

#include "common/sampler.glsl"
#include "scene/meshes.glsl"
#include "scene/textures.glsl"

float cutout_alpha(uint material, uint instance, uint primitive, vec2 barycentrics) {
    Cutout cutout = frame.materials.at[material].cutout;
    if (cutout.gain == 0.0) return cutout.constant;
    vec3 uv = vec3(interpolate_uv(cutout.uv, instance, primitive, barycentrics), 1.0);
    vec2 place = uv * mat2x3(cutout.place_u, cutout.place_v);
    float level = dot(cutout.channels, sample_image(cutout.image, place, cutout.filtering));
    level += cutout.bias;
    level = cutout.is_clipped != 0u ? float(level >= 0.0) : saturate(level);
    return saturate(cutout.constant + cutout.gain * level);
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

// Russian roulette for shadow rays: one whose light would vanish in its pixel's noise is seldom
// traced (after Rath et al. 2022). It is played only for a denoised image that is sampled
// adaptively, which measures that noise and makes up for what is added to it.

#include "film/pixels.glsl"
#include "integrator/shadow_queue.glsl"
#include "lights/selection.glsl"

// Of the pixel's deviation. About the root of a shadow ray's share of a path's time.
const float FAINT = 0.3;
const float MIN_SURVIVAL = 0.125;

// The root mean square of what a shadow ray's throughput will yet be multiplied by.
float expected_arrival(LightSampleContext ctx, LightSample light) {
    if (light.target.material == NONE) return visibility_weight(ctx.entries, light.entry);
    if (light.id != DISTANT_WORLD) return HUGE;
    // The world's material has not run, but the density is in proportion to its light.
    float cosine = is_in_medium(ctx) ? 1.0 : abs(dot(ctx.normal, light.direction));
    return light.pdf * light.total_importance / max(cosine, 0.1);
}

// If it does, it makes up for those that do not.
bool shadow_ray_survives(uint path, LightSampleContext ctx, LightSample light, float u,
                         inout vec3 throughput, inout ShadowFeedback feedback) {
#if WANTS_VARIANCE_SAVED
    float faint = FAINT * frame.film.noise.at[film_index_of(film_pixel(path))].deviation;
    float expected = max_component(abs(throughput)) * expected_arrival(ctx, light);
    if (expected < faint) {
        float survival = max(expected / faint, MIN_SURVIVAL);
        throughput /= survival, feedback.clamp_scales /= survival;
        feedback.expected *= inversesqrt(survival);  // the cache learns a mean square
        return u < survival;
    }
#endif
    return true;
}

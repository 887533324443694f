// A viewport's last frames. In each, a pixel has as many samples as it needed then, or none.
//
// A pixel takes at most one pixel from each of them, whole. Blending a single image from frame to
// frame would blur it, and would leave noise in blotches that the network takes for detail.
//
// Nearness is one over the depth, or minus the depth in an orthographic view. With it, a pixel maps
// from one view to another by a matrix, and so does the sky.

#include "common/frame.glsl"
#include "common/math.glsl"
#include "denoising/halves.glsl"

layout(push_constant) uniform Arguments { HistoryArray histories; };

#define HISTORY histories.at[0]
#define PRESENT HISTORY.frames.at[0].samples

const uint HAS_FOREGROUND = 1u << 31;  // if a sample has hit something before the pixel's surface
const float NO_BRIGHTNESS = -1.0;
const vec2 R2_STEPS = vec2(0.754877666, 0.569840291);  // of Roberts' sequence

// The sum of some samples: what the denoiser takes, and how fast that changes with the view.
struct Shading {
    vec4 color;
    vec3 albedo;
    vec3 normal;
    float view_dependence;
    float count;
};

const Shading NO_SHADING = Shading(vec4(0), vec3(0), vec3(0), 0.0, 0.0);

uint sample_count(PastSample past) { return past.color.y >> 24; }
uint tag_of(PastSample past) { return past.albedo >> 24 & 127u; }

float view_dependence_of(PastSample past) { return square(unpackUnorm4x8(past.color.y).z); }

void add_shading(inout Shading sum, PastSample past, float weight) {
    vec3 light = vec3(unpackHalf2x16(past.color.x), unpackHalf2x16(past.color.y & 0xFFFFu).x);
    vec3 root = unpackUnorm4x8(past.albedo).rgb;
    vec4 normal_and_alpha = unpackSnorm4x8(past.normal);
    sum.color += weight * vec4(light, 0.5 + 0.5 * normal_and_alpha.w);
    sum.albedo += weight * root * root;
    sum.normal += weight * normal_and_alpha.xyz;
    sum.view_dependence += weight * view_dependence_of(past);
    sum.count += weight;
}

PastSample packed_mean(Shading sum, float nearness, uint tag) {
    float scale = safe_divide(1.0, sum.count);
    uvec2 color = pack_halves(vec4(scale * sum.color.rgb, 0));
    color.y |= packUnorm4x8(vec4(0, 0, sqrt(scale * sum.view_dependence), sum.count / 255.0));
    uint albedo = packUnorm4x8(vec4(sqrt(saturate(scale * sum.albedo)), 0));
    uint normal = packSnorm4x8(scale * vec4(sum.normal, 2.0 * sum.color.a - sum.count));
    return PastSample(color, albedo | (tag & 127u) << 24, normal, nearness);
}

Shading unpacked(PastSample past) {
    Shading mean = NO_SHADING;
    add_shading(mean, past, 1.0);
    return mean;
}

// On a scale that a few very bright samples do not dominate. A mean of several would be brighter.
float brightness(PastSample past) {
    if (sample_count(past) != 1u) return NO_BRIGHTNESS;
    return sqrt(safe_sqrt(average(unpacked(past).color.rgb)));
}

uint pixel_count() { return frame.film.region.z * frame.film.region.w; }

ivec2 place_of(uint pixel) {
    return ivec2(pixel % frame.film.region.z, pixel / frame.film.region.z);
}

bool is_in_film(ivec2 place) { return all(lessThan(uvec2(place), frame.film.region.zw)); }

uint pixel_at(ivec2 place) { return uint(place.y) * frame.film.region.z + uint(place.x); }

uint nearest_pixel(ivec2 place) {
    return pixel_at(clamp(place, ivec2(0), ivec2(frame.film.region.zw) - 1));
}

// A viewport's last frames, with one sample for each pixel.
//
// A pixel takes at most one sample from each of them, whole. Blending a single image from frame to
// frame would blur it, and would leave noise in blotches that the network takes for detail.
//
// Nearness is one over the depth, or minus the depth in an orthographic view. With it, a pixel maps
// from one view to another by a matrix, and so does the sky.

#include "common/frame.glsl"
#include "common/math.glsl"
#include "denoising/halves.glsl"

layout(push_constant) uniform Arguments { HistoryArray histories; };

#define HISTORY histories.at[0]

// The earlier frames are kept or left in groups, which end before these ages.
const uint AGE_GROUPS = 3u, GROUP_ENDS[AGE_GROUPS] = uint[](4u, 12u, NONE);

// What the denoiser takes of a sample, or the sum of several.
struct Shading {
    vec4 color;
    vec3 albedo;
    vec3 normal;
    float count;
};

const Shading NO_SHADING = Shading(vec4(0), vec3(0), vec3(0), 0.0);

void add_shading(inout Shading sum, PastSample past, float weight) {
    int normal = int(past.normal);
    vec3 root = unpackUnorm4x8(past.albedo).rgb;
    sum.color += weight * unpack_halves(past.color);
    sum.albedo += weight * root * root;
    sum.normal += weight / 511.0 * vec3(ivec3(normal << 22, normal << 12, normal << 2) >> 22);
    sum.count += weight;
}

PastSample packed_mean(Shading sum, float nearness, uint tag) {
    float scale = safe_divide(1.0, sum.count);
    uvec3 normal = uvec3(ivec3(round(511.0 * clamp(scale * sum.normal, -1.0, 1.0))) & 1023);
    uint albedo = packUnorm4x8(vec4(sqrt(saturate(scale * sum.albedo)), 0));
    return PastSample(pack_halves(scale * sum.color), albedo | tag << 24,
                      normal.x | normal.y << 10 | normal.z << 20, nearness);
}

uint tag_of(PastSample past) { return past.albedo >> 24; }

uint pixel_count() { return frame.film.region.z * frame.film.region.w; }

ivec2 place_of(uint pixel) {
    return ivec2(pixel % frame.film.region.z, pixel / frame.film.region.z);
}

bool is_in_film(ivec2 place) { return all(lessThan(uvec2(place), frame.film.region.zw)); }

uint pixel_at(ivec2 place) { return uint(place.y) * frame.film.region.z + uint(place.x); }

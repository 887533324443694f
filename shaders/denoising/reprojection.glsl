// Finds what a pixel shows in an earlier frame.

#include "denoising/history.glsl"

const float MAX_MAGNIFICATION = 1.8;  // beyond which a sample is too blurred
const float EDGE_DEPTH = 0.001;       // of the depth: between two surfaces
const float FILTER_WIDTH = 1.4;       // of a box that is as wide as the usual pixel filter

// The plane of a surface near the pixel. Its nearness changes linearly across the image.
struct Surface {
    float nearness;  // at the pixel's centre
    vec2 slope;
    uint motion;
    uint tag;
};

struct Match {
    PastSample past;
    vec2 shift;  // from the pixel's centre to where it is seen now
};

float nearness_at(ivec2 place) { return PRESENT.at[nearest_pixel(place)].nearness; }

// Of the slopes to either side, the gentler is the less likely to cross an edge.
Surface surface_at(ivec2 place, ivec2 center) {
    PastSample present = PRESENT.at[pixel_at(place)];
    vec2 before = vec2(nearness_at(place - ivec2(1, 0)), nearness_at(place - ivec2(0, 1)));
    vec2 after = vec2(nearness_at(place + ivec2(1, 0)), nearness_at(place + ivec2(0, 1)));
    before = present.nearness - before, after -= present.nearness;
    vec2 slope = mix(after, before, lessThan(abs(before), abs(after)));
    return Surface(present.nearness + dot(slope, vec2(center - place)), slope,
                   HISTORY.motions.at[pixel_at(place)], tag_of(present));
}

// Those that the pixel's samples may have hit: the nearest around it, its own and the farthest.
Surface[3] surfaces_around(ivec2 center) {
    ivec2 nearest = center, farthest = center;
    vec2 range = vec2(nearness_at(center));
    for (int i = 0; i < 9; i++) {
        ivec2 place = center + ivec2(i % 3, i / 3) - 1;
        if (!is_in_film(place)) continue;
        float nearness = nearness_at(place);
        if (nearness > range.y) nearest = place, range.y = nearness;
        if (nearness < range.x) farthest = place, range.x = nearness;
    }
    return Surface[](surface_at(nearest, center), surface_at(center, center),
                     surface_at(farthest, center));
}

// Looks where the surface was. Returns how far from the mark the sample there is seen now.
float find_match(uint age, vec2 center, Surface surface, out Match found) {
    PastFrame past = HISTORY.frames.at[age];
    Reprojection between = HISTORY.reprojections.at[surface.motion * HISTORY.frame_count + age];
    vec4 then = vec4(center, 1, surface.nearness) * between.to_past;
    if (!(then.z > 0.0)) return HUGE;
    vec2 place = then.xy / then.z;
    vec4 across = vec4(1, 0, 0, surface.slope.x) * between.to_past;
    vec4 up = vec4(0, 1, 0, surface.slope.y) * between.to_past;
    mat2 footprint = mat2(across.xy - place * across.z, up.xy - place * up.z) / then.z;
    vec2 sides = vec2(length(footprint[0]), length(footprint[1]));
    if (!(MAX_MAGNIFICATION * min(sides.x, sides.y) > 1.0)) return HUGE;

    // Where the pixel covers several earlier ones, each age takes another.
    vec2 spread = FILTER_WIDTH * sqrt(max(1.0 - 1.0 / (sides * sides), 0.0));
    vec2 offset = spread * (fract(0.5 + float(age) * R2_STEPS) - 0.5);
    place = floor(place + footprint * offset) + 0.5;
    if (!all(lessThan(abs(2.0 * place - vec2(past.size)), vec2(past.size)))) return HUGE;
    found.past = past.samples.at[uint(place.y) * past.size.x + uint(place.x)];
    if (past.has_moved_objects != 0u && tag_of(found.past) != surface.tag) return HUGE;
    vec4 now = vec4(place, 1, found.past.nearness) * between.to_present;
    found.shift = now.xy / now.z - center;
    vec2 miss = abs(found.shift - offset);
    return now.z > 0.0 ? max(miss.x, miss.y) : HUGE;
}

bool is_at_edge(Surface surfaces[3]) {
    return abs(surfaces[0].nearness - surfaces[2].nearness) >
           EDGE_DEPTH * abs(surfaces[1].nearness);
}

// Of a sample from the pixel's centre, along either axis. Beyond a half, a neighbour may take it
// too, and the network would keep their common noise. But at an edge too few lie within that.
float max_distance(Surface surfaces[3]) { return is_at_edge(surfaces) ? 0.75 : 0.5; }

// A sample within the pixel hides those behind it. Without one, the closest has to do.
bool find_best_match(uint age, vec2 center, Surface surfaces[3], out Match best) {
    float limit = max_distance(surfaces), least = limit;
    [[unroll]] for (int i = 0; i < 3; i++) {
        Match found;
        float miss = find_match(age, center, surfaces[i], found);
        if (miss < least) least = miss, best = found;
        if (least <= 0.5) break;
    }
    return least < limit;
}

vec3 direction_to_eye(uint age, vec2 center, Surface surface) {
    uint index = surface.motion * HISTORY.frame_count + age;
    return safe_normalize(vec4(center, 1, surface.nearness) *
                          HISTORY.reprojections.at[index].to_eye);
}

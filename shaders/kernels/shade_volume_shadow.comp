// Applies the transmittance of media to each new shadow ray, before it is traced.

#include "integrator/shadow_queue.glsl"
#include "volumes/tracking.glsl"

layout(local_size_x = GROUP_SIZE) in;

uint ray_mask;
float roulette_threshold;

bool is_medium_visible(uint medium) {
    return has(MEDIUM(medium).visibility, VISIBILITY_SHADOW) &&
           has(MEDIUM(medium).visibility, ray_mask);
}

void integrate_homogeneous(Ray ray, float from, float to, Coefficients medium) {
    segment.transmittance *= beer_lambert(medium.extinction, to - from);
}
void begin_heterogeneous(Ray ray, float from, float to) {}
void add_cell(inout Tracking tracking, MajorantCell cell) {
    tracking.control += cell.control, tracking.rate += cell.spread;
}
void free_flight(float from, float to, Tracking tracking) {
    segment.transmittance *= beer_lambert(tracking.control, to - from);
}
void collide_at(float t, Coefficients medium, Tracking tracking) {
    segment.transmittance *= null_collision_weight(medium, tracking);
}
float roulette_weight() { return max_component(abs(segment.transmittance)) / roulette_threshold; }

void main() {
    if (gl_GlobalInvocationID.x >= queue_length(QUEUE_ID_SHADOWS)) return;
    uint path_index = queued(QUEUE_ID_SHADOWS, gl_GlobalInvocationID.x), path = path_of(path_index);
    Path shadow = WAVE.paths.at[path_index];
    if (!has(shadow.flags, VISIBILITY_SHADOW) || has(shadow.flags, PATH_FLAG_PASSED_THROUGH)) {
        return;
    }
    if (HAS_SHADOW_LINKS) crossed_blockers = WAVE.links.at[path].y;
    if (has(crossed_blockers, STOPS_AT_UNLISTED)) {
        return;  // it follows a path, which has been through the media
    }

    Ray ray = WAVE.rays.at[path_index];
    uint segments = VOLUME_STATE(path).shadow_segments;
    load_volume_stack(segments == 0u ? path : path_index);
    if (segments == 0u) cross_last_boundary(path, ray.direction);
    else ray.near = VOLUME_STATE(path).shadow_reach;
    ray.far = min(ray.far, ENDLESS);
    init_ray_point(path_index, ray, shadow);
    cross_strands_too(path_index, SHAPE_SPHERE);
    Sampler sequence = segment_sampler(path, FOR_SHADOW_RAYS + segments);
    sequence.seed = mix_bits(sequence.seed, shadow.flags / PATH_STEP);
    init_segment(mix_bits(sequence.seed, sequence.index), sample_1d(sequence, FOR_DISTANCES));
    roulette_threshold = depth_of(shadow.depths, DEPTH_TOTAL) == 0u ? 0.01 : 0.1;

    ray_mask = is_among_catchers(path) ? VISIBILITY_CATCHER : VISIBILITY_SHADOW;
    float reach = track(ray, ray_mask, uvec2(NONE), false);
    bool goes_on = reach < ray.far && segments < MAX_SEGMENTS && segment.transmittance != vec3(0);
    bool arrives = reach >= ray.far && segment.transmittance != vec3(0);
    WAVE.paths.at[path_index].throughput = shadow.throughput * segment.transmittance;
    WAVE.paths.at[path_index].flags =
        arrives ? shadow.flags & ~PATH_FLAG_TRACED : shadow.flags | PATH_FLAG_TRACED;
    VOLUME_STATE(path).shadow_segments = goes_on ? segments + 1u : 0u;
    if (!goes_on) return;
    VOLUME_STATE(path).shadow_reach = reach;
    store_volume_stack(path_index, volume_stack);
    hold_shadow_slot(path), push_shadow_ray(path);
}

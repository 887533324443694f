// Tracks a ray through the media along it, and estimates their transmittance.
//
// In homogeneous media that is exact. Heterogeneous ones use residual ratio tracking (Novák et al.
// 2014): collisions come at the rate of the majorant cell, and each weighs the ray by the
// extinction beyond a control value. That is unbiased at any rate, even one below the extinction.

#include "volumes/media.glsl"
#include "volumes/boundaries.glsl"
#include "volumes/majorants.glsl"
#include "volumes/segment.glsl"

// A ray that needs more goes on in the next iteration, up to MAX_SEGMENTS times.
const uint WORK_PER_ITERATION = 768u, WORK_PER_COLLISION = 4u, WORK_PER_CROSSING = 16u,
           MAX_SEGMENTS = 64u;
// Before each collision. With fewer, lanes in empty space wait for the others' collisions.
const uint CELLS_A_ROUND = 4u;
const float ENDLESS = 1.0e18;

float take_random() {
    float taken = segment.next_u;
    segment.next_u = next_random(segment.random_state);
    return taken;
}

// The control extinction and the collision rate, within one majorant cell.
struct Tracking {
    vec3 control;
    float rate;
    float majorant;  // for its pass
};

// Defined by the kernel that includes this file.
bool is_medium_visible(uint medium);
void integrate_homogeneous(Ray ray, float from, float to, Coefficients medium);
void begin_heterogeneous(Ray ray, float from, float to);
void add_cell(inout Tracking tracking, MajorantCell cell);
void free_flight(float from, float to, Tracking tracking);
void collide_at(float t, Coefficients medium, Tracking tracking);
float roulette_weight();

vec3 beer_lambert(vec3 extinction, float reach) { return exp(min(-extinction * reach, 80.0)); }
vec3 null_collision_weight(Coefficients medium, Tracking tracking) {
    return 1.0 - (medium.extinction - tracking.control) / tracking.rate;
}

bool is_heterogeneous(uint medium) { return HAS_MAJORANTS && !IS_NULL(MEDIUM(medium).cells); }

void russian_roulette() {
    float survival = roulette_weight();
    if (survival < 1.0) {
        segment.transmittance = next_random(segment.random_state) < survival
                                    ? segment.transmittance / survival
                                    : vec3(0);
    }
}

// Between two boundaries. Returns how far it got.
float track_within(Ray ray, float t, float end) {
    Coefficients homogeneous = VACUUM;
    LocalRay local[MAX_OVERLAP];
    uint heterogeneous = 0u;
    for (uint i = 0u; i < volume_stack.count; i++) {
        if (!is_medium_visible(volume_stack.media[i])) continue;
        if (is_heterogeneous(volume_stack.media[i])) {
            local[i] = local_ray(volume_stack.media[i], ray), heterogeneous |= 1u << i;
        } else {
            add_coefficients(homogeneous, volume_stack.media[i], ray.origin, false);
        }
    }
    homogeneous = finite(homogeneous);
    if (heterogeneous == 0u) {
        if (homogeneous != VACUUM) integrate_homogeneous(ray, t, end, homogeneous);
        return end;
    }

    float last = end < ENDLESS ? end : max(t, float(WORLD_REACH));
    float cell_end = t;
    float depth = sample_exponential(take_random());
    bool is_source = homogeneous.scattering != vec3(0) || homogeneous.emission != vec3(0);
    MajorantCell base = MajorantCell(
        homogeneous.extinction, 0.0,
        homogeneous.scattering != vec3(0) ? max_component(abs(homogeneous.extinction)) : 0.0,
        is_source ? 4.0 / max(last - t, 1.0e-10) : 0.0);
    Tracking tracking;
    begin_heterogeneous(ray, t, last);
    while (t < last && segment.transmittance != vec3(0)) {
        if (segment.work >= WORK_PER_ITERATION) return t;
        bool collides = false;
        [[dont_unroll]] for (uint step = 0u; step < CELLS_A_ROUND && !collides && t < last;
                             step++) {
            if (t >= cell_end) {
                cell_end = last, tracking = Tracking(vec3(0), 0.0, 0.0);
                add_cell(tracking, base);
                for (uint i = 0u; i < volume_stack.count; i++) {
                    if (has(heterogeneous, 1u << i)) {
                        add_cell(tracking,
                                 cell_ahead(volume_stack.media[i], local[i], t, cell_end));
                    }
                }
            }
            float ahead = tracking.rate * (cell_end - t);
            collides = depth < ahead;
            float next = collides ? t + depth / tracking.rate : cell_end;
            free_flight(t, next, tracking);
            t = next, depth -= ahead, segment.work++;
        }
        if (collides) {
            Coefficients found = homogeneous;
            for (uint i = 0u; i < volume_stack.count; i++) {
                if (has(heterogeneous, 1u << i)) {
                    add_coefficients(found, volume_stack.media[i], ray.origin + t * ray.direction,
                                     false);
                }
            }
            collide_at(t, finite(found), tracking);
            depth = sample_exponential(take_random());
            segment.work += WORK_PER_COLLISION;
        }
        russian_roulette();
    }
    return end;
}

// From `ray.near`, where `volume_stack` must hold. Returns how far it got, which is `ray.far`
// unless it ran out of work. A ray that `escapes` has left every object, even one that is open.
float track(Ray ray, uint mask, uvec2 left_out, bool escapes) {
    // A boundary that coincides with the surface at the ray's end is not crossed before that.
    Ray within = Ray(ray.origin, ray.near, ray.direction, ray.far * (1.0 - 1.0e-5));
    Crossing crossing = start_at(ray.near);
    for (float t = ray.near; segment.transmittance != vec3(0); segment.work += WORK_PER_CROSSING) {
        crossing = next_crossing(within, crossing, mask, left_out, true);
        bool is_last = crossing.medium == NONE;
        if (is_last && escapes) {
            volume_stack.count = min(volume_stack.count, uint(frame.volumes.world != NONE));
        }
        float end = is_last ? ray.far : crossing.t;
        if (end > t) {
            if (segment.work >= WORK_PER_ITERATION) return t;
            t = track_within(ray, t, end);
        }
        if (is_last || t < end) return t;
        cross_boundary(crossing.medium, crossing.goes_in);
    }
    return ray.far;
}

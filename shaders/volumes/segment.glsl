// The state of the ray segment that a volume kernel is integrating.

#include "common/frame.glsl"

// An equiangular distribution of distances along a ray: see equiangular.glsl.
struct Equiangular {
    float nearest;  // the distance along the ray of its closest point to the light
    float gap;      // from that point to the light
    vec2 range;     // of distances along the ray
    vec2 angles;    // of the ends of that range, as seen from the light
};

const Equiangular NO_LIGHT_NEARBY = Equiangular(0.0, 1.0, vec2(0), vec2(0));

// Shadow rays use only the first group of fields. Whatever is indexed by a variable stays outside:
// drivers would put the whole struct in scratch memory.
struct VolumeSegment {
    // Tracking
    vec3 transmittance;  // the estimate so far
    uint work;           // spent in this iteration
    uint random_state;
    float next_u;  // the first is stratified among a pixel's samples

    // Set from the path before tracking
    bool may_scatter;
    bool is_thorough;  // for camera rays: collides more often, and tracks on after scattering
    bool scatters_as_first_sample;
    vec3 channel_weights;  // the path's throughput, normalised
    float u_scatter, u_light, u_equiangular;

    // Equiangular sampling
    Equiangular equiangular;
    float equiangular_t;  // the sampled distance, or -1

    // Results
    vec3 emitted;
    vec3 scattered;
    uint emitter;                      // the medium that gave the last of `emitted`
    float unscattered;                 // the probability of not having scattered. 0 once it has
    float first_entry;                 // where the first scattering medium begins, or -1
    float first_sample_transmittance;  // through heterogeneous media
    float majorant_depth;  // the optical depth by the bounds on the extinction, or -1 in no medium
};

VolumeSegment segment;

// Leaves the fields that are set from the path.
void init_segment(uint random_state, float first_u) {
    segment.transmittance = vec3(1);
    segment.work = 0u;
    segment.random_state = random_state;
    segment.next_u = first_u;
    segment.equiangular = NO_LIGHT_NEARBY;
    segment.equiangular_t = segment.first_entry = segment.majorant_depth = -1.0;
    segment.emitted = segment.scattered = vec3(0);
    segment.emitter = NONE;
    segment.unscattered = segment.first_sample_transmittance = 1.0;
}

// Finds the exit point of each path that has entered a subsurface medium.
//
// Most walks take a few steps, and some take hundreds. So a thread whose walk has ended takes the
// next from the queue, and does not idle beside the longest one (Aila and Laine 2009).

#include "trace/node_rays.glsl"
#include "state/queues.glsl"
#include "subsurface/burley.glsl"
#include "subsurface/random_walk.glsl"

// A walk pauses until the next iteration after every so many of its steps.
const uint STEPS_PER_ITERATION = 64u;
// After so many steps a thread takes no new walk. There is a thread for each, so none is left.
const uint STEPS_PER_THREAD = 128u;
const uint STEPS_PER_PROBE = 8u;  // what a probe for Burley's profile counts as

struct Walker {
    uint path_index;
    Walk walk;
    SubsurfaceMedium medium;
    Sampler sequence;
    Ray ray;
    Hit hit;
    vec3 throughput;
};

bool is_probe(Walk walk) { return HAS_DIFFUSION_PROFILE && walk.method == WALK_METHOD_BURLEY; }

// Returns false if the queue is empty.
bool take_walker(inout Walker walker) {
    uint position;
    TAKE_NUMBER(WAVE.queues.at[QUEUE_ID_WALKS].taken, position)
    if (position >= queue_length(QUEUE_ID_WALKS)) return false;
    uint path_index = walker.path_index = WAVE.walkers.at[position];
    enter_time_of(path_index);
    Path path = WAVE.paths.at[path_index];
    walker.walk = WAVE.walks.at[path_index];
    walker.ray = WAVE.rays.at[path_index];
    walker.hit = WAVE.hits.at[path_index];
    walker.throughput = path.throughput;
    walker.sequence = path_sampler(path_index);
    walker.sequence.seed = mix_bits(walker.sequence.seed, sample_key(path.flags, FOR_BSDF));
    if (!is_probe(walker.walk)) walker.medium = begin_random_walk(walker.walk, walker.throughput);
    return true;
}

void hand_over(Walker walker, bool is_out) {
    uint path_index = walker.path_index;
    Hit hit =
        Hit(0.0, walker.hit.instance, walker.hit.primitive, NONE, walker.hit.barycentrics, 0u, 0u);
    if (is_out) {
        // `shade_surface` sees the exit as if from outside.
        walker.ray.direction = -walker.ray.direction;
        hit.material = triangle_material(hit.instance, hit.primitive);
    } else {
        WAVE.walks.at[path_index].classical = walker.walk.classical;
        WAVE.walks.at[path_index].guided = walker.walk.guided;
        WAVE.walks.at[path_index].steps = walker.walk.steps;
    }
    WAVE.hits.at[path_index] = hit;
    WAVE.rays.at[path_index] = walker.ray;
    WAVE.paths.at[path_index].throughput = walker.throughput;
    WAVE.paths.at[path_index].flags &= ~PATH_FLAG_TRACED;
    PUSH(QUEUE_ID_PATHS, path_index)
}

void main() {
    Walker walker;
    bool is_walking = false;
    for (uint steps = 0u; is_walking || steps < STEPS_PER_THREAD;) {
        if (!is_walking) {
            if (!take_walker(walker)) break;
        }
        bool is_out = true;
        if (is_probe(walker.walk)) {
            probe_for_exit(walker.walk, walker.sequence, walker.ray, walker.hit, walker.throughput);
            steps += STEPS_PER_PROBE;
        } else {
            is_out = take_step(walker.walk, walker.medium, walker.sequence, walker.ray, walker.hit,
                               walker.throughput);
            steps++;
        }
        bool is_alive = walker.throughput != vec3(0) && is_finite(walker.throughput);
        is_walking = is_alive && !is_out && walker.walk.steps % STEPS_PER_ITERATION != 0u;
        if (is_alive && !is_walking) hand_over(walker, is_out);
    }
}

// Traces the paths' rays, or with SHADOW_RAYS their shadow rays.

#include "generated/route.glsl"
#include "state/queues.glsl"
#include "trace/valid_ray.glsl"

const uint RAY_QUEUE = SHADOW_RAYS ? QUEUE_ID_SHADOWS : QUEUE_ID_PATHS;

// Defined by the kernel that includes this file. The first returns whether there is a ray to trace.
// The second follows it in any case, and returns false to have the ray traced once more.
bool begin_ray(uint path_index, out Ray ray, out uint mask);
bool end_ray(uint path_index);

#if TAKES_FURTHER_RAYS
// The longest walk in a subgroup is about twice the mean. So once half of its threads have ended
// theirs, they take new rays from the queue (Aila and Laine 2009).

// After so many rounds a thread takes no new ray. There is a thread for each, so none is left.
const uint ROUNDS_PER_THREAD = 256u;

// Returns false if the queue is empty.
bool take_ray() {
    if (WAVE.queues.at[RAY_QUEUE].taken >= queue_length(RAY_QUEUE)) return false;
    TAKE_NUMBER(WAVE.queues.at[RAY_QUEUE].taken, WORK_INDEX)
    return WORK_INDEX < queue_length(RAY_QUEUE);
}

uint thread_count(bool counts) { return subgroupBallotBitCount(subgroupBallot(counts)); }

void main() {
    Traversal traversal;
    bool is_walking = false;
    uint path_index = NONE;
    for (uint rounds = 0u;; rounds++) {
        if (!is_walking) {
            if (path_index == NONE || end_ray(path_index)) {
                if (rounds >= ROUNDS_PER_THREAD || !take_ray()) return;
                path_index = queued(RAY_QUEUE, WORK_INDEX);
            }
            Ray ray;
            uint mask;
            is_walking = begin_ray(path_index, ray, mask) && is_traceable(ray);
            traversal = begin_walk(WideNodeArray(frame.tlas), ray, mask);
        }
        uint few = thread_count(true) / 2u;
        do {
            if (is_walking) is_walking = take_round(traversal), rounds++;
        } while (thread_count(is_walking) > few);
    }
}
#else
void main() {
    if (WORK_INDEX >= queue_length(RAY_QUEUE)) return;
    uint path_index = queued(RAY_QUEUE, WORK_INDEX);
    do {
        Ray ray;
        uint mask;
        if (begin_ray(path_index, ray, mask) && is_traceable(ray)) traverse(ray, mask);
    } while (!end_ray(path_index));
}
#endif

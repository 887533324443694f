// Ends an iteration: what was pushed becomes what the next one reads.

#include "state/queues.glsl"
#include "state/results.glsl"

layout(local_size_x = 1) in;

uint swap_queue(uint id) {
    Queue queue = WAVE.queues.at[id];
    uint count = queue.pushed;
    WAVE.queues.at[id] =
        Queue(launch_for(count), count, 0u, 1u - queue.reading, queue.total + count, 0u);
    return count;
}

// Gives the film the pixels whose paths have all ended, and their room in the ring to new paths.
void queue_pixels() {
    PATHS_STARTED = min(PATHS_STARTED, RESULT_RING.end);
    uint samples = frame.batch.sample_count;
    uint before = WAVE.queues.at[QUEUE_ID_PIXELS].total + queue_length(QUEUE_ID_PIXELS);
    uint most = before + 2u * WAVE.capacity;  // no launch may be larger
    uint ended = min(min(RESULT_RING.oldest, PATHS_STARTED) / samples, most);
    Launch launch = launch_for(ended - before);
    WAVE.queues.at[QUEUE_ID_PIXELS] = Queue(launch, ended - before, 0u, 0u, before, 0u);
    launch.groups.y = samples;
    WAVE.queues.at[QUEUE_ID_RESULTS].launch = launch;
    RESULT_RING = ResultRing(NONE, min(ended * samples + WAVE.result_capacity, batch_paths()));
}

void main() {
    uint count = swap_queue(QUEUE_ID_PATHS) + swap_queue(QUEUE_ID_SHADOWS);
    uint iterations = WAVE.queues.at[QUEUE_ID_BOTH].total + min(count, 1u);
    WAVE.queues.at[QUEUE_ID_BOTH] = Queue(launch_for(count), count, 0u, 0u, iterations, 0u);
    queue_pixels();
}

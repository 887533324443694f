// What the paths of a batch leave for the film: their radiance, and then the fields of their pass
// data that passes accumulate. The results lie in a ring, by the paths' numbers within the batch.

#include "common/frame.glsl"
#include "common/math.glsl"

#define PATHS_STARTED frame.wavefront.queues.at[QUEUE_ID_SLOTS].taken
#define RESULT_RING frame.wavefront.result_ring.at[0]
#define RESULT(result, index) frame.wavefront.results.at[(result) + (index)]

uint result_of(uint path_id) {
    return path_id % frame.wavefront.result_capacity * frame.wavefront.result_size;
}

float result_field(uint path_id, uint field) {
    return FloatArray(frame.wavefront.results).at[4u * (result_of(path_id) + 1u) + field];
}

uint batch_paths() { return frame.batch.pixel_count * frame.batch.sample_count; }

// Stores the results of the paths that have ended, and starts the batch's next ones in their slots.
// Which slot a path gets depends on the order of threads, but its result does not.

#include "camera/rays.glsl"
#include "camera/texels.glsl"
#include "common/sampler.glsl"
#include "film/pixels.glsl"
#include "guiding/training.glsl"
#include "state/queues.glsl"
#include "state/pass_data.glsl"
#include "state/results.glsl"
#include "volumes/state.glsl"

layout(local_size_x = GROUP_SIZE) in;

const uint FILTER_STEPS = 256u;

// Filter importance sampling: all samples have the same weight.
float filter_offset(float u) {
    float at = u * float(FILTER_STEPS);
    FloatArray offsets = frame.film.filter_offsets;
    return mix(offsets.at[uint(at)], offsets.at[uint(at) + 1u], fract(at));
}

void store_results(uint path_index) {
    uint result = result_of(WAVE.path_ids.at[path_index]);
    RESULT(result, 0u) = WAVE.radiance.at[path_index];
    for (uint i = 1u; i < WAVE.result_size; i++)
        RESULT(result, i) = PASS_VECTOR(path_index, i - 1u);
}

#if IS_BAKING
// As in Cycles, the path starts in the world's medium, even inside another.
void start_in_world(uint path_index) {
    if (!HAS_VOLUMES) return;
    VOLUME_STATE(path_index) = NEW_VOLUME_STATE;
    keep_only_world();
    store_volume_stack(path_index, volume_stack);
}

Ray first_ray(uint path_index, vec4 u, inout Path path) {
    uint index = texel_index(path_index);
    Texel texel = frame.bake.texels.at[index];
    FirstHit first = hit_world(vec3(0, 0, 1));
    if (is_on_surface(texel)) {
        vec2 within = path_sample(path_index) == 0u ? vec2(0.5) : u.xy;
        first = hit_texel(texel, frame.bake.differentials.at[index], within);
    } else {
        path.throughput = vec3(0);
    }
    WAVE.hits.at[path_index] = first.hit;
    path.flags |= PATH_FLAG_HIT_LAMPS, path.cone_width = first.footprint;
    start_in_world(path_index);
    return first.ray;
}
#else
Ray first_ray(uint path_index, vec4 u, inout Path path) {
    uint pixel = path_pixel(path_index);
    vec2 pixel_size = 1.0 / vec2(frame.film.size);
    vec2 offset = vec2(filter_offset(u.x), filter_offset(u.y));
    // Passes that hold only the first sample take it at the centre.
    if (wants(FIELD_HAS_DATA_PASSES) && path_sample(path_index) == 0u) offset = vec2(0);
    write(path_index, FIELD_SUBPIXEL, pack_subpixel(offset));
    vec2 uv = (vec2(pixel & 0xFFFFu, pixel >> 16) + 0.5 + offset) * pixel_size;
    return camera_ray(path_index, uv, pixel_size, u.zw, path);
}
#endif

void start_path(uint path_index) {
    Path path = Path(vec3(1), VISIBILITY_CAMERA | PATH_FLAG_SEES_FILM, uvec2(0), 0.0, 0.0);
    Sampler sequence = path_sampler(path_index);
    if (WANTS_DENOISING_THROUGHPUT && frame.camera.aperture.is_open != 0u) {
        sequence = white_sampler(sequence);
    }
    vec4 u = sample_4d(sequence, FOR_CAMERA);
    if (is_time_in_camera_sample()) u = u.zwxy;
    init_pass_data(path_index), init_training(path_index);
    WAVE.rays.at[path_index] = first_ray(path_index, u, path);
    WAVE.paths.at[path_index] = path;
    WAVE.radiance.at[path_index] = vec4(0);
    leave_no_strand(path_index), leave_no_strand(shadow_index(path_index));
    PUSH(QUEUE_ID_PATHS, path_index)
}

// Returns whether the batch had a path that may start.
bool take_path(uint path_index) {
    if (path_index >= WAVE.slot_limit || PATHS_STARTED >= RESULT_RING.end) return false;
    uint id, samples = frame.batch.sample_count;
    TAKE_NUMBER(PATHS_STARTED, id)
    if (id >= RESULT_RING.end) return false;
    WAVE.path_ids.at[path_index] = id;
    uint first = id / samples;
    while (is_repeated(first)) first--;
    WAVE.path_samples.at[path_index] =
        uvec2(frame.film.pixels.at[first], frame.batch.first_sample + id - first * samples);
    return true;
}

// Returns the number of the path that the slot then has, or NONE.
uint refill(uint path_index) {
    uint state = WAVE.slot_states.at[path_index];
    if (state == SLOT_STATE_ENDED) store_results(path_index);
    bool is_in_use = state == SLOT_STATE_QUEUED;
    if (!is_in_use && take_path(path_index)) start_path(path_index), is_in_use = true;
    if (is_in_use || state != SLOT_STATE_EMPTY) {
        WAVE.slot_states.at[path_index] = is_in_use ? SLOT_STATE_ENDED : SLOT_STATE_EMPTY;
    }
    return is_in_use ? WAVE.path_ids.at[path_index] : NONE;
}

shared uint oldest;

void main() {
    bool is_first = gl_LocalInvocationID.x == 0u;
    if (is_first) oldest = NONE;
    barrier();
    uint path_index = gl_GlobalInvocationID.x;
    if (path_index < queue_length(QUEUE_ID_SLOTS)) atomicMin(oldest, refill(path_index));
    barrier();
    if (is_first && oldest < RESULT_RING.oldest) atomicMin(RESULT_RING.oldest, oldest);
}

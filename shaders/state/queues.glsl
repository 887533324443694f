// Stages pass path indices to each other through queues. A stage pushes a path once, or it ends.

#include "common/frame.glsl"
#include "common/math.glsl"

#define WAVE frame.wavefront

const Hit NO_HIT = Hit(HUGE, NONE, NONE, NONE, vec2(0), 0u, 0u);

// Adds one for each caller, and gives each its own number. All callers must name one counter.
#if HAS_SUBGROUP_BALLOT
// The callers must meet again after the `if`, which only maximal reconvergence promises. Blender
// 4.2's compiler does not know it by name.
#extension GL_EXT_spirv_intrinsics : require
spirv_execution_mode(extensions = ["SPV_KHR_maximal_reconvergence"], 6023);
#define TAKE_NUMBER(counter, number)                                                       \
    {                                                                                      \
        uvec4 callers = subgroupBallot(true);                                              \
        uint first = 0u;                                                                   \
        if (subgroupElect()) first = atomicAdd(counter, subgroupBallotBitCount(callers));  \
        number = subgroupBroadcastFirst(first) + subgroupBallotExclusiveBitCount(callers); \
    }
#else
#define TAKE_NUMBER(counter, number) number = atomicAdd(counter, 1u);
#endif

uint queue_start(uint queue, uint half_index) { return (2u * queue + half_index) * WAVE.capacity; }
uint queue_length(uint queue) { return WAVE.queues.at[queue].count; }

uint queued(uint queue, uint index) {
    return WAVE.queued.at[queue_start(queue, WAVE.queues.at[queue].reading) + index];
}

uint shadow_index(uint path) { return path + WAVE.capacity; }
uint path_of(uint path_index) {
    return path_index < WAVE.capacity ? path_index : path_index - WAVE.capacity;
}

void set_pushed(uint queue, uint index, uint path_index) {
    WAVE.queued.at[queue_start(queue, 1u - WAVE.queues.at[queue].reading) + index] = path_index;
    WAVE.slot_states.at[path_of(path_index)] = SLOT_STATE_QUEUED;
}

#define PUSH(queue, path_index)                             \
    {                                                       \
        uint position;                                      \
        TAKE_NUMBER(WAVE.queues.at[queue].pushed, position) \
        set_pushed(queue, position, path_index);            \
    }

// For a ray that does not start on a surface.
void leave_no_strand(uint path_index) {
    if (STRAND_SHAPES != 0 || HAS_SELF_SKIPPING) WAVE.left_strands.at[path_index] = uvec2(NONE);
}

Launch launch_for(uint count) {
    return Launch(uvec3((count + GROUP_SIZE - 1u) / GROUP_SIZE, 1, 1), uvec3(count, 1, 1));
}

// Whether a path cannot scatter at a material.
bool ends_at(uint path_flags, uint material) {
    bool is_transparent = has(frame.materials.at[material].flags, MATERIAL_FLAG_TRANSPARENT);
    return has(path_flags, PATH_FLAG_LAST_SURFACE | PATH_FLAG_LOST_ROULETTE) ||
           has(path_flags, PATH_FLAG_OUT_OF_BOUNCES) && !is_transparent;
}

// A holdout object cuts its hole even where a path ends for want of transparent bounces.
bool may_end_at_holdout(uint path_flags) {
    const uint NEEDED = PATH_FLAG_SEES_FILM | PATH_FLAG_LAST_SURFACE;
    return (path_flags & (NEEDED | PATH_FLAG_LOST_ROULETTE)) == NEEDED;
}

bool is_dead_end(uint path_flags, uint material) {
    bool emits = has(frame.materials.at[material].flags, MATERIAL_FLAG_EMITS);
    return !emits && ends_at(path_flags, material) && !may_end_at_holdout(path_flags);
}

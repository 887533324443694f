// What the kernels that build the software BVH share. They work on many trees at once.

#include "common/frame.glsl"
#include "common/math.glsl"
#include "generated/bvh.glsl"

layout(local_size_x = GROUP_SIZE) in;
layout(push_constant) uniform Arguments {
    BuildArray builds;
    uint stage;  // counts the sort's passes and then the rounds of merges. Or the level of nodes
    uint is_halving;
};

#define BUILD builds.at[0]
#define THREAD gl_LocalInvocationID.x
#define GROUP gl_WorkGroupID.x

// Each work group takes one stretch of a list, GROUP_SIZE items at a time.
struct Stretch {
    uint start;
    uint end;
};

Stretch stretch_of(uint count) {
    uint size = (count / (gl_NumWorkGroups.x * GROUP_SIZE) + 1u) * GROUP_SIZE;
    return Stretch(min(GROUP * size, count), min((GROUP + 1u) * size, count));
}

// Of the list of clusters that this stage reads, and of the one that it writes.
#define LISTED(place) BUILD.order.at[(stage & 1u) * BUILD.leaf_count + (place)]
#define NEXT_LISTED(place) BUILD.order.at[(~stage & 1u) * BUILD.leaf_count + (place)]
#define LIST_LENGTH BUILD.list_lengths.at[stage & 1u]
#define NEXT_LIST_LENGTH BUILD.list_lengths.at[~stage & 1u]

// Among the visits.
uint start_of_level(uint level) {
    uint start = 0u;
    for (uint above = 0u; above < level; above++) start += BUILD.level_sizes.at[above];
    return start;
}

struct Box {
    vec3 low;
    vec3 high;
};

Box empty_box() { return Box(vec3(HUGE), vec3(-HUGE)); }
Box joined(Box a, Box b) { return Box(min(a.low, b.low), max(a.high, b.high)); }
Box box_of(Cluster cluster) { return Box(cluster.low, cluster.high); }

float half_area(Box box) {
    vec3 size = box.high - box.low;
    return fma(size.x, size.y + size.z, size.y * size.z);
}

bool has_edge(uvec3 triangle, uvec2 edge) {
    return edge.x != edge.y && any(equal(triangle, edge.xxx)) && any(equal(triangle, edge.yyy));
}

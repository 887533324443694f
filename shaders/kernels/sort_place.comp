#include "state/sort.glsl"

layout(local_size_x = GROUP_SIZE) in;

void main() {
    uint index = gl_GlobalInvocationID.x;
    if (index >= queue_length(QUEUE_ID_BOTH)) return;
    uvec2 place = WAVE.ranks.at[index];
    if (place.x != NONE) {
        WAVE.sorted.at[WAVE.bins.at[place.x].first + place.y] = path_to_sort(index);
    }
}

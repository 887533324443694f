// What a walk of the software BVH has put off.

#include "common/frame.glsl"
#include "common/math.glsl"

uint stack[2u * BVH_STACK + 2u];
uint stack_height;

#if SHADOW_RAYS
void push(uint reference, float distance) { stack[stack_height++] = reference; }
uint pop(float far) { return stack[--stack_height]; }
#else
// A ray that wants its nearest hit also keeps where it enters each, to skip what lies behind a hit.
// That is only a shortcut, so the few entries above these go without.
const uint KEPT_DISTANCES = 16u;

#if IS_RAY_GENERATION
float entry_distances[KEPT_DISTANCES];
#define ENTRY_DISTANCE entry_distances[stack_height]
#else
shared float entry_distances[KEPT_DISTANCES][GROUP_SIZE];
#define ENTRY_DISTANCE entry_distances[stack_height][gl_LocalInvocationIndex]
#endif

void push(uint reference, float distance) {
    if (stack_height < KEPT_DISTANCES) ENTRY_DISTANCE = distance;
    stack[stack_height++] = reference;
}

uint pop(float far) {
    do stack_height--;
    while (stack_height < KEPT_DISTANCES && ENTRY_DISTANCE > far * (1.0 + 1.0e-6));
    return stack[stack_height];
}
#endif

// It is never skipped.
void push_marker(uint marker) { push(marker, -HUGE); }

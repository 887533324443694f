// What a walk of the software BVH has put off.

#include "common/frame.glsl"
#include "common/math.glsl"

const uint STACK_SIZE = 2u * BVH_STACK + 2u;
uint stack_height;

#if SHADOW_RAYS
uint stack[STACK_SIZE];

void push(uint reference, float distance) { stack[stack_height++] = reference; }
uint pop(float far) { return stack[--stack_height]; }
#else
// A ray that wants its nearest hit also keeps where it enters each, to skip what lies behind a hit.
uvec2 stack[STACK_SIZE];

void push(uint reference, float distance) {
    stack[stack_height++] = uvec2(reference, floatBitsToUint(distance));
}

uint pop(float far) {
    uvec2 entry;
    do entry = stack[--stack_height];
    while (uintBitsToFloat(entry.y) > far * (1.0 + 1.0e-6));
    return entry.x;
}
#endif

// It is never skipped.
void push_marker(uint marker) { push(marker, -HUGE); }

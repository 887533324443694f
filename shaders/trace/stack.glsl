// What a walk of the software BVH has put off.

#include "common/frame.glsl"
#include "common/math.glsl"

// A ray that wants its nearest hit also keeps where it enters each, to skip what lies behind a hit.
#define CULLS_ON_POP (!SHADOW_RAYS)

// The lowest entries can be in shared memory, which only compute shaders have.
#ifndef SHARED_STACK
#define SHARED_STACK 0
#endif

#if CULLS_ON_POP
#define StackEntry uvec2
#else
#define StackEntry uint
#endif

StackEntry stack[2 * BVH_STACK + 2 - SHARED_STACK];
uint stack_height;

#if SHARED_STACK
shared StackEntry shared_stack[SHARED_STACK][GROUP_SIZE];

void push_entry(StackEntry entry) {
    if (stack_height < SHARED_STACK) {
        shared_stack[stack_height][gl_LocalInvocationID.x] = entry;
    } else {
        stack[stack_height - SHARED_STACK] = entry;
    }
    stack_height++;
}

StackEntry pop_entry() {
    if (--stack_height < SHARED_STACK) return shared_stack[stack_height][gl_LocalInvocationID.x];
    return stack[stack_height - SHARED_STACK];
}
#else
void push_entry(StackEntry entry) { stack[stack_height++] = entry; }
StackEntry pop_entry() { return stack[--stack_height]; }
#endif

#if CULLS_ON_POP
void push(uint reference, float distance) {
    push_entry(uvec2(reference, floatBitsToUint(distance)));
}

uint pop(float far) {
    uvec2 entry;
    do entry = pop_entry();
    while (uintBitsToFloat(entry.y) > far * (1.0 + 1.0e-6));
    return entry.x;
}
#else
void push(uint reference, float distance) { push_entry(reference); }
uint pop(float far) { return pop_entry(); }
#endif

// It is never skipped.
void push_marker(uint marker) { push(marker, -HUGE); }

// A material's closures, as the graph compiler lists them in the value buffer.

#include "scene/values.glsl"

struct Closure {
    uint kind;
    uint record;  // its kind, its length in words, its weight, then its parameters
    uint slot;
};

const uint IN_REGISTER = 0xFFC00000u;

float operand(uint slot, uint at) {
    uint word = value_uint(at);
    return word >= IN_REGISTER ? REGISTER(slot, word - IN_REGISTER) : uintBitsToFloat(word);
}

Closure closure_at(uint record, uint slot) { return Closure(value_uint(record), record, slot); }
uint next_record(Closure closure) { return closure.record + value_uint(closure.record + 1u); }
float closure_weight(Closure closure) { return operand(closure.slot, closure.record + 2u); }

float parameter_float(Closure closure, uint offset) {
    return operand(closure.slot, closure.record + 3u + offset);
}

vec3 parameter_vec3(Closure closure, uint offset) {
    uint at = closure.record + 3u + offset;
    uint word = value_uint(at);
    if (word < IN_REGISTER) return value_vec3(at);
    uint first = word - IN_REGISTER;
    return vec3(REGISTER(closure.slot, first), REGISTER(closure.slot, first + 1u),
                REGISTER(closure.slot, first + 2u));
}

#include "generated/parameters.glsl"

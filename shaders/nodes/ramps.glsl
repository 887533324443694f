// Tables of `intervals + 1` floats in the value buffer, evenly spaced over 0..1.

#include "scene/values.glsl"

// Clamped again as an integer, because a NaN may survive the first clamp.
uint table_entry(uint table, int last, float position) {
    return table + uint(clamp(int(clamp(position, 0.0, float(last))), 0, last));
}

float table_step(uint table, int intervals, float x) {
    return value_float(table_entry(table, intervals, x * intervals));
}

float table_linear(uint table, int intervals, float x) {
    uint entry = table_entry(table, intervals - 1, x * intervals);
    vec2 ends = value_vec2(entry);
    return ends.x + (x * intervals - float(entry - table)) * (ends.y - ends.x);
}

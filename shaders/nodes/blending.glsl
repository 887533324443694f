// The blend modes that take more than a line, for one channel.

#include "common/math.glsl"

float overlay(float base, float layer) {
    return base < 0.5 ? 2.0 * base * layer : 1.0 - 2.0 * (1.0 - base) * (1.0 - layer);
}

float color_burn(float base, float layer, float factor) {
    float divisor = 1.0 - factor + factor * layer;
    return divisor > 0.0 ? saturate(1.0 - (1.0 - base) / divisor) : 0.0;
}

float color_dodge(float base, float layer, float factor) {
    float divisor = 1.0 - factor * layer;
    return divisor > 0.0 ? min(base / divisor, 1.0) : float(base != 0.0);
}

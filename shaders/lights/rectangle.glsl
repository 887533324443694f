// Sampling a rectangle by the solid angle that it covers (after Ureña, Fajardo and King 2013).

#include "common/math.glsl"

// Below this, sampling by area is as good, and the angles are too imprecise.
const float SMALL_SOLID_ANGLE = 0.05;

// Seen from the origin: it spans `low` to `high` in the plane z = height.
struct Rectangle {
    vec2 low, high;
    float height;
};

// The signed solid angle of the strip between x = 0 and `x`.
float strip_angle(Rectangle shape, float x) {
    vec2 y = vec2(shape.low.y, shape.high.y);
    vec2 corner = atan(x * y / (shape.height * sqrt(x * x + y * y + square(shape.height))));
    return corner.y - corner.x;
}

float rectangle_pdf(Rectangle shape, float reach) {
    float solid_angle = strip_angle(shape, shape.high.x) - strip_angle(shape, shape.low.x);
    if (solid_angle > SMALL_SOLID_ANGLE) return 1.0 / solid_angle;
    vec2 size = shape.high - shape.low;
    return reach / size.x * (reach / size.y) * (reach / shape.height);
}

vec2 sample_rectangle(Rectangle shape, vec2 u) {
    float begin = strip_angle(shape, shape.low.x), end = strip_angle(shape, shape.high.x);
    if (end - begin <= SMALL_SOLID_ANGLE) return mix(shape.low, shape.high, u);
    // With s and b the sines of the angles to x and y, a corner's angle is asin(s b).
    // Solving for the s whose strip has the wanted angle gives x.
    vec2 y = vec2(shape.low.y, shape.high.y);
    vec2 b = y * inversesqrt(y * y + square(shape.height));
    float angle = mix(begin, end, u.x);
    float s = sin(angle) / length(vec2(b.y - b.x * cos(angle), b.x * sin(angle)));
    float x = shape.height * s * inversesqrt(max(1.0 - s * s, 1.0e-12));
    x = clamp(x, shape.low.x, shape.high.x);
    // Along that line, the sine of the elevation is uniform.
    float reach = length(vec2(x, shape.height));
    vec2 sines = y * inversesqrt(y * y + reach * reach);
    float sine = mix(sines.x, sines.y, u.y);
    return vec2(x, clamp(reach * sine * inversesqrt(max(1.0 - sine * sine, 1.0e-12)), y.x, y.y));
}

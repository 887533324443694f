// Cuts the plane into wedges, one for each side of a polygon with rounded corners, and gives each
// wedge coordinates along and across its side. A fractional count ends in one narrower wedge.
// Angles called `spread` are half a wedge's, and a side is 1 from the centre in its wedge's units.

#include "common/math.glsl"

struct RadialTile {
    vec3 coordinates;
    float id;
    float width;
    float rotation;
};

// Finite even for the wedges of a polygon with two sides.
float half_side(float spread) { return sin(spread) / max(cos(spread), 1.0e-7); }

// Half a side: straight from its middle, and then an arc up to the wedge's border.
struct HalfSide {
    float straight;  // both are angles, seen from the centre
    float arc;
    float roundness;
};

HalfSide rounded_side(float spread, float roundness) {
    float straight = atan((1.0 - roundness) * half_side(spread));
    return HalfSide(straight, max(spread - straight, 0.0), roundness);
}

// The circle that rounds a corner on the X axis, in the units of the wedge below the axis.
struct CornerCircle {
    vec2 centre;
    float radius;
};

CornerCircle corner_circle(float spread_below, float spread_above, float roundness) {
    float side = half_side(spread_below);
    float radius = roundness * side / half_side(0.5 * (spread_below + spread_above));
    vec2 outward = vec2(cos(spread_below), -sin(spread_below)), along = vec2(-outward.y, outward.x);
    return CornerCircle((1.0 - radius) * outward + (1.0 - roundness) * side * along, radius);
}

// A circle that fits the narrow wedge rounds less of its wide neighbour.
HalfSide side_above(CornerCircle circle, float spread) {
    vec2 touch = circle.centre + circle.radius * vec2(cos(spread), sin(spread));
    float arc = max(atan(touch.y, touch.x), 0.0);
    return HalfSide(spread - arc, arc, 1.0 - half_side(spread - arc) / half_side(spread));
}

float distance_to_circle(CornerCircle circle, float angle) {
    vec2 ray = vec2(cos(angle), sin(angle));
    float miss = ray.x * circle.centre.y - ray.y * circle.centre.x;
    return dot(ray, circle.centre) + safe_sqrt(square(circle.radius) - square(miss));
}

// The coordinate along the side is a length on the straight part, and an angle near the corner.
// Over the first part of the arc, its rate eases from `height` to 1.
float along_arc(HalfSide side, float height, float angle) {
    float eased = (1.0 - side.roundness) * side.arc;
    float easing = angle < eased ? angle - 0.5 * square(angle) / eased : 0.5 * eased;
    return height * half_side(side.straight) + angle + (height - 1.0) * easing;
}

RadialTile radial_tiling(vec3 p, float sides, float roundness, bool is_normalized) {
    sides = max(sides, 2.0);
    roundness = saturate(roundness);
    float radius = length(p.xy), angle = radius > 0.0 ? atan(p.y, p.x) : 0.0;
    if (angle < 0.0) angle += TAU;

    float wide = PI / sides, narrow = fract(sides) * wide;
    float id = min(floor(angle / (2.0 * wide)), ceil(sides) - 1.0);
    bool is_narrow = id == floor(sides);
    float spread = is_narrow ? narrow : wide;
    float middle = 2.0 * wide * id + spread, turn = clamp(angle - middle, -spread, spread);
    bool borders_narrow = narrow > 0.0 && id == (turn < 0.0 ? 0.0 : floor(sides) - 1.0);

    float below = borders_narrow ? narrow : spread;
    CornerCircle circle = corner_circle(below, wide, roundness);
    HalfSide own = rounded_side(spread, roundness);
    HalfSide side = borders_narrow ? side_above(circle, wide) : own;
    float narrow_unit = narrow > 0.0 ? cos(wide) / cos(narrow) : 1.0;
    float unit = is_narrow ? narrow_unit : 1.0;

    // Two straight sides never meet, so they have no corner, and no length to measure by.
    bool is_endless = sides == 2.0 && roundness < 1.0;
    float height = radius * cos(turn), along = radius * sin(abs(turn));
    float extent = along_arc(side, height, side.arc);
    float to_border = spread - abs(turn), into_arc = side.arc - to_border;
    if (into_arc > 0.0 && !is_endless) {
        height = radius / distance_to_circle(circle, borders_narrow ? to_border : -to_border);
        if (borders_narrow) height *= narrow_unit;
        float start_height = radius * cos(side.straight);
        along = along_arc(side, start_height, into_arc);
        extent = mix(along_arc(side, height, side.arc), along_arc(side, start_height, side.arc),
                     into_arc / side.arc);
    }
    along = radius > 0.0 ? sign(turn) * along : 0.0;

    float share = is_endless ? along : safe_divide(along, extent);
    vec2 coordinates = is_normalized ? vec2(0.5 + 0.5 * share, unit * height)
                                     : vec2(unit * along, unit * height - 1.0);
    float width = is_endless ? 0.0 : unit * along_arc(own, 1.0 / unit, own.arc);
    return RadialTile(vec3(coordinates, 0.0), id, width, middle);
}

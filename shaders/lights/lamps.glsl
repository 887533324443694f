// Point, spot, area and sun lamps: sampling, intersection and radiance.

#include "common/frame.glsl"
#include "common/warps.glsl"
#include "lights/rectangle.glsl"

struct LampValue {
    vec3 radiance;
    float pdf;
};

bool is_area(Lamp lamp) {
    return lamp.kind == LIGHT_KIND_RECTANGLE || lamp.kind == LIGHT_KIND_ELLIPSE;
}

// Area lamps

mat3 area_axes(Lamp lamp) {
    return mat3(normalize(lamp.side_u), normalize(lamp.side_v), -lamp.axis);
}
vec2 half_size(Lamp lamp) { return vec2(length(lamp.side_u), length(lamp.side_v)); }

// What is sampled of a lamp's plane: a rectangle, or the ellipse that fits in it.
struct LampPart {
    mat3 axes;
    Rectangle bounds;
    float round_area;  // of that ellipse, or 0 for the rectangle
};

// Light reaches `origin` from where the lamp overlaps the circle that its spread allows. This is
// the smallest of three shapes that hold that part: the lamp, the circle, or the overlap's bounds.
LampPart part_to_sample(Lamp lamp, vec3 origin) {
    mat3 axes = area_axes(lamp);
    vec3 centre = (lamp.position - origin) * axes;
    vec2 size = half_size(lamp);
    bool is_round = lamp.kind == LIGHT_KIND_ELLIPSE;
    Rectangle whole = Rectangle(centre.xy - size, centre.xy + size, centre.z);
    float round_area = is_round ? PI * size.x * size.y : 0.0;
    if (lamp.falloff == 0.0) return LampPart(axes, whole, round_area);

    float radius = centre.z * lamp.cone, apart = length(centre.xy);
    vec2 limit = vec2(radius);
    if (is_round && abs(size.x - size.y) < 1.0e-6 * size.x && apart > 0.0) {
        // Two circles overlap in a lens, whose bounds are tightest along their centres.
        axes[0] = mat2x3(axes) * (centre.xy / apart), axes[1] = cross(axes[2], axes[0]);
        whole.low = vec2(apart, 0) - size, whole.high = vec2(apart, 0) + size;
        float to_chord = 0.5 * (apart + (square(radius) - square(size.x)) / apart);
        if (to_chord > 0.0 && to_chord < apart)
            limit.y = safe_sqrt(square(radius) - square(to_chord));
    }
    Rectangle overlap = Rectangle(max(whole.low, -limit), min(whole.high, limit), centre.z);
    vec2 sides = max(overlap.high - overlap.low, 0.0);
    float circle_area = PI * square(radius);
    if (!is_round || sides.x * sides.y < min(round_area, circle_area))
        return LampPart(axes, overlap, 0.0);
    if (circle_area < round_area) whole.low = vec2(-radius), whole.high = vec2(radius);
    return LampPart(axes, whole, min(round_area, circle_area));
}

bool is_within(Lamp lamp, vec3 offset) {
    vec2 at = (offset * area_axes(lamp)).xy / half_size(lamp);
    return lamp.kind == LIGHT_KIND_ELLIPSE ? dot(at, at) <= 1.0 : max(abs(at.x), abs(at.y)) <= 1.0;
}

vec3 sample_area(Lamp lamp, vec3 origin, vec2 u) {
    LampPart part = part_to_sample(lamp, origin);
    Rectangle bounds = part.bounds;
    if (bounds.height <= 0.0 || any(greaterThanEqual(bounds.low, bounds.high))) return vec3(0);
    vec2 at = part.round_area > 0.0 ? mix(bounds.low, bounds.high, 0.5 + 0.5 * sample_disc(u))
                                    : sample_rectangle(bounds, u);
    vec3 span = part.axes * vec3(at, bounds.height);
    bool may_miss = lamp.kind == LIGHT_KIND_ELLIPSE && lamp.falloff > 0.0;
    return may_miss && !is_within(lamp, span - (lamp.position - origin)) ? vec3(0) : span;
}

LampValue evaluate_area(Lamp lamp, vec3 origin, vec3 direction, float reach) {
    float cosine = -dot(direction, lamp.axis);
    float tangent = length(cross(direction, lamp.axis)) / cosine;
    float spread = lamp.falloff > 0.0 ? max(lamp.cone - tangent, 0.0) * lamp.falloff : 1.0;
    if (!(cosine > 0.0 && spread > 0.0)) return LampValue(vec3(0), 0.0);
    LampPart part = part_to_sample(lamp, origin);
    float pdf = part.round_area > 0.0 ? reach * reach / (part.round_area * cosine)
                                      : rectangle_pdf(part.bounds, reach);
    return LampValue(lamp.radiance * spread, pdf);
}

// Point and spot lamps

// 1 - cos of the half angle that a sphere covers: 2 from inside.
float sphere_depth(float radius, vec3 to_centre) {
    float sine_squared = square(radius) / length_squared(to_centre);
    return sine_squared < 1.0 ? sine_squared / (1.0 + sqrt(1.0 - sine_squared)) : 2.0;
}

// With `grazes`, a ray that misses by rounding touches it.
float intersect_sphere(float radius, vec3 to_centre, vec3 direction, bool grazes) {
    float along = dot(to_centre, direction);
    float chord_squared = square(radius) - length_squared(to_centre - along * direction);
    if (chord_squared < 0.0 && !grazes) return -1.0;
    float chord = safe_sqrt(chord_squared);
    return along > chord ? along - chord : along + chord;
}

vec3 sample_point(Lamp lamp, vec3 origin, vec2 u) {
    vec3 to_centre = lamp.position - origin, axis = normalize_or(to_centre, vec3(0, 0, 1));
    if (lamp.kind == LIGHT_KIND_DISC) {
        return to_centre + basis_around(axis) * vec3(lamp.radius * sample_disc(u), 0);
    }
    vec3 direction = sample_cone(axis, sphere_depth(lamp.radius, to_centre), u);
    return direction * intersect_sphere(lamp.radius, to_centre, direction, true);
}

float spot_factor(Lamp lamp, vec3 direction) {
    float cosine = normalize(-direction * mat3(lamp.side_u, lamp.side_v, lamp.axis)).z;
    return smoothstep(0.0, 1.0, (cosine - lamp.cone) * lamp.falloff);
}

LampValue evaluate_point(Lamp lamp, vec3 origin, vec3 direction, float reach) {
    vec3 to_centre = lamp.position - origin;
    float pdf = reach * reach;
    bool is_inside = false;
    if (lamp.kind == LIGHT_KIND_SPHERE) {
        float depth = sphere_depth(lamp.radius, to_centre);
        pdf = 1.0 / (TAU * depth);
        is_inside = depth == 2.0;
    } else if (lamp.radius > 0.0) {
        pdf /= PI * square(lamp.radius) * dot(normalize(to_centre), direction);
    }
    bool has_cone = lamp.falloff > 0.0 && !is_inside;
    return LampValue(lamp.radiance * (has_cone ? spot_factor(lamp, direction) : 1.0), pdf);
}

// Any lamp but a sun

// From `origin` to a point of the lamp, or zero.
vec3 sample_lamp(Lamp lamp, vec3 origin, vec2 u) {
    return is_area(lamp) ? sample_area(lamp, origin, u) : sample_point(lamp, origin, u);
}

LampValue evaluate_lamp(Lamp lamp, vec3 origin, vec3 direction, float reach) {
    return is_area(lamp) ? evaluate_area(lamp, origin, direction, reach)
                         : evaluate_point(lamp, origin, direction, reach);
}

// Returns the distance, or -1.
float intersect_lamp(Lamp lamp, vec3 origin, vec3 direction) {
    vec3 to_centre = lamp.position - origin;
    if (lamp.kind == LIGHT_KIND_SPHERE) {
        return intersect_sphere(lamp.radius, to_centre, direction, false);
    }
    vec3 away = is_area(lamp) ? -lamp.axis : to_centre;
    float slope = dot(direction, away);
    if (slope <= 0.0) return -1.0;
    float reach = dot(to_centre, away) / slope;
    vec3 offset = reach * direction - to_centre;
    return (is_area(lamp) ? is_within(lamp, offset) : length(offset) < lamp.radius) ? reach : -1.0;
}

// Suns

bool looks_at_sun(Lamp sun, vec3 direction) {
    return length_squared(direction + sun.axis) < 2.0 * sun.cone;
}

float sun_pdf(Lamp sun) { return sun.cone > 0.0 ? 1.0 / (TAU * sun.cone) : 1.0; }

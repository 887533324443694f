// The regular procedural textures.

#include "common/math.glsl"
#include "nodes/hashes.glsl"
#include "nodes/lattice.glsl"

// Whole coordinates are nudged, so that a face which lies on one does not flicker between cells.
vec3 scaled_off_lattice(vec3 position, float scale) {
    precise vec3 nudged = (position * scale + 0.000001) * 0.999999;
    return nudged;
}

float checker_texture(vec3 position, float scale) {
    vec3 halves = fract(0.5 * floor(scaled_off_lattice(position, scale)));
    return 2.0 * fract(halves.x + halves.y + halves.z);
}

const int GRADIENT_LINEAR = 0;
const int GRADIENT_QUADRATIC = 1;
const int GRADIENT_EASING = 2;
const int GRADIENT_DIAGONAL = 3;
const int GRADIENT_SPHERICAL = 4;
const int GRADIENT_QUADRATIC_SPHERE = 5;
const int GRADIENT_RADIAL = 6;

float gradient_texture(vec3 p, int type) {
    // Just short of 1, so that unit vectors give exactly 0.
    float inside = max(0.999999 - length(p), 0.0);
    switch (type) {
        case GRADIENT_LINEAR: return saturate(p.x);
        case GRADIENT_QUADRATIC: return square(saturate(p.x));
        case GRADIENT_EASING: return smoothstep(0.0, 1.0, p.x);
        case GRADIENT_DIAGONAL: return saturate(0.5 * (p.x + p.y));
        case GRADIENT_SPHERICAL: return inside;
        case GRADIENT_QUADRATIC_SPHERE: return square(inside);
        default: return p.xy == vec2(0) ? 0.5 : saturate(0.5 + atan(p.y, p.x) / TAU);
    }
}

vec3 magic_texture(vec3 position, float scale, float distortion, int depth) {
    // Whole turns come off in two parts, whose products are exact even far from the origin.
    precise vec3 p = position * scale, turns = trunc(p / TAU);
    p = p - turns * 6.28125 - turns * 0.001935482;

    vec3 v = 5.0 * vec3(p.x + p.y + p.z, p.y - p.x - p.z, p.z - p.x - p.y);
    v = vec3(sin(v.x), cos(v.y), -cos(v.z));
    if (depth >= 1) v *= distortion;
    if (depth >= 1) v.y = -distortion * cos(v.x - v.y + v.z);
    if (depth >= 2) v.x = distortion * cos(v.x - v.y - v.z);
    if (depth >= 3) v.z = -distortion * sin(v.x + v.y + v.z);
    if (depth >= 4) v.x = -distortion * cos(v.x - v.y + v.z);
    if (depth >= 5) v.y = distortion * sin(v.x - v.y - v.z);
    if (depth >= 6) v.y = -distortion * cos(v.x - v.y - v.z);
    if (depth >= 7) v.x = distortion * cos(v.x + v.y + v.z);
    if (depth >= 8) v.z = distortion * sin(v.x + v.y - v.z);
    if (depth >= 9) v.x = -distortion * cos(v.x + v.y - v.z);
    if (depth >= 10) v.y = -distortion * sin(v.x - v.y + v.z);
    return 0.5 - (distortion != 0.0 ? v / (2.0 * distortion) : v);
}

// How bricks are laid: every so many rows are shifted, and every so many have another width.
struct BrickBond {
    float width;
    float height;
    float shift;
    int shift_period;
    float squash;
    int squash_period;
};

struct Brick {
    float tint;      // random, from 0 to 1
    float to_joint;  // the distance to the nearest side
};

bool is_every(int row, int period) { return uint(abs(row)) % uint(abs(period)) == 0u; }

Brick find_brick(vec3 p, BrickBond bond) {
    int row = lattice_index(p.y / bond.height);
    vec2 size = vec2(bond.width, bond.height);
    if (bond.shift_period != 0 && bond.squash_period != 0) {
        if (is_every(row, bond.squash_period)) size.x *= bond.squash;
        if (is_every(row, bond.shift_period)) p.x += size.x * bond.shift;
    }
    int column = lattice_index(p.x / size.x);
    vec2 local = p.xy - size * vec2(column, row), margins = min(local, size - local);
    float tint = hash_polynomial(uint(row) << 16 | uint(column) & 0xFFFFu);
    return Brick(tint, min(margins.x, margins.y));
}

float brick_mortar(Brick brick, float size, float softness) {
    if (brick.to_joint >= size) return 0.0;
    if (softness == 0.0) return 1.0;
    return smoothstep(0.0, 1.0, (1.0 - safe_divide(brick.to_joint, size)) / softness);
}

vec3 brick_color(Brick brick, float bias, vec3 first, vec3 second, vec3 mortar, float in_mortar) {
    return mix(mix(first, second, saturate(brick.tint + bias)), mortar, in_mortar);
}

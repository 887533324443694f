// Finds the path by which light is refracted to a point (Hanika, Droske and Fascione 2015).
//
// It starts with the casters on the straight line to the light. Newton's method then moves each
// vertex over its surface, until the half vector there is the normal of its microfacet. Where this
// fails there is no caustic, so the limits and the first step are those of Cycles.

#include "integrator/caustics.glsl"
#include "scene/linking.glsl"
#include "scene/shading_point.glsl"
#include "trace/node_rays.glsl"

const uint MAX_HITS = 10u, MAX_NEWTON_STEPS = 64u;
const float FIRST_STEP = 0.1, MIN_STEP = 1.0e-4;  // as shares of Newton's
const float MAX_HALF_VECTOR_ERROR = 1.0e-3, MIN_DETERMINANT = 1.0e-4;
const float MIN_SEGMENT = 1.0e-3, MIN_MOVE = 1.0e-4;

// The surface around a vertex. Its normals point out of the object.
struct Patch {
    ManifoldVertex vertex;
    vec3 position;
    vec3 geometric_normal;
    float offset;  // for the rays that leave it
    vec3 normal;
    mat2x3 normal_change;  // along each of `tangents_of`
};

// A point on a light, or the direction towards one whose rays are parallel.
struct ChainEnd {
    vec3 place;
    bool is_direction;
};

// The receiver, of which only the position, the geometric normal and the offset are set, and then
// the `chain_length` vertices towards the light.
Patch chain[MAX_CAUSTIC_VERTICES + 1u];
uint chain_length;
ChainEnd chain_end;
uint chain_blockers;  // the light's rule of shadow linking

mat2x3 tangents_of(uint i) { return footprint_axes(chain[i].geometric_normal); }

vec3 towards_end(vec3 from) {
    return chain_end.is_direction ? chain_end.place : chain_end.place - from;
}

vec3 span_after(uint i) {
    return i == chain_length ? towards_end(chain[i].position)
                             : chain[i + 1u].position - chain[i].position;
}

// The change of a vector's direction with the vector.
mat3 direction_change(vec3 v) {
    vec3 direction = normalize(v);
    return (mat3(1) - outerProduct(direction, direction)) / length(v);
}

Patch patch_at(ManifoldVertex vertex) {
    mat3 corners = world_corners(vertex.instance, vertex.primitive);
    mat3 normals = mat3(world_to_instance(vertex.instance)) *
                   corner_normals(vertex.instance, vertex.primitive);
    [[unroll]] for (int i = 0; i < 3; i++)
        normals[i] = safe_normalize(normals[i]);
    mat2x3 edges = mat2x3(corners[1] - corners[0], corners[2] - corners[0]);
    vec3 position = corners[0] + edges * vertex.barycentrics;
    float handedness = frame.instances.at[vertex.instance].handedness;
    vec3 outward = handedness * safe_normalize(cross(edges[0], edges[1]));
    vec3 blended = normals * corner_weights(vertex.barycentrics);
    mat2 to_barycentrics = inverse(transpose(footprint_axes(outward)) * edges);
    mat2x3 blend_change = mat2x3(normals[1] - normals[0], normals[2] - normals[0]);
    mat2x3 normal_change = direction_change(blended) * blend_change * to_barycentrics;
    normal_change[1] *= handedness;  // Cycles' error on mirrored objects, which changes their light
    return Patch(vertex, position, outward,
                 2.0 * ray_offset(vertex.instance, vertex.primitive, position, outward),
                 safe_normalize(blended), normal_change);
}

// It ends at `span` from the vertex.
Ray ray_from(uint i, vec3 span) {
    vec3 lift =
        chain[i].offset * faceforward(chain[i].geometric_normal, -span, chain[i].geometric_normal);
    return Ray(chain[i].position + lift, 0.0, normalize(span - lift), length(span - lift));
}

// Leaves the hit in `payload`, and the ray just beyond it.
bool next_hit(inout Ray ray) {
    if (!cast_ray(ray, VISIBILITY_TRANSMISSION, 0u, uvec2(NONE))) return false;
    ray.near = just_beyond(payload.distance);
    return true;
}

// The same, past the objects that cast no shadow for this light.
bool next_blocker(inout Ray ray) {
    for (uint hits = 0u; hits < MAX_HITS && next_hit(ray); hits++) {
        if (!HAS_SHADOW_LINKS || blocks(payload.instance, chain_blockers)) return true;
    }
    return false;
}

ManifoldVertex moved_to_hit(ManifoldVertex vertex) {
    vertex.instance = payload.instance, vertex.primitive = payload.primitive;
    vertex.barycentrics = payload.barycentrics;
    return vertex;
}

// Sets the chain's vertices, but not their patches. Other objects are passed, since they need not
// be in the way of the refracted path. Returns false for casters that cannot be walked on.
bool seed_chain() {
    Ray ray = ray_from(0u, towards_end(chain[0].position));
    if (chain_end.is_direction) ray.direction = chain_end.place, ray.far = HUGE;
    chain_length = 0u;
    for (uint hits = 0u; hits < MAX_HITS && next_blocker(ray); hits++) {
        if (!has_role(payload.instance, CAUSTIC_ROLE_CASTER)) continue;
        if (chain_length == MAX_CAUSTIC_VERTICES || is_strand(payload.instance) ||
            !is_smooth(payload.instance)) {
            return false;
        }
        chain[++chain_length].vertex =
            moved_to_hit(ManifoldVertex(NONE, NONE, vec2(0), vec2(0), 1.0));
    }
    return true;
}

// How far a vertex's half vector is from its microfacet's normal, and how that changes as the
// vertex and its neighbours move along their tangents.
struct Constraint {
    vec2 error;
    mat2 by_previous, by_own, by_next;
};

// The light is the last vertex's neighbour. It moves across the ray, or turns if it is a direction.
Constraint constraint_at(uint i) {
    vec3 back = -span_after(i - 1u), ahead = span_after(i), normal = chain[i].normal;
    float ior = chain[i].vertex.ior;
    float eta = dot(back, chain[i].geometric_normal) < 0.0 ? 1.0 / ior : ior;
    vec3 halfway = -(normalize(back) + eta * normalize(ahead)), half_vector = normalize(halfway);

    // The error is measured in a frame around the smooth normal, which turns as the vertex moves.
    mat2x3 tangents = tangents_of(i);
    vec3 leaning = tangents[0] - dot(tangents[0], normal) * normal, along = normalize(leaning);
    mat3x2 to_frame = transpose(mat2x3(along, cross(normal, along)));
    mat2 by_turning;
    [[unroll]] for (int axis = 0; axis < 2; axis++) {
        vec3 tilt = chain[i].normal_change[axis];
        vec3 turn = direction_change(leaning) *
                    -(dot(tangents[0], tilt) * normal + dot(tangents[0], normal) * tilt);
        by_turning[axis] = half_vector * mat2x3(turn, cross(tilt, along) + cross(normal, turn));
    }

    mat3x2 by_halfway = to_frame * direction_change(halfway);
    mat3x2 by_back = -by_halfway * direction_change(back);
    mat3x2 by_ahead = -eta * by_halfway * direction_change(ahead);
    bool is_last = i == chain_length;
    mat2 by_own = by_turning - by_back * tangents;
    if (!(is_last && chain_end.is_direction)) by_own -= by_ahead * tangents;
    mat2x3 next_tangents =
        footprint_axes(is_last ? normalize(ahead) : chain[i + 1u].geometric_normal);
    return Constraint(to_frame * half_vector - chain[i].vertex.tilt, by_back * tangents_of(i - 1u),
                      by_own, by_ahead * next_tangents);
}

// Newton's step for each vertex, along its tangents.
vec2 newton_steps[MAX_CAUSTIC_VERTICES + 1u];

// Each constraint involves three neighbours, so Thomas's algorithm solves the system. It leaves how
// each vertex follows the next, and the product of those is how the first follows the light.
bool linearize_chain(out float error, out float spread) {
    mat2 follows[MAX_CAUSTIC_VERTICES + 1u];
    follows[0] = mat2(0), newton_steps[0] = vec2(0);
    error = 0.0, spread = 1.0;
    for (uint i = 1u; i <= chain_length; i++) {
        if (min(length(span_after(i - 1u)), length(span_after(i))) < MIN_SEGMENT) return false;
        Constraint constraint = constraint_at(i);
        mat2 pivot = constraint.by_own + constraint.by_previous * follows[i - 1u];
        float size = abs(determinant(pivot));
        if (!is_finite(size) || size < MIN_DETERMINANT) return false;
        mat2 undo = -inverse(pivot);
        follows[i] = undo * constraint.by_next;
        newton_steps[i] = undo * (constraint.error + constraint.by_previous * newton_steps[i - 1u]);
        error = max(error, length(constraint.error));
        spread *= abs(determinant(follows[i]));
    }
    for (uint i = chain_length - 1u; i > 0u; i--)
        newton_steps[i] += follows[i] * newton_steps[i + 1u];
    return true;
}

const uint HAS_MOVED = 0u, HAS_OVERSHOT = 1u, IS_STUCK = 2u;

// Takes a share of Newton's step. A ray from its predecessor puts each vertex back on its object.
//
// As in Cycles, once a ray has passed another object, all later ones start as far out, at `near`.
// That ends most walks that stray, and so dims the caustics of strong lenses.
uint move_chain(float share, inout float near) {
    Patch moved[MAX_CAUSTIC_VERTICES + 1u];
    moved[0].position = chain[0].position;
    for (uint i = 1u; i <= chain_length; i++) {
        vec3 span = span_after(i - 1u), shift = tangents_of(i) * (share * newton_steps[i]);
        bool sinks = i == 1u && dot(span + shift, chain[0].geometric_normal) <= 0.0;
        Ray ray = ray_from(i - 1u, sinks ? span - shift : span + shift);
        ray.near = near, ray.far *= 2.0;
        for (uint hits = 0u;; hits++, near = ray.near) {
            if (hits == MAX_HITS || !next_hit(ray)) return HAS_OVERSHOT;
            if (payload.instance == chain[i].vertex.instance) break;
        }
        moved[i] = patch_at(moved_to_hit(chain[i].vertex));
        if (distance(moved[i].position, chain[i].position) < MIN_MOVE) return IS_STUCK;
    }
    for (uint i = 1u; i <= chain_length; i++) {
        vec3 here = moved[i].position;
        vec3 ahead = i == chain_length ? towards_end(here) : moved[i + 1u].position - here;
        float back = dot(moved[i - 1u].position - here, moved[i].normal);
        if (back * dot(ahead, moved[i].normal) >= 0.0) return HAS_OVERSHOT;  // it would reflect
    }
    for (uint i = 1u; i <= chain_length; i++) chain[i] = moved[i];
    return HAS_MOVED;
}

// `spread` is the area that the first vertex sweeps, as the light sweeps a unit across its ray.
bool solve_chain(out float spread) {
    float share = FIRST_STEP, near = 0.0, error;
    uint outcome = HAS_MOVED;
    for (uint steps = 0u; steps < MAX_NEWTON_STEPS && share >= MIN_STEP; steps++) {
        if (outcome == HAS_MOVED) {
            if (!linearize_chain(error, spread)) return false;
            if (error < MAX_HALF_VECTOR_ERROR) return true;
        }
        outcome = move_chain(share, near);
        if (outcome == IS_STUCK) return false;
        share = outcome == HAS_MOVED ? min(2.0 * share, 1.0) : 0.5 * share;
    }
    return false;
}

// Up to the last vertex, from which a shadow ray goes on.
bool is_chain_clear() {
    for (uint i = 0u; i < chain_length; i++) {
        Ray ray = ray_from(i, span_after(i));
        ray.far -= max(MIN_SEGMENT, 4.0 * chain[i + 1u].offset);
        if (next_blocker(ray)) return false;
    }
    return true;
}

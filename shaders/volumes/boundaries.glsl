// The boundaries at which the volume stack changes. They have a top level of their own, so the
// intersect kernels never stop at a surface that is only a boundary.

#define FINDS_BOUNDARIES

#include "scene/linking.glsl"
#include "trace/strands.glsl"
#include "trace/wide_nodes.glsl"
#include "volumes/grids.glsl"
#include "volumes/state.glsl"

// The row of the medium behind a triangle, or NONE.
uint medium_behind(uint instance, uint primitive) {
    VolumeInstance volume = frame.volumes.instances.at[instance];
    uint material = volume.medium_count > 0u ? triangle_material(instance, primitive) : NONE;
    for (uint i = 0u; i < volume.medium_count; i++) {
        uint row = volume.first_medium + i * volume.medium_stride;
        if (MEDIUM(row).material == material) return row;
    }
    return NONE;
}

uint pending[2 * BVH_STACK + 2];
uint pending_count;

// Traverses the stack `pending` down to `bottom`, nearest first. Returns NONE after the last leaf.
uint next_leaf(WideNodeArray nodes, uint key_count, Ray ray, uint bottom) {
    vec3 reciprocal = reciprocal_direction(ray.direction);
    while (pending_count > bottom) {
        uint next = pending[--pending_count];
        if (next >= LEAF) return next & ~LEAF;
        uvec4 children;
        vec4 distances = enter_children(nodes, next, key_count, ray, reciprocal, children);
        sort_nearest_first(distances, children);
        [[unroll]] for (int i = 3; i >= 0; i--) {
            if (distances[i] < HUGE) pending[pending_count++] = children[i];
        }
    }
    return NONE;
}

// The same within a mesh. `waiting` keeps the second triangle of a leaf for the next call.
uint next_primitive(uint mesh, Ray ray, uint bottom, inout uint waiting) {
    uint primitive = waiting;
    waiting = NONE;
    if (primitive != NONE) return primitive;
    WideNodeArray nodes = frame.meshes.at[mesh].bvh;
    uint key_count = HAS_MOTION ? frame.meshes.at[mesh].key_count : 0u;
    uint leaf = next_leaf(nodes, key_count, ray, bottom);
    if (leaf == NONE || has_shape(mesh, SHAPE_ANY)) return leaf;
    uint at = leaf * max(key_count, 1u);
    waiting = TrianglePairArray(nodes).at[at].second;
    return TrianglePairArray(nodes).at[at].first;
}

struct Crossing {
    float t;
    uint medium;  // NONE at the end of the ray
    bool goes_in;
};

Crossing start_at(float t) { return Crossing(t, NONE, true); }

// Boundaries that coincide are crossed one by one, leaving first.
bool precedes(Crossing a, Crossing b) {
    if (a.t != b.t) return a.t < b.t;
    return a.goes_in != b.goes_in ? b.goes_in : a.medium < b.medium;
}

// As in Cycles, a ray skips the strand that it hit last. So once it has entered hair or a point, it
// stays in that medium, unless it hits the inside of a tube that another one overlaps.
uint crossed_shapes = 0u;
uvec2 skipped_strand = uvec2(NONE);

void cross_strands_too(uint path_index, uint shapes) {
    if (HAS_STRAND_MEDIA) {
        crossed_shapes = shapes, skipped_strand = WAVE.left_strands.at[path_index];
    }
}

// A shadow ray passes the boundaries that its light's rule of blockers leaves out. So, as in
// Cycles, it stays in such a medium if it starts there.
uint crossed_blockers = 0u;

// The ray is in object space. Returns the distance, or -1.
float intersect_boundary(uint instance, uint primitive, vec3 origin, vec3 direction, float near,
                         out bool goes_in) {
    vec2 place;
    if (HAS_STRAND_MEDIA && is_strand(instance)) {
        float t = intersect_strand(instance, primitive, origin, direction, near, place);
        goes_in = !is_shaped(instance, SHAPE_TUBE) || place.y == 0.0;
        return uvec2(instance, strand_of(instance, primitive)) == skipped_strand ? -1.0 : t;
    }
    mat3 corners = triangle_corners(frame.instances.at[instance].mesh, primitive);
    goes_in = dot(cross(corners[1] - corners[0], corners[2] - corners[0]), direction) < 0.0;
    return intersect_triangle(corners, origin, direction, place);
}

// The first crossing between `last` and `ray.far`, other than the triangle that is `left_out`.
// A ray that `is_traced` ends at the first opaque surface, such as glass, and so crosses none.
Crossing next_crossing(Ray ray, Crossing last, uint mask, uvec2 left_out, bool is_traced) {
    Crossing next = Crossing(ray.far, NONE, false);
    float near = last.t * (1.0 - 1.0e-5);
    uvec2 strand = uvec2(NONE);
    pending[0] = 0u, pending_count = 1u;
    while (true) {
        Ray in_world = Ray(ray.origin, near, ray.direction, next.t);
        uint instance = next_leaf(frame.volumes.bvh, TOP_KEYS, in_world, 0u);
        if (instance == NONE) break;
        if (is_traced && frame.instances.at[instance].is_opaque != 0u) continue;
        VolumeInstance volume = frame.volumes.instances.at[instance];
        if (!has(MEDIUM(volume.first_medium).visibility, mask)) continue;
        if (crossed_blockers != 0u && !blocks(instance, crossed_blockers)) continue;
        if (HAS_STRAND_MEDIA && is_strand(instance) && !is_shaped(instance, crossed_shapes)) {
            continue;
        }
        mat3x4 to_object = world_to_instance(instance);
        vec3 origin = transform_point(to_object, ray.origin);
        vec3 direction = transform_direction(to_object, ray.direction);
        uint mesh = frame.instances.at[instance].mesh, bottom = pending_count, waiting = NONE;
        pending[pending_count++] = 0u;
        while (true) {
            Ray in_object = Ray(origin, near, direction, next.t);
            uint primitive = next_primitive(mesh, in_object, bottom, waiting);
            if (primitive == NONE) break;
            bool goes_in;
            float t = intersect_boundary(instance, primitive, origin, direction, near, goes_in);
            if (!(t >= last.t && t <= next.t) || uvec2(instance, primitive) == left_out) continue;
            Crossing found = Crossing(t, medium_behind(instance, primitive), goes_in);
            if (found.medium == NONE || !precedes(last, found) || !precedes(found, next)) continue;
            next = found;
            if (HAS_STRAND_MEDIA) {
                strand = is_strand(instance) ? uvec2(instance, strand_of(instance, primitive))
                                             : uvec2(NONE);
            }
        }
    }
    skipped_strand = strand;
    return next;
}

// A point is in the media that a ray straight up leaves before it enters them.
void find_volume_stack(vec3 point) {
    VolumeStack above;
    above.count = 0u;
    keep_only_world();
    Crossing crossing = start_at(0.0);
    for (uint i = 0u; i < 4u * MAX_OVERLAP; i++) {
        crossing = next_crossing(Ray(point, 0.0, vec3(0, 0, 1), HUGE), crossing, VISIBILITY_CAMERA,
                                 uvec2(NONE), false);
        if (crossing.medium == NONE) break;
        uint at = 0u;
        while (at < above.count && above.media[at] != crossing.medium) at++;
        if (at < above.count) continue;
        if (!crossing.goes_in) cross_boundary(crossing.medium, true);
        else if (at < MAX_OVERLAP) above.media[above.count++] = crossing.medium;
        else break;
    }
}

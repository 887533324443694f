// A bake's paths start at the surface under their texel, as if a camera ray had just hit it.

#include "scene/shading_point.glsl"

#if IS_BAKING
const int JITTER_TRIES = 10;
const float MIN_VIEW_COSINE = 0.2;

struct FirstHit {
    Ray ray;  // with nothing left to travel, so that it meets no lamp and no medium
    Hit hit;
    float footprint;
};

FirstHit hit_world(vec3 direction) {
    Hit miss = Hit(HUGE, NONE, NONE, WORLD_MATERIAL, vec2(0), 0u, 0u);
    return FirstHit(Ray(vec3(0), HUGE, direction, HUGE), miss, 0.0);
}

// From the weights of the first two corners to those of the last two.
vec2 to_barycentrics(vec2 weights) { return vec2(weights.y, 1.0 - weights.x - weights.y); }

// A ray from a vertex itself would start on the faces around it.
vec2 leave_corner(vec2 barycentrics, uint primitive) {
    vec3 weights = corner_weights(barycentrics);
    if (max_component(weights) < 1.0) return barycentrics;
    mat3 corners = triangle_corners(frame.instances.at[frame.bake.instance].mesh, primitive);
    vec3 corner = corners * weights;
    float step = 1.0e-4 * max(max_component(abs(corner)), 1.0);
    float share = saturate(safe_divide(step, distance(corner, corners * vec3(1.0 / 3.0))));
    return mix(barycentrics, vec2(1.0 / 3.0), share);
}

// A point in both the texel and its triangle, or else the centre. `steps` lead to the next texels.
vec2 jitter(vec2 center, mat2 steps, vec2 u) {
    uint random_state = mix_bits(floatBitsToUint(u.x), floatBitsToUint(u.y));
    for (int i = 0; i < JITTER_TRIES; i++) {
        vec2 place = center + steps * (u - 0.5);
        if (all(greaterThan(corner_weights(place), vec3(0)))) return place;
        u.x = next_random(random_state), u.y = next_random(random_state);
    }
    return center;
}

// Tilts a direction until it rises by about `cosine` along a normal.
vec3 lifted(vec3 direction, vec3 normal, float cosine) {
    return normalize_or(direction + max(cosine - dot(direction, normal), 0.0) * normal, normal);
}

// As in Cycles, a face that is turned from the camera is seen from ever nearer its normal.
vec3 towards_viewer(ShadingPoint point) {
    if (frame.bake.is_from_camera == 0u) return point.normal;
    vec3 view = frame.camera.projection == PROJECTION_ORTHOGRAPHIC
                    ? transform_direction(frame.camera.to_world, vec3(0, 0, -1))
                    : transform_point(frame.camera.to_world, vec3(0)) - point.position;
    view = safe_normalize(view);
    float turned_away = saturate(-dot(view, point.normal));
    view = mix(lifted(view, point.normal, MIN_VIEW_COSINE), point.normal, turned_away);
    return lifted(normalize(view), point.geometric_normal, 1.0e-5);
}

bool is_on_surface(Texel texel) {
    uint instance = frame.bake.instance;
    return instance != NONE && texel.primitive < MESH_OF(instance).primitive_count;
}

FirstHit hit_texel(Texel texel, vec4 differentials, vec2 u) {
    vec4 d = differentials;
    mat2 steps = mat2(d.z, -d.x - d.z, d.w, -d.y - d.w);
    vec2 center = leave_corner(to_barycentrics(texel.weights), texel.primitive);

    ShadingPoint point;
    point.instance = frame.bake.instance, point.primitive = texel.primitive;
    point.barycentrics = jitter(center, steps, u), point.wo = vec3(0);
    place_on_triangle(point);
    if (frame.bake.kind == BAKE_KIND_ENVIRONMENT) {
        return hit_world(normalize_or(point.position, vec3(0, 0, 1)));
    }

    vec3 wo = normalize_or(towards_viewer(point), vec3(0, 0, 1));
    mat2x3 across = mat2x3(point.edge1, point.edge2) * steps;
    Hit hit = Hit(1.0, point.instance, point.primitive,
                  triangle_material(point.instance, point.primitive), point.barycentrics, 0u, 0u);
    return FirstHit(Ray(point.position + wo, hit.distance, -wo, HUGE), hit,
                    0.5 * (length(across[0]) + length(across[1])));
}
#endif

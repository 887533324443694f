// The density with which Cycles would have taken a light sample.
//
// Nothing is sampled by it. But what Cycles' clamps remove, and what its MIS weights count twice,
// depends on that density, and artists light their scenes by the result: see integrator/mis.glsl.
// So the heuristics and constants here are Cycles', whether or not they are the best.

#include "lights/tree.glsl"
#include "lights/world.glsl"

// An emitter is named by its leaf of the light tree, and a sun by DISTANT plus its index.
const uint DISTANT = LEAF, DISTANT_WORLD = NONE - 1u;

// The cosine of a + b, from the cosines of a and b. Negative from a right angle on.
float cos_of_sum(float cos_a, float cos_b) {
    if (min(cos_a, cos_b) < 0.0) return -1.0;
    return cos_a * cos_b - safe_sqrt((1.0 - cos_a * cos_a) * (1.0 - cos_b * cos_b));
}

// The most and the least cosine at the shading point, for light within a cone around `direction`.
// Within a medium, Cycles has no lower bound.
vec2 incidence_bounds(LightSampleContext ctx, vec3 direction, float cos_cone) {
    float cosine = dot(ctx.normal, direction);
    float least = cos_of_sum(ctx.transmits ? abs(cosine) : cosine, cos_cone);
    return vec2(incidence(ctx, direction, cos_cone), max(least, 0.0));
}

// The bounds of an emitter or a node, as seen from the shading point.
struct Extent {
    float cos_bounds;    // of the cone around its centre that holds it
    vec2 reach_squared;  // to its nearest and its farthest part
    bool is_above;       // whether any of it may be above the horizon
};

Extent extent_of_box(vec3 to_centre, vec3 half_extent, vec3 normal) {
    float radius_squared = length_squared(half_extent), reach_squared = length_squared(to_centre);
    float cos_bounds =
        reach_squared > radius_squared ? sqrt(1.0 - radius_squared / reach_squared) : -1.0;
    bool is_above = dot(normal, to_centre) + dot(abs(normal), half_extent) > 0.0;
    return Extent(cos_bounds, vec2(max(reach_squared, 0.25 * radius_squared)), is_above);
}

Extent extent_of_lamp(Lamp lamp, vec3 to_centre, vec3 normal) {
    float reach_squared = length_squared(to_centre), radius_squared = square(lamp.radius);
    if (lamp.kind == LIGHT_KIND_DISC) {
        float farthest = reach_squared + radius_squared;
        return Extent(sqrt(safe_divide(reach_squared, farthest)), vec2(reach_squared, farthest),
                      true);
    }
    if (lamp.kind == LIGHT_KIND_SPHERE) {
        if (reach_squared <= radius_squared) return Extent(-1.0, vec2(0.5 * radius_squared), true);
        float cos_squared = 1.0 - radius_squared / reach_squared;
        return Extent(sqrt(cos_squared), reach_squared / vec2(1.0, cos_squared), true);
    }
    // To the four corners, without forming their positions.
    vec4 along = mat2x4(vec4(1, 1, -1, -1), vec4(1, -1, 1, -1)) *
                 (to_centre * mat2x3(lamp.side_u, lamp.side_v));
    vec4 squares =
        max(reach_squared + 2.0 * along + length_squared(lamp.side_u + lamp.side_v), 1.0e-20);
    vec4 cosines =
        (reach_squared + along) * inversesqrt(squares) * inversesqrt(max(reach_squared, 1.0e-20));
    float rise = 2.0 * (abs(dot(normal, lamp.side_u)) + abs(dot(normal, lamp.side_v)));
    bool is_above = dot(lamp.axis, to_centre) < 0.0 && dot(normal, to_centre) + rise > 0.0;
    return Extent(min(min_component(cosines.xyz), cosines.w),
                  vec2(reach_squared, max(max_component(squares.xyz), squares.w)), is_above);
}

// The part of a node's power that light linking lets the shading point have.
float linked_share(LightSampleContext ctx, uint index) {
    uint count = frame.lights.node_count;
    vec2 powers = vec2(0);
    for (uint i = index < count ? index : 0u; i <= (index < count ? index : 1u); i++) {
        powers += vec2(average(frame.lights.linked_powers.at[ctx.set * count + i]),
                       average(NODE(i).power));
    }
    return safe_divide(powers.x, powers.y);
}

// Upper and lower bounds on the irradiance from a node.
vec2 node_bounds(LightSampleContext ctx, uint index) {
    CyclesNode node = frame.lights.cycles_nodes.at[index];
    if (HAS_LIGHT_LINKS) node.energy *= linked_share(ctx, index);
    vec3 to_centre = 0.5 * (node.low + node.high) - ctx.position;
    vec3 direction = safe_normalize(to_centre);
    float facing = -dot(node.axis, direction);
    Extent extent = extent_of_box(to_centre, 0.5 * (node.high - node.low), ctx.normal);
#if HAS_LAMPS
    if (node.lamp != NONE) {
        Lamp lamp = frame.lights.lamps.at[node.lamp];
        extent = extent_of_lamp(lamp, to_centre, ctx.normal);
        if (!is_area(lamp) && lamp.falloff == 0.0) facing = node.cos_spread = 1.0;
        if (!is_area(lamp) && lamp.falloff > 0.0) {
            float inside = cos_of_excess(facing, extent.cos_bounds) - node.cos_emission;
            node.energy *= smoothstep(0.0, 1.0, inside * lamp.falloff);
        }
    }
#endif
    vec2 leaving = vec2(cos_of_excess(cos_of_excess(facing, node.cos_spread), extent.cos_bounds),
                        cos_of_sum(cos_of_sum(facing, node.cos_spread), extent.cos_bounds));
    if (!(extent.is_above || ctx.transmits)) return vec2(0);
    leaving = max(leaving, 0.0) * step(node.cos_emission, leaving);
    return node.energy * leaving * incidence_bounds(ctx, direction, extent.cos_bounds) /
           max(extent.reach_squared, 1.0e-20);
}

vec2 sun_bounds(LightSampleContext ctx, Lamp sun) {
    float cosine = 1.0 - sun.cone;
    return sun.energy * incidence_bounds(ctx, -sun.axis, cosine) *
           vec2(1.0, cosine * cosine * cosine);
}

// Cycles picks by the upper bounds half of the time, and else by the lower ones. Where those are
// all zero, it picks evenly among the `count` that have any light.
float pmf_among(vec2 own, vec2 total, float count) {
    if (!(own.x > 0.0)) return 0.0;
    return 0.5 * (own.x / total.x + (total.y > 0.0 ? own.y / total.y : 1.0 / count));
}

float pmf_beside(vec2 own, vec2 other) {
    return pmf_among(own, own + other, other.x > 0.0 ? 2.0 : 1.0);
}

// Suns and the world are one leaf beside the root of the tree. Returns that leaf's bounds.
vec2 distant_bounds(LightSampleContext ctx, uint light, out float probability_within) {
    float energy = frame.lights.world_energy, members = float(energy > 0.0), lit = members;
    vec2 total = vec2(energy, 0), own = light == DISTANT_WORLD ? total : vec2(0);
    for (uint i = 0u; i < sun_count(); i++) {
        Lamp sun = frame.lights.lamps.at[i];
        if (!receives(ctx, sun.receivers)) continue;
        vec2 bounds = sun_bounds(ctx, sun);
        if (light == DISTANT + i) own = bounds;
        total += bounds, energy += sun.energy, members += 1.0, lit += float(bounds.x > 0.0);
    }
    probability_within = pmf_among(own, total, lit);
    if (members < 2.0) return total;
    vec4 cone = frame.lights.cone_of_suns;
    return vec2(energy * (frame.lights.world_energy > 0.0 ? 1.0 : incidence(ctx, cone.xyz, cone.w)),
                0);
}

float cycles_tree_pmf(LightSampleContext ctx, uint light) {
    float probability_within, probability = 1.0;
    vec2 distant = distant_bounds(ctx, light, probability_within), local = vec2(0);
#if HAS_LAMPS || HAS_EMISSIVE_MESHES
    // Each node on the way up, after its sibling, and then the root. One call keeps the code small.
    uint root = frame.lights.node_count, node = light < DISTANT ? light : root;
    vec2 sibling = vec2(0);
    for (bool has_sibling = node == root; root > 0u; has_sibling = !has_sibling || node == root) {
        local = node_bounds(ctx, has_sibling ? node : node ^ 1u);
        if (node == root) break;
        if (has_sibling) {
            probability *= pmf_beside(local, sibling), node = min(NODE(node).parent, root);
        }
        sibling = local;
    }
#endif
    return light < DISTANT ? probability * pmf_beside(local, distant)
                           : probability_within * pmf_beside(distant, local);
}

// With Light Tree off, all lamps are alike, triangles go by area, and the two kinds get half each.
float cycles_distribution_pmf(uint light) {
    float lamps = float(frame.lights.lamp_count) + float(frame.lights.world_energy > 0.0);
    float half_or_all = lamps > 0.0 && frame.lights.emissive_area > 0.0 ? 0.5 : 1.0;
    if (light >= DISTANT || frame.lights.cycles_nodes.at[light].lamp != NONE) {
        return safe_divide(half_or_all, lamps);
    }
    return half_or_all *
           safe_divide(frame.lights.cycles_nodes.at[light].area, frame.lights.emissive_area);
}

float texel_probability(ivec2 texel) {
    uint word = world_texel(texel), region = word % WORLD_REGIONS;
    return uintBitsToFloat(word - region) * REGION(region).share;
}

// Cycles' map is constant within a texel, and does not depend on the shading point. Where it is
// finer than ours, it has seen the world's image between our texels.
float cycles_map_pdf(vec3 direction) {
    if (frame.lights.region_count == 0u) return 0.25 / PI;
    vec2 size = vec2(frame.lights.world_size),
         theirs = vec2(uvec2(frame.lights.cycles_map_width) >> uvec2(0, 1));
    vec2 centre =
        min(floor(clamp(direction_to_panorama(direction), 0.0, 1.0) * theirs), theirs - 1.0) + 0.5;
    vec2 place = centre * (size / theirs) - 0.5, share = fract(place);
    ivec2 texel = ivec2(floor(place));
    float below = mix(texel_probability(texel), texel_probability(texel + ivec2(1, 0)), share.x);
    float above =
        mix(texel_probability(texel + ivec2(0, 1)), texel_probability(texel + 1), share.x);
    return safe_divide(mix(below, above, share.y) * size.x * size.y,
                       TAU * PI * length(direction.xy));
}

// The map, the sun's disc and the portals that face the point have fixed shares.
float cycles_world_pdf(vec3 position, vec3 direction) {
    vec2 mixture = frame.lights.world_map_weight * vec2(cycles_map_pdf(direction), 1);
    vec2 portals = vec2(0);
    for (uint i = 0u; i < sun_disc_count(); i++) {
        SunDisc disc = frame.lights.sun_discs.at[i];
        bool is_inside = length_squared(direction - disc.direction) < 2.0 * disc.cone;
        mixture += disc.weight * vec2(is_inside ? 1.0 / (TAU * disc.cone) : 0.0, 1);
    }
    for (uint i = 0u; i < portal_count(); i++) {
        Lamp portal = frame.lights.portals.at[i];
        if (dot(position - portal.position, portal.axis) <= 1.0e-4) continue;
        float reach = intersect_lamp(portal, position, direction);
        portals +=
            vec2(reach > 0.0 ? evaluate_area(portal, position, direction, reach).pdf : 0.0, 1);
    }
    if (portals.y > 0.0) mixture += portals / portals.y;
    return mixture.y > 0.0 ? mixture.x / mixture.y : 0.25 / PI;
}

float cycles_light_pmf(LightSampleContext ctx, uint light) {
    return frame.settings.light_tree != 0u ? cycles_tree_pmf(ctx, light)
                                           : cycles_distribution_pmf(light);
}

// `shape_pdf` is the density of the direction once a lamp or a triangle is chosen, which is the
// same in both engines.
float cycles_light_pdf(LightSampleContext ctx, uint light, vec3 direction, float shape_pdf) {
    if (light == DISTANT_WORLD) {
        if (!HAS_SAMPLED_WORLD || frame.lights.world_energy == 0.0) return 0.0;
        shape_pdf = cycles_world_pdf(ctx.position, direction);
    }
    return shape_pdf * cycles_light_pmf(ctx, light);
}

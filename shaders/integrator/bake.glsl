// What a bake takes from the surface under its texel, and which light it leaves out.

#include "integrator/extra_batches.glsl"

bool is_baked_surface(Path path) { return IS_BAKING && has(path.flags, VISIBILITY_CAMERA); }
bool bakes(uint filters) { return has(frame.bake.filters, filters); }

// Diffuse, Glossy and Transmission are parts of the scattered light, as those passes are.
bool is_component_bake() {
    return frame.bake.kind >= BAKE_KIND_DIFFUSE && frame.bake.kind <= BAKE_KIND_TRANSMISSION;
}

bool keeps_lamps_and_world(Path path) {
    return !IS_BAKING || bakes(BAKE_FILTER_DIRECT) || depth_of(path.depths, DEPTH_TOTAL) != 1u;
}

// As in Cycles, Combined's Emit applies to every surface that a path hits, and its Direct to none.
bool keeps_emission(Path path) {
    if (!IS_BAKING) return true;
    if (!is_component_bake()) return bakes(BAKE_FILTER_EMIT);
    return depth_of(path.depths, DEPTH_TOTAL) > 0u && keeps_lamps_and_world(path);
}

// Nor does its Direct apply where a subsurface walk comes out. A light that is left out is still
// picked, since MIS and guiding need what that finds.
Path for_light_sample(Path path) {
    if (!IS_BAKING || bakes(BAKE_FILTER_DIRECT)) return path;
    bool is_direct = is_component_bake() ? depth_of(path.depths, DEPTH_TOTAL) == 0u &&
                                               !has_caustic(surface.path_index)
                                         : is_baked_surface(path);
    if (is_direct) path.throughput = vec3(0);
    return path;
}

#if IS_BAKING
// The albedo of the component.
vec3 baked_color() {
    vec3 color = vec3(0);
    for (uint i = 0u; i < bsdf.lobe_count; i++) {
        if (has(lobes[i].flags, LOBE_PORTAL)) continue;
        Split albedo = lobe_albedo(lobes[i]);
        bool is_diffuse = has(lobes[i].flags, VISIBILITY_DIFFUSE);
        if (bakes(is_diffuse ? BAKE_FILTER_DIFFUSE : BAKE_FILTER_GLOSSY)) color += albedo.reflected;
        if (bakes(BAKE_FILTER_TRANSMISSION)) color += albedo.refracted;
    }
    return color;
}

// The lobe's weight in Cycles, which keeps the gain from multiple scattering apart from it.
float uncompensated_weight(Lobe lobe) {
    float weight = average(lobe.weight);
    if (!has(lobe.flags, LOBE_MICROFACET) || !has(lobe.flags, LOBE_COMPENSATED)) return weight;
    return weight * (refracts(lobe) ? compensate_refraction(lobe, vec3(0))
                                    : compensate_reflection(lobe, vec3(0)));
}

vec3 baked_normal() {
    vec3 sum = vec3(0);
    for (uint i = 0u; i < bsdf.lobe_count; i++) {
        sum += lobes[i].normal * uncompensated_weight(lobes[i]);
    }
    return normalize_or(sum, surface.normal);
}

// Of the diffuse lobes, only Oren and Nayar's has one.
float baked_roughness() {
    float sum = 0.0, total = 0.0;
    for (uint i = 0u; i < bsdf.lobe_count; i++) {
        Lobe lobe = lobes[i];
        bool is_oren_nayar = has(lobe.flags, LOBE_DIFFUSE) && lobe.alpha.x > 0.0;
        if (has(lobe.flags, VISIBILITY_DIFFUSE) && !is_oren_nayar) continue;
        float weight = uncompensated_weight(lobe);
        sum += weight * (is_oren_nayar ? lobe.alpha.x : sqrt(lobe_alpha(lobe)));
        total += weight;
    }
    return total > 0.0 ? sum / total : 1.0;
}

vec3 baked_value(Path path, vec3 emitted, bool is_held_out, float offset) {
    uint kind = frame.bake.kind;
    if (kind == BAKE_KIND_POSITION) return surface.position;
    if (kind == BAKE_KIND_NORMAL) return baked_normal();
    if (is_held_out) return vec3(0);
    if (kind == BAKE_KIND_EMIT) return emitted;
    if (kind == BAKE_KIND_ROUGHNESS) return vec3(baked_roughness());
    if (kind == BAKE_KIND_UV) return surface_uv();
    if (kind != BAKE_KIND_AO) return baked_color();
    Sampler sequence = path_sampler(surface.path_index);
    cast_occlusion_ray(path, sample_4d(sequence, sample_key(path.flags, FOR_LIGHT)).xy, offset);
    return vec3(0);  // the ray adds its light
}

// For a bake without light, whose paths end here. Returns the value, and the transparency.
vec4 bake_surface(Path path, vec3 emitted, float offset) {
    float clear = bsdf.holdout + average(bsdf.transparency);
    if (OBJECT_OF(surface.instance).holdout != 0u) clear = 1.0;
    vec3 value = baked_value(path, emitted, clear == 1.0, offset);
    return vec4(is_finite(value) ? value : vec3(0), clear);
}

// As in Cycles, Combined keeps subsurface scattering and portals whatever its filters.
bool keeps_lobe(uint flags) {
    if (!is_component_bake() && has(flags, LOBE_SUBSURFACE | LOBE_PORTAL)) return true;
    return has(flags, VISIBILITY_DIFFUSE) && bakes(BAKE_FILTER_DIFFUSE) ||
           has(flags, VISIBILITY_GLOSSY) && bakes(BAKE_FILTER_GLOSSY) ||
           has(flags, VISIBILITY_TRANSMISSION) && bakes(BAKE_FILTER_TRANSMISSION);
}

// Glass is both glossy and transmissive. Combined takes it whole, and a component takes its part.
void keep_component_of_glass(inout Lobe lobe) {
    if (!is_component_bake() || !refracts(lobe) || !has(lobe.flags, LOBE_MICROFACET)) return;
    if (bakes(BAKE_FILTER_GLOSSY)) lobe.tint = vec3(0);
    else lobe.flags |= LOBE_NEVER_REFLECTS;
}

// Drops the lobes that are not baked. Transparency becomes a holdout: what is behind is not baked.
void filter_baked_bsdf(Path path) {
    if (wants(FIELD_BAKED_COLOR)) {
        add(surface.path_index, FIELD_BAKED_COLOR, path.throughput * baked_color());
    }
    bsdf.holdout += average(bsdf.transparency), bsdf.transparency = vec3(0);
    uint count = bsdf.lobe_count;
    clear_lobes();
    for (uint i = 0u; i < count; i++) {
        Lobe lobe = lobes[i];
        if (!keeps_lobe(lobe.flags)) continue;
        keep_component_of_glass(lobe);
        add_lobe(lobe, lobe.importance / average(lobe.weight));
        if (is_huang(lobe)) bsdf.huang_importance += lobe.importance;
    }
}
#endif

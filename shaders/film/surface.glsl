// Writes the data passes, AOVs, Cryptomatte and colour passes. They need the surface's lobes.

#include "camera/view.glsl"
#include "film/albedo.glsl"
#include "film/motion.glsl"

void write_aovs() {
    if (!HAS_AOV) return;
    FOR_EACH_CLOSURE(closure) {
        if (closure.kind != CLOSURE_AOV) continue;
        uint id = uint(aov_id(closure)), color = field_of_color_aov(id);
        add(surface.path_index, field_of_value_aov(id), aov_value(closure));
        add(surface.path_index, color, aov_color(closure));
        if (wants(color)) add(surface.path_index, color + 3u, 1.0);
    }
}

// These cannot be averaged, so the film keeps its first sample.
void write_first_sample_passes(float depth, vec3 position, float object_index,
                               float material_index) {
    write(surface.path_index, FIELD_DEPTH, depth);
    write(surface.path_index, FIELD_POSITION, position);
    write(surface.path_index, FIELD_OBJECT_INDEX, object_index);
    write(surface.path_index, FIELD_MATERIAL_INDEX, material_index);
}

void write_world_data_passes(Ray ray) {
#if WANTS_HAS_DATA_PASSES
    write_world_motion(ray);
    write_first_sample_passes(0.0, vec3(0), 0.0, 0.0);
    write_aovs();
#endif
}

vec3 surface_alpha() { return saturate(1.0 - bsdf.transparency); }

vec3 surface_uv() {
    Attribute uv = find_attribute(surface.instance, frame.uv_attribute);
    vec2 place = interpolate(uv, surface.instance, surface.primitive, surface.barycentrics).xy;
    return vec3(place, uv.width > 0u);
}

void write_data_passes(float cutout) {
    write_first_sample_passes(camera_depth(surface.position), surface.position,
                              OBJECT_OF(surface.instance).pass_index,
                              frame.materials.at[surface.material].pass_index);
    write_aovs();
    if (cutout * average(surface_alpha()) < frame.film.alpha_threshold) return;
    add(surface.path_index, FIELD_NORMAL,
        mean_normal(VISIBILITY_ALL, abs(average(bsdf.transparency))));
    if (wants(FIELD_UV)) add(surface.path_index, FIELD_UV, surface_uv());
    write_surface_motion();
    write(surface.path_index, FIELD_HAS_DATA_PASSES, 1.0);
}

// Reservoir sampling keeps one id for all transparent layers, in proportion to their coverage.
void write_cryptomatte(uint field, float id, float coverage, float u) {
    add(surface.path_index, field + 1u, coverage);
    if (u * read_float(surface.path_index, field + 1u) < coverage) {
        write(surface.path_index, field, id);
    }
}

void write_cryptomatte_passes(float coverage, float u) {
    uint object = frame.instances.at[surface.instance].object;
    if (wants(FIELD_OBJECT_CRYPTOMATTE)) {
        write_cryptomatte(FIELD_OBJECT_CRYPTOMATTE, frame.object_ids.at[object].x, coverage, u);
    }
    if (wants(FIELD_ASSET_CRYPTOMATTE)) {
        write_cryptomatte(FIELD_ASSET_CRYPTOMATTE, frame.object_ids.at[object].y, coverage, u);
    }
    if (wants(FIELD_MATERIAL_CRYPTOMATTE)) {
        write_cryptomatte(FIELD_MATERIAL_CRYPTOMATTE, frame.material_ids.at[surface.material],
                          coverage, u);
    }
}

void write_color_passes(vec3 throughput) {
#if WANTS_DIFFUSE_COLOR || WANTS_GLOSSY_COLOR || WANTS_TRANSMISSION_COLOR
    for (uint i = 0u; i < bsdf.lobe_count; i++) {
        if (has(lobes[i].flags, LOBE_PORTAL)) continue;
        Split albedo = lobe_albedo(lobes[i]);
        bool is_diffuse = has(lobes[i].flags, VISIBILITY_DIFFUSE);
        add(surface.path_index, is_diffuse ? FIELD_DIFFUSE_COLOR : FIELD_GLOSSY_COLOR,
            throughput * albedo.reflected);
        add(surface.path_index, FIELD_TRANSMISSION_COLOR, throughput * albedo.refracted);
    }
#endif
}

// The passes to which every layer adds its part.
void write_layer_passes(vec3 throughput, float u) {
    float coverage = average(throughput * surface_alpha());
    vec3 mist = frame.film.mist;
    float depth = saturate(safe_divide(camera_distance(surface.position) - mist.x, mist.y));
    add(surface.path_index, FIELD_MIST, coverage * (depth > 0.0 ? 1.0 - pow(depth, mist.z) : 1.0));
    write_cryptomatte_passes(coverage, u);
    write_color_passes(throughput);
}

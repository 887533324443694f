// Sorts the light that reaches a pixel into the passes.

#include "common/math.glsl"
#include "film/media.glsl"

// Of the light that a surface scatters. The rest is transmission.
struct PassWeights {
    vec3 diffuse;
    vec3 glossy;
};

// A sentinel for light that a medium has scattered.
const PassWeights VOLUME_PASS_WEIGHTS = PassWeights(vec3(-HUGE), vec3(0));

PassWeights pass_weights_of(vec3 diffuse, vec3 glossy, vec3 all) {
    vec3 scale = mix(vec3(0), 1.0 / all, greaterThan(abs(all), vec3(1.0e-30)));
    return PassWeights(diffuse * scale, glossy * scale);
}

void write_pass_weights(uint path, uint field, PassWeights pass_weights) {
    if (!wants(field)) return;
    write(path, field, pass_weights.diffuse);
    write(path, field + 3u, pass_weights.glossy);
}

PassWeights read_pass_weights(uint path, uint field) {
    return wants(field) ? PassWeights(read_vec3(path, field), read_vec3(path, field + 3u))
                        : PassWeights(vec3(0), vec3(0));
}

// `unbounced_field` is the field that takes the light if it has not bounced.
void write_light_passes(uint path, vec3 light, uint bounces, uint group, uint unbounced_field,
                        uint weights_field) {
    if (read_bool(path, FIELD_IS_CAUGHT)) {
        add(path, FIELD_CAUGHT_LIGHT, light);
        if (bounces > 0u || !wants(unbounced_field)) return;
        add(path,
            unbounced_field == FIELD_ENVIRONMENT ? FIELD_CAUGHT_ENVIRONMENT : FIELD_CAUGHT_EMISSION,
            light);
        return;
    }
    add(path, field_of_light_group(group), light);
    if (bounces == 0u) {
        add(path, unbounced_field, light);
        return;
    }
    PassWeights pass_weights = read_pass_weights(path, weights_field);
    bool is_direct = bounces == 1u;
#if HAS_VOLUMES
    if (pass_weights.diffuse.r == -HUGE) {
        add(path, is_direct ? FIELD_VOLUME_DIRECT : FIELD_VOLUME_INDIRECT, light);
        return;
    }
#endif
    add(path, is_direct ? FIELD_DIFFUSE_DIRECT : FIELD_DIFFUSE_INDIRECT,
        light * pass_weights.diffuse);
    add(path, is_direct ? FIELD_GLOSSY_DIRECT : FIELD_GLOSSY_INDIRECT, light * pass_weights.glossy);
    add(path, is_direct ? FIELD_TRANSMISSION_DIRECT : FIELD_TRANSMISSION_INDIRECT,
        light * max(1.0 - pass_weights.diffuse - pass_weights.glossy, 0.0));
}

void write_hit_light(uint path, vec3 light, uint bounces, uint group, uint unbounced_field) {
#if HAS_PASS_DATA
    if (light == vec3(0)) return;
    add(path, FIELD_DENOISING_ALBEDO, read_vec3(path, FIELD_DENOISING_THROUGHPUT) * light);
    if (is_among_catchers(path)) {
        add(path, FIELD_CAUGHT_ALBEDO, read_vec3(path, FIELD_DENOISING_THROUGHPUT) * light);
    }
    write_volume_light(path, light, volume_event(path, frame.wavefront.paths.at[path].flags));
    write_light_passes(path, light, bounces, group, unbounced_field, FIELD_PATH_WEIGHTS);
#endif
}

// Stores which passes the light of the path's shadow ray will go to.
void prepare_shadow_pass_data(uint path, uint bounces, uint group, PassWeights pass_weights) {
    prepare_shadow_volume_event(path, volume_event(path, frame.wavefront.paths.at[path].flags));
    if (!wants(FIELD_SHADOW_SOURCE)) return;
    write(path, FIELD_SHADOW_SOURCE, float(group));
    write(path, FIELD_SHADOW_SOURCE + 1u, float(bounces));
    write_pass_weights(path, FIELD_SHADOW_WEIGHTS, pass_weights);
}

// What Fast GI adds is in no light pass and no light group.
void write_shadow_light(uint path, vec3 light, bool is_added_occlusion) {
#if HAS_PASS_DATA
    if (light == vec3(0)) return;
    if (is_batch_kind(BATCH_KIND_OCCLUSION)) add(path, FIELD_OCCLUSION, light);
    write_volume_light(path, light, uint(read_float(path, FIELD_SHADOW_VOLUME_EVENT)));
    if (is_added_occlusion) {
        if (read_bool(path, FIELD_IS_CAUGHT)) add(path, FIELD_CAUGHT_LIGHT, light);
        return;
    }
    uint group = uint(read_float(path, FIELD_SHADOW_SOURCE));
    uint bounces =
        wants(FIELD_SHADOW_SOURCE) ? uint(read_float(path, FIELD_SHADOW_SOURCE + 1u)) : 1u;
    write_light_passes(path, light, bounces, group, FIELD_EMISSION, FIELD_SHADOW_WEIGHTS);
#endif
}

// Per-path data for the passes. film/passes.py declares the fields, and film/fields.py lays them
// out.

#include "common/frame.glsl"
#include "common/math.glsl"
#include "generated/fields.glsl"

#define PASS_VECTOR(path, index) frame.wavefront.pass_data.at[(path) * PASS_DATA_VECTORS + (index)]
#define PASS_DATA(path, field) PASS_VECTOR(path, (field) / 4u)[(field) % 4u]

bool wants(uint field) { return field != NONE; }

// A kind of batch that no pass needs is compiled away.
bool is_batch_kind(uint kind) {
    uint field = kind == BATCH_KIND_OCCLUSION ? FIELD_OCCLUSION : FIELD_IS_CAUGHT;
    return wants(field) && frame.batch.kind == kind;
}

float read_float(uint path, uint field) { return wants(field) ? PASS_DATA(path, field) : 0.0; }
bool read_bool(uint path, uint field) { return read_float(path, field) != 0.0; }

vec3 read_vec3(uint path, uint field) {
    return wants(field) ? vec3(PASS_DATA(path, field), PASS_DATA(path, field + 1u),
                               PASS_DATA(path, field + 2u))
                        : vec3(0);
}

void write(uint path, uint field, float value) {
    if (wants(field)) PASS_DATA(path, field) = value;
}

void write(uint path, uint field, vec3 value) {
    for (uint i = 0u; wants(field) && i < 3u; i++) PASS_DATA(path, field + i) = value[i];
}

void add(uint path, uint field, float value) {
    if (wants(field) && value != 0.0 && is_finite(value)) PASS_DATA(path, field) += value;
}

void add(uint path, uint field, vec3 value) {
    if (!wants(field) || value == vec3(0) || !is_finite(value)) return;
    write(path, field, read_vec3(path, field) + value);
}

void init_pass_data(uint path) {
    for (uint i = 0u; i < PASS_DATA_VECTORS; i++) PASS_VECTOR(path, i) = vec4(0);
    write(path, FIELD_DENOISING_THROUGHPUT, vec3(1));
}

// Passes that hold one surface take the first that is opaque enough.
bool needs_data_passes(uint path, uint path_flags) {
    return wants(FIELD_HAS_DATA_PASSES) && has(path_flags, PATH_FLAG_SEES_FILM) &&
           !read_bool(path, FIELD_HAS_DATA_PASSES);
}

// The denoising passes blend every layer, so a path that still writes them stops at each cutout
// that is not clear, and shades it with its transparency.
bool shades_cutouts(uint path, uint path_flags) {
    return read_vec3(path, FIELD_DENOISING_THROUGHPUT) != vec3(0) &&
           !has(path_flags, PATH_FLAG_OUT_OF_BOUNCES);
}

// Such a path is caught by the first shadow catcher that it hits, even where that is transparent.
bool awaits_catcher(uint path, uint path_flags) {
    return wants(FIELD_IS_CAUGHT) && has(path_flags, PATH_FLAG_SEES_FILM) &&
           !read_bool(path, FIELD_IS_CAUGHT);
}

// In the shadow catchers' batches, a path gathers no light until it hits a catcher.
bool seeks_catcher(uint path) {
    return is_batch_kind(BATCH_KIND_BACKDROP) ||
           is_batch_kind(BATCH_KIND_CATCHERS_ALONE) && !read_bool(path, FIELD_IS_CAUGHT);
}

// While the shadow catchers are rendered alone, rays from them hit nothing else.
bool is_among_catchers(uint path) {
    return is_batch_kind(BATCH_KIND_CATCHERS_ALONE) && read_bool(path, FIELD_IS_CAUGHT);
}

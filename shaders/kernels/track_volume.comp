// Integrates the media along each traced ray, up to its hit. It collects their emission, and leaves
// to `shade_volume` the vertices where the path samples a light or scatters.

#include "integrator/lamp_light.glsl"
#include "integrator/scatter.glsl"
#include "integrator/extra_batches.glsl"
#include "volumes/vertices.glsl"

layout(local_size_x = GROUP_SIZE) in;

uint path_index;

bool is_medium_visible(uint medium) { return path_sees_medium(path_index, medium); }

// A lamp is attenuated only by the media in front of it, so a segment ends just behind each lamp.
float nearest_lamp(Ray ray, MisContext ctx) {
    for (uint node = first_lamp_along(ray); node != NONE; node = next_lamp_along(ray, node)) {
        Lamp lamp = frame.lights.lamps.at[frame.lights.emitters.at[emitter_at(node)].index];
        float reach = intersect_lamp(lamp, ray.origin, ray.direction);
        if (reach > ray.near && can_hit_lamp(lamp, ctx, true)) {
            ray.far = min(ray.far, reach * (1.0 + 1.0e-5));
        }
    }
    return ray.far;
}

void store_boundary(Ray ray, Hit hit, Path path) {
    uint medium = hit.instance == NONE ? NONE : medium_behind(hit.instance, hit.primitive);
    VOLUME_STATE(path_index).boundary = medium;
    if (medium == NONE) return;
    ShadingPoint point = shading_point(path_index, ray, hit, path);
    VOLUME_STATE(path_index).onward = -point.geometric_normal;
    VOLUME_STATE(path_index).leads_in = uint(!point.is_backfacing);
}

void collect_emission(Path path, Ray ray, PrevBounce bounce) {
    if (segment.emitted == vec3(0)) return;
    MisContext ctx = mis_context(path_index, path, ray, bounce);
    uint instance = MEDIUM(segment.emitter).instance;
    if (HAS_LIGHT_LINKS && instance != NONE && !is_linked(ctx, links_of(instance).receivers)) {
        return;
    }
    uint group =
        instance == NONE ? frame.lights.world_light_group_id : OBJECT_OF(instance).light_group_id;
    add_to_path(path_index, vec4(write_contribution(
                                     ctx, clamped_contribution(ctx, segment.emitted, FULL_WEIGHT),
                                     group, FIELD_EMISSION),
                                 0));
}

// A medium has no normal, so for the denoiser it faces the camera.
void write_volume_denoising_passes(bool scatters) {
    vec3 throughput = read_vec3(path_index, FIELD_DENOISING_THROUGHPUT);
    add(path_index, FIELD_DENOISING_ALBEDO, throughput * segment.scattered);
    if (!scatters) return;
    add(path_index, FIELD_DENOISING_NORMAL, vec3(0, 0, -average(throughput)));
    write(path_index, FIELD_DENOISING_THROUGHPUT, vec3(0));
}

// A ray may take several segments, but all share the survival probability from its start.
void begin_segment(Path path, Ray ray, PrevBounce bounce) {
    uint step = path.flags / PATH_STEP;
    if (depth_of(path.depths, DEPTH_TOTAL) == 0u && step == 0u && ray.near == 0.0) {
        VOLUME_STATE(path_index) = NEW_VOLUME_STATE;
        find_volume_stack(ray.origin);
    } else {
        load_volume_stack(path_index);
        cross_last_boundary(path_index, ray.direction);
    }
    if (step != VOLUME_STATE(path_index).step) {
        VOLUME_STATE(path_index).step = step;
        VOLUME_STATE(path_index).segments = 0u;
        VOLUME_STATE(path_index).survival = survival_probability(path, bounce);
    }
    VOLUME_STATE(path_index).boundary = NONE;
    VOLUME_STATE(path_index).segments++;
    VOLUME_STATE(path_index).is_tracked = 1u;
}

void prepare_sampling(Path path) {
    const uint ENDS = PATH_FLAG_OUT_OF_BOUNCES | PATH_FLAG_LAST_SURFACE | PATH_FLAG_LOST_ROULETTE;
    segment.may_scatter = !has(path.flags, ENDS) && !is_batch_kind(BATCH_KIND_OCCLUSION);
    segment.is_thorough = has(path.flags, VISIBILITY_CAMERA | PATH_FLAG_SINGULAR) &&
                          depth_of(path.depths, DEPTH_DIFFUSE) == 0u;
    segment.scatters_as_first_sample = HAS_FIRST_SAMPLE_PASSES && is_first_sample(path_index) &&
                                       depth_of(path.depths, DEPTH_TOTAL) == 0u;
    segment.channel_weights = channel_weights_of(path.throughput);
    Sampler sequence = segment_sampler(path_index, 0u);
    if (writes_next_surface(path_index)) sequence = white_sampler(sequence);
    vec4 u = sample_4d(sequence, FOR_DISTANCES), more = sample_4d(sequence, FOR_LAMP_HITS);
    init_segment(mix_bits(sequence.seed, sequence.index), u.y);
    segment.u_scatter = u.x;
    u_reservoirs = vec2(more.x, u.z);
    segment.u_equiangular = u.w;
    segment.u_light = more.y;
}

// Returns how far the tracking got, and how far it was to go.
vec2 track_segment(Path path) {
    Ray ray = WAVE.rays.at[path_index];
    Hit hit = WAVE.hits.at[path_index];
    PrevBounce bounce = load_prev_bounce(path_index, path);
    init_ray_point(path_index, ray, path);
    begin_training_step(path_index);
    begin_segment(path, ray, bounce);
    cross_strands_too(path_index, SHAPE_ANY);
    prepare_sampling(path);

    Ray part = Ray(ray.origin, ray.near, ray.direction, min(hit.distance, ENDLESS));
    part.far = nearest_lamp(part, mis_context(path_index, path, ray, bounce));
    uint mask = has(path.flags, VISIBILITY_TRANSMISSION) ? VISIBILITY_TRANSMISSION
                                                         : path.flags & VISIBILITY_ALL;
    if (is_among_catchers(path_index)) mask = VISIBILITY_CATCHER;
    float reach = track(part, mask, uvec2(hit.instance, hit.primitive), part.far == ENDLESS);
    return vec2(reach, part.far);
}

void finish_vertices(Path path) {
    uint kinds = uint(segment.unscattered == 0.0) << SCATTER;
    [[unroll]] for (uint kind = 0u; kind < SCATTER; kind++) {
        if (reservoir_sums[kind] == 0.0) continue;
        VOLUME_VERTEX(path_index, kind).weight *= reservoir_sums[kind];
        kinds |= 1u << kind;
    }
    VOLUME_STATE(path_index).throughput = path.throughput;
    VOLUME_STATE(path_index).vertices = kinds;
}

// Reads the path's state again: tracking has no registers to spare for it.
void finish_segment(float reach, bool is_cut_short) {
    Path path = WAVE.paths.at[path_index];
    Ray ray = WAVE.rays.at[path_index];
    PrevBounce bounce = load_prev_bounce(path_index, path);

    if (depth_of(path.depths, DEPTH_TOTAL) == 0u && segment.majorant_depth >= 0.0) {
        write_primary_segment(path_index, segment.majorant_depth);
    }
    bool hides_surface = wants(FIELD_MEDIUM_CROSSING) &&
                         needs_data_passes(path_index, path.flags) && segment.scattered != vec3(0);
    if (hides_surface) {
        write_volume_crossing(
            path_index, average(segment.transmittance),
            segment.first_entry > 0.0 ? segment.first_entry + camera_distance(ray.origin) : 0.0);
    }
    if (!is_non_scattering(path_index)) collect_emission(path, ray, bounce);
    write_volume_denoising_passes(segment.unscattered == 0.0);
    if (!is_non_scattering(path_index)) finish_vertices(path);
    if (segment.unscattered == 0.0 || segment.transmittance == vec3(0) ||
        !is_finite(segment.transmittance) ||
        is_cut_short && VOLUME_STATE(path_index).segments > MAX_SEGMENTS) {
        WAVE.hits.at[path_index].material = NONE;
        if (hides_surface) write(path_index, FIELD_MEDIUM_CROSSING + CROSSING_ENDED, 1.0);
        return;
    }
    store_volume_stack(path_index, volume_stack);
    WAVE.paths.at[path_index].throughput =
        path.throughput * segment.transmittance / segment.unscattered;
    Hit hit = WAVE.hits.at[path_index];
    if (reach < min(hit.distance, ENDLESS)) {
        hit.distance = reach, hit.instance = NONE, hit.layers = 0u;
        WAVE.hits.at[path_index] = hit;
    }
    store_boundary(ray, hit, path);
}

void main() {
    if (gl_GlobalInvocationID.x >= queue_length(QUEUE_ID_PATHS)) return;
    path_index = queued(QUEUE_ID_PATHS, gl_GlobalInvocationID.x);
    Path path = WAVE.paths.at[path_index];
    VOLUME_STATE(path_index).vertices = 0u;
    if (!has(path.flags, PATH_FLAG_TRACED)) VOLUME_STATE(path_index).is_tracked = 0u;
    if (has(path.flags, PATH_FLAG_BELOW_SURFACE)) {
        VOLUME_STATE(path_index).boundary = NONE;
    } else if (!has(path.flags, VISIBILITY_ALL)) {  // the rays of the world's map
        VOLUME_STATE(path_index).survival = 1.0;
    } else if (VOLUME_STATE(path_index).is_tracked == 0u &&
               !has(path.flags, PATH_FLAG_SHADOW_PENDING)) {
        vec2 tracked = track_segment(path);
        finish_segment(tracked.x, tracked.x < tracked.y);
    }
}

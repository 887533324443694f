// Integrates the media along each traced ray, up to its hit. It collects their emission, samples a
// light from within them, and either scatters there or is left to `shade_surface`.

#include "integrator/lamp_light.glsl"
#include "integrator/scatter.glsl"
#include "integrator/extra_batches.glsl"
#include "volumes/vertices.glsl"

layout(local_size_x = GROUP_SIZE) in;

uint path_index;

// While shadow catchers are rendered alone, only their own media count.
bool is_medium_visible(uint medium) {
    return !is_among_catchers(path_index) || has(MEDIUM(medium).visibility, VISIBILITY_CATCHER);
}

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

uint receivers_within(VolumeStack stack) {
    uint instance = MEDIUM(stack.media[stack.count - 1u]).instance;
    return instance == NONE ? 0u : receiver_set(instance);
}

uint cell_at(Vertex vertex, Ray ray, Path path) {
    return cell_in_medium(path_index, ray.origin + vertex.t * ray.direction, ray.direction,
                          depth_of(path.depths, DEPTH_TOTAL) > 0u);
}

LightSampleContext light_context_at(Vertex vertex, Ray ray, uint cell) {
    return LightSampleContext(ray.origin + vertex.t * ray.direction, vec3(0), true,
                              receivers_within(vertex.stack), entries_of(cell));
}

// Resamples one of the vertices' light samples, in proportion to its expected contribution.
struct LightReservoir {
    uint vertex, cell;
    LightSample light;
    float phase;
    vec3 weight;  // without that of multiple importance sampling
    float total;
};

void update_light_reservoir(inout LightReservoir reservoir, uint kind, vec3 weight, Ray ray,
                            Path path, inout vec4 u) {
    uint cell = cell_at(vertices[kind], ray, path);
    LightSampleContext ctx = light_context_at(vertices[kind], ray, cell);
    LightSample light = sample_light(ctx, u.xyz, depth_of(path.depths, DEPTH_TOTAL));
    if (!(light.pdf > 0.0) || !has(light.visibility, VISIBILITY_VOLUME)) return;
    if (is_among_catchers(path_index) && !has(light.visibility, VISIBILITY_CATCHER)) return;
    float phase = evaluate_phases(haversine_between(ray.direction, light.direction));
    weight *= light.radiance * (phase / light.pdf);
    float amount =
        scalar_weight(weight) * visibility_weight(ctx.entries, light.entry) *
        (light.use_mis && !uses_cycles_weights() ? power_heuristic(light.pdf, phase) : 1.0);
    if (!(amount > 0.0)) return;
    if (sample_reservoir(u.w, reservoir.total, amount)) {
        reservoir.vertex = kind, reservoir.cell = cell;
        reservoir.light = light;
        reservoir.phase = phase;
        reservoir.weight = weight / amount;
    }
}

// Returns whether it sent a shadow ray.
bool light_vertex(LightReservoir reservoir, Ray ray, Path path, PrevBounce bounce, float u) {
    Vertex vertex = vertices[reservoir.vertex];
    Ray to_light = Ray(ray.origin + vertex.t * ray.direction, 0.0, reservoir.light.direction, HUGE);
    if (reservoir.light.target.distance < HUGE) {
        vec3 span =
            reservoir.light.target.distance * reservoir.light.direction + reservoir.light.lift;
        to_light.direction = normalize(span), to_light.far = length(span) * (1.0 - 2.0e-6);
    }
    path.cone_width += vertex.t * path.cone_angle;
    LightSampleContext ctx = light_context_at(vertex, ray, reservoir.cell);
    MisWeight mis =
        weigh_light(ctx, reservoir.light, reservoir.phase, depth_of(path.depths, DEPTH_TOTAL));
    path.throughput *= reservoir.weight * (reservoir.total * mis.weight);
    // Light selection assumes an isotropic medium, so the cache learns how far this is from one.
    float expected = average(abs(path.throughput)) / (4.0 * PI * reservoir.phase);
    ShadowFeedback feedback = ShadowFeedback(count_cast_ray(ctx.entries, reservoir.light.entry),
                                             expected, mis.clamp_scales * bounce.guiding_weight);
    if (!shadow_ray_survives(path_index, ctx, reservoir.light, u, path.throughput, feedback)) {
        return false;
    }
    send_shadow_ray(path_index, path, reservoir.light, to_light, VOLUME_PASS_WEIGHTS, feedback);
    if (depth_of(path.depths, DEPTH_TOTAL) == 0u)
        prepare_shadow_volume_event(path_index, VOLUME_SCATTER);
    if (!reservoir.light.casts_shadows) return true;
    store_volume_stack(shadow_index(path_index), vertex.stack);
    leave_no_strand(shadow_index(path_index));
    VOLUME_STATE(path_index).shadow_segments = 1u;
    VOLUME_STATE(path_index).shadow_reach = 0.0;
    return true;
}

// A narrower one would miss most of a guiding mixture's directions.
bool is_phase_wide() { return evaluate_phases(0.0) < 1.0; }

void scatter_in_volume(Path path, Ray ray, PrevBounce bounce, vec4 u) {
    Vertex vertex = vertices[SCATTER];
    path.throughput *= vertex.weight;
    if (phase_count == 0u || !is_finite(path.throughput)) return;
    bounce.cell = cell_at(vertex, ray, path);
    uint cell = is_phase_wide() ? bounce.cell : NONE;
    train_on_cell(path_index, cell, average(abs(path.throughput)));
    vec3 u_direction = u.xyz, direction = sample_mixture(cell, u_direction);
    if (direction == vec3(0)) {
        direction =
            deflected(ray.direction, sample_phases(u_direction.xz, segment.random_state), u.y);
    }
    float pdf = max(evaluate_phases(haversine_between(ray.direction, direction)), 1.0e-20);
    if (cell != NONE) {
        float weight = weigh_guided_bounce(path_index, cell, direction, pdf, path.throughput);
        path.throughput *= weight, bounce.guiding_weight *= weight;
    }

    if (depth_of(path.depths, DEPTH_TOTAL) == 0u) {
        write_pass_weights(path_index, FIELD_PATH_WEIGHTS, VOLUME_PASS_WEIGHTS);
        write(path_index, FIELD_IS_TRANSMITTED, 0.0);
    }
    path.flags &= ~(EVENT_FLAGS | PATH_FLAG_SEES_FILM | PATH_FLAG_TRACED);
    path.flags = path.flags + PATH_STEP | VISIBILITY_VOLUME | PATH_FLAG_FROM_TRANSMISSIVE;
    bool is_last = ++VOLUME_STATE(path_index).bounces > frame.settings.volume_bounces;
    if (increment_depth(path.depths, DEPTH_TOTAL, 1u) > frame.settings.max_bounces || is_last) {
        path.flags |= PATH_FLAG_OUT_OF_BOUNCES;
    }
    if (u.w >= survival_probability(path, bounce)) path.flags |= PATH_FLAG_LOST_ROULETTE;
    path.cone_width += vertex.t * path.cone_angle;
    path.cone_angle = max(path.cone_angle, min(inversesqrt(4.0 * PI * pdf), 1.0));

    if (HAS_LIGHT_LINKS) WAVE.links.at[path_index].x = receivers_within(vertex.stack);
    store_volume_stack(path_index, vertex.stack);
    leave_no_strand(path_index);
    write(path_index, FIELD_SKIPS_CAUSTIC_LIGHTS, 0.0);
    bounce.normal = vec3(0), bounce.pdf = pdf, bounce.min_pdf = min(bounce.min_pdf, pdf);
    bounce.total_importance =
        total_light_importance(light_context_at(vertex, ray, bounce.cell)).total;
    WAVE.prev_bounces.at[path_index] = bounce;
    ray = Ray(ray.origin + vertex.t * ray.direction, 0.0, direction, HUGE);
    apply_fast_gi(path, ray, 0.0);
    WAVE.rays.at[path_index] = ray;
    WAVE.paths.at[path_index] = path;
    PUSH(QUEUE_ID_PATHS, path_index)
}

// Returns whether it sent a shadow ray.
bool shade_vertices(Path path, Ray ray, PrevBounce bounce) {
    Sampler sequence = segment_sampler(path_index, 0u);
    path.throughput /= VOLUME_STATE(path_index).survival;
    LightReservoir reservoir;
    reservoir.total = 0.0;
    vec4 u = sample_4d(sequence, FOR_LIGHT);
    float known_at = -1.0;
    Coefficients found;
    [[dont_unroll]] for (uint kind = 0u; kind <= SCATTER; kind++) {
        if (kind == SCATTER ? segment.unscattered > 0.0 : reservoir_sums[kind] == 0.0) continue;
        if (vertices[kind].t != known_at) {
            known_at = vertices[kind].t, volume_stack = vertices[kind].stack, found = VACUUM;
            clear_phases();
            for (uint i = 0u; i < volume_stack.count; i++) {
                if (is_medium_visible(volume_stack.media[i])) {
                    add_coefficients(found, volume_stack.media[i],
                                     ray.origin + known_at * ray.direction, true);
                }
            }
        }
        if (kind == SCATTER || phase_count == 0u) continue;
        vec3 weight = vertices[kind].weight * reservoir_sums[kind] *
                      (kind == NEAR_LIGHT ? finite(found).scattering : vec3(1));
        update_light_reservoir(reservoir, kind, weight, ray, path, u);
    }
    bool casts_shadow = reservoir.total > 0.0 && light_vertex(reservoir, ray, path, bounce, u.w);
    if (segment.unscattered == 0.0) {
        scatter_in_volume(path, ray, bounce, sample_4d(sequence, FOR_BSDF));
    }
    return casts_shadow;
}

// A ray may take several segments, but all share the survival probability from its start.
void begin_segment(Path path, Ray ray, PrevBounce bounce) {
    uint step = path.flags / PATH_STEP;
    if (depth_of(path.depths, DEPTH_TOTAL) == 0u && step == 0u && ray.near == 0.0) {
        VOLUME_STATE(path_index) = VolumeState(vec3(0), NONE, 0u, 1.0, 0u, 0u, 0u, 0u, 0u, 0.0);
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
    segment.channel_weights = abs(path.throughput) / max(average(abs(path.throughput)), 1.0e-30);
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

// Reads the path's state again: tracking has no registers to spare for it.
void shade_segment(float reach, bool is_cut_short) {
    Path path = WAVE.paths.at[path_index];
    Ray ray = WAVE.rays.at[path_index];
    PrevBounce bounce = load_prev_bounce(path_index, path);
    VolumeStack at_the_end = volume_stack;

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
    bool casts_shadow = !is_non_scattering(path_index) && shade_vertices(path, ray, bounce);
    if (segment.unscattered == 0.0 || segment.transmittance == vec3(0) ||
        !is_finite(segment.transmittance) ||
        is_cut_short && VOLUME_STATE(path_index).segments > MAX_SEGMENTS) {
        WAVE.hits.at[path_index].material = NONE;
        if (hides_surface) write(path_index, FIELD_MEDIUM_CROSSING + CROSSING_ENDED, 1.0);
        return;
    }
    store_volume_stack(path_index, at_the_end);
    WAVE.paths.at[path_index].throughput =
        path.throughput * segment.transmittance / segment.unscattered;
    if (casts_shadow) WAVE.paths.at[path_index].flags = path.flags | PATH_FLAG_SHADOW_PENDING;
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
    if (!has(path.flags, PATH_FLAG_TRACED)) VOLUME_STATE(path_index).is_tracked = 0u;
    if (has(path.flags, PATH_FLAG_BELOW_SURFACE)) {
        VOLUME_STATE(path_index).boundary = NONE;
    } else if (!has(path.flags, VISIBILITY_ALL)) {  // the rays of the world's map
        VOLUME_STATE(path_index).survival = 1.0;
    } else if (VOLUME_STATE(path_index).is_tracked == 0u &&
               !has(path.flags, PATH_FLAG_SHADOW_PENDING)) {
        vec2 tracked = track_segment(path);
        shade_segment(tracked.x, tracked.x < tracked.y);
    }
}

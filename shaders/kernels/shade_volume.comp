// At the vertices that `track_volume` has found in media, samples a light and scatters the path.

#include "integrator/scatter.glsl"
#include "volumes/media.glsl"
#include "volumes/state.glsl"

layout(local_size_x = GROUP_SIZE) in;

uint path_index;

struct Vertex {
    uint kind;
    float t;
    vec3 weight;
    uint receivers;
};

uint cell_at(Vertex vertex, Ray ray, Path path) {
    return cell_in_medium(path_index, ray.origin + vertex.t * ray.direction, ray.direction,
                          depth_of(path.depths, DEPTH_TOTAL) > 0u);
}

LightSampleContext light_context_at(Vertex vertex, Ray ray, uint cell) {
    return LightSampleContext(ray.origin + vertex.t * ray.direction, vec3(0), true,
                              vertex.receivers, entries_of(cell));
}

// Resamples one of the vertices' light samples, in proportion to its expected contribution.
struct LightReservoir {
    Vertex vertex;
    uint cell;
    LightSample light;
    float phase;
    vec3 weight;  // without that of multiple importance sampling
    float total;
};

void update_light_reservoir(inout LightReservoir reservoir, Vertex vertex, Ray ray, Path path,
                            inout vec4 u) {
    uint cell = cell_at(vertex, ray, path);
    LightSampleContext ctx = light_context_at(vertex, ray, cell);
    LightSample light = sample_light(ctx, u.xyz, depth_of(path.depths, DEPTH_TOTAL));
    if (!(light.pdf > 0.0) || !has(light.visibility, VISIBILITY_VOLUME)) return;
    if (is_among_catchers(path_index) && !has(light.visibility, VISIBILITY_CATCHER)) return;
    float phase = evaluate_phases(haversine_between(ray.direction, light.direction));
    vec3 weight = vertex.weight * (light.radiance * (phase / light.pdf));
    float amount =
        dot(abs(weight), channel_weights_of(path.throughput)) *
        visibility_weight(ctx.entries, light.entry) *
        (light.use_mis && !uses_cycles_weights() ? power_heuristic(light.pdf, phase) : 1.0);
    if (!(amount > 0.0)) return;
    if (sample_reservoir(u.w, reservoir.total, amount)) {
        reservoir.vertex = vertex, reservoir.cell = cell;
        reservoir.light = light;
        reservoir.phase = phase;
        reservoir.weight = weight / amount;
    }
}

// Returns whether it sent a shadow ray.
bool light_vertex(LightReservoir reservoir, Ray ray, Path path, PrevBounce bounce, float u) {
    Vertex vertex = reservoir.vertex;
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
    load_volume_stack(stack_of_vertex(path_index, vertex.kind));
    store_volume_stack(shadow_index(path_index), volume_stack);
    leave_no_strand(shadow_index(path_index));
    VOLUME_STATE(path_index).shadow_segments = 1u;
    VOLUME_STATE(path_index).shadow_reach = 0.0;
    return true;
}

// A narrower one would miss most of a guiding mixture's directions.
bool is_phase_wide() { return evaluate_phases(0.0) < 1.0; }

void scatter_in_volume(Vertex vertex, Path path, Ray ray, PrevBounce bounce, Sampler sequence) {
    vec4 u = sample_4d(sequence, FOR_BSDF);
    path.throughput *= vertex.weight;
    if (phase_count == 0u || !is_finite(path.throughput)) return;
    bounce.cell = cell_at(vertex, ray, path);
    uint cell = is_phase_wide() ? bounce.cell : NONE;
    train_on_cell(path_index, cell, average(abs(path.throughput)));
    vec3 u_direction = u.xyz, direction = sample_mixture(cell, u_direction);
    if (direction == vec3(0)) {
        uint random_state = mix_bits(~sequence.seed, sequence.index);
        direction = deflected(ray.direction, sample_phases(u_direction.xz, random_state), u.y);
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

    if (HAS_LIGHT_LINKS) WAVE.links.at[path_index].x = vertex.receivers;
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

// Leaves the stack there in `volume_stack`.
Vertex load_vertex(uint kind) {
    VolumeVertex stored = VOLUME_VERTEX(path_index, kind);
    load_volume_stack(stack_of_vertex(path_index, kind));
    uint instance = MEDIUM(volume_stack.media[volume_stack.count - 1u]).instance;
    return Vertex(kind, stored.t, stored.weight, instance == NONE ? 0u : receiver_set(instance));
}

// Sets the phase functions too.
vec3 scattering_at(vec3 position) {
    Coefficients found = VACUUM;
    clear_phases();
    for (uint i = 0u; i < volume_stack.count; i++) {
        if (path_sees_medium(path_index, volume_stack.media[i])) {
            add_coefficients(found, volume_stack.media[i], position, true);
        }
    }
    return finite(found).scattering;
}

void shade_vertices(uint kinds, Path path, Ray ray, PrevBounce bounce) {
    Sampler sequence = segment_sampler(path_index, 0u);
    LightReservoir reservoir;
    reservoir.total = 0.0;
    vec4 u = sample_4d(sequence, FOR_LIGHT);
    Vertex vertex;
    vertex.t = -1.0;
    vec3 scattering;
    [[dont_unroll]] for (uint kind = 0u; kind <= SCATTER; kind++) {
        if (!has(kinds, 1u << kind)) continue;
        float known_at = vertex.t;
        vertex = load_vertex(kind);
        if (vertex.t != known_at) scattering = scattering_at(ray.origin + vertex.t * ray.direction);
        if (kind == SCATTER || phase_count == 0u) continue;
        if (kind == NEAR_LIGHT) vertex.weight *= scattering;
        update_light_reservoir(reservoir, vertex, ray, path, u);
    }
    bool casts_shadow = reservoir.total > 0.0 && light_vertex(reservoir, ray, path, bounce, u.w);
    if (has(kinds, 1u << SCATTER)) {
        scatter_in_volume(vertex, path, ray, bounce, sequence);
    } else if (casts_shadow && WAVE.hits.at[path_index].material != NONE) {
        hold_shadow_slot(path_index);
    }
}

void main() {
    if (gl_GlobalInvocationID.x >= queue_length(QUEUE_ID_PATHS)) return;
    path_index = queued(QUEUE_ID_PATHS, gl_GlobalInvocationID.x);
    VolumeState state = VOLUME_STATE(path_index);
    if (state.vertices == 0u) return;
    Path path = WAVE.paths.at[path_index];
    Ray ray = WAVE.rays.at[path_index];
    path.throughput = state.throughput / state.survival;
    init_ray_point(path_index, ray, path);
    shade_vertices(state.vertices, path, ray, load_prev_bounce(path_index, path));
}

// One step of every path: collect emission, sample a light, and scatter.

#include "integrator/lamp_light.glsl"
#include "integrator/scatter.glsl"

layout(local_size_x = GROUP_SIZE) in;

// A path has room for one shadow ray. While that is busy, the path keeps its hit and waits a round.
void wait(uint slot, uint flags) {
    WAVE.paths.at[slot].flags = flags | PATH_FLAG_TRACED;
    PUSH(QUEUE_ID_PATHS, slot)
}

// Returns what the path gains here.
vec4 shade(uint slot, Path path) {
    Ray ray = WAVE.rays.at[slot];
    Hit hit = WAVE.hits.at[slot];
    Bounce bounce = Bounce(vec3(0), 0.0, HUGE);
    if (depth_of(path.depths, DEPTH_TOTAL) > 0u) bounce = WAVE.bounces.at[slot];
    float survival = survival_chance(path);
    uint flags_before = path.flags;
    if (!pass_layers(path, hit.layers)) return vec4(0);

    surface = shading_point(slot, ray, hit, path);
    Arrival arrival = arrival_of(slot, path, ray, bounce);
    Sampler sequence = path_sampler(slot);
    vec4 gain = vec4(0);
    if (!has(path.flags, PATH_FLAG_MET_LAMPS)) {
        LampsMet met = meet_lamps(arrival, ray, hit, sample_1d(sequence, sample_key(path.flags, FOR_LAMPS_MET)));
        gain.rgb = met.light;
        if (met.waiting > 0u) {
            send_ray_to_lamp(slot, path, ray, met);
            wait(slot, flags_before | PATH_FLAG_MET_LAMPS);
            return gain;
        }
    }
    path.flags &= ~PATH_FLAG_MET_LAMPS;
    bool sees_film = has(path.flags, PATH_FLAG_SEES_FILM);
    bool has_escaped = hit.instance == NONE;
    if (has_escaped) {
        if (sees_film && frame.film.transparent != 0u) return vec4(gain.rgb, average(path.throughput));
        if (!sees_light(path.flags, frame.lights.world_visibility)) return gain;
    }
    vec3 emitted = light_from_surface(arrival, ray);
    if (has_escaped || ends_at(path.flags, hit.material)) return gain + vec4(emitted, 0);

    path.throughput /= survival;
    float margin = clearance(hit.instance, hit.primitive, surface.position, surface.geometric_normal);
    if (HAS_DISPERSION) spectrum_sample = sample_1d(sequence, FOR_WAVELENGTH);
    build_bsdf(blur_after(bounce));
    if (sees_film) gain.a = surface_holdout * average(path.throughput);
    if (sees_film && surface_holdout == 1.0) return gain;
    gain.rgb += emitted;
    if (surface_disperses && !has(path.flags, PATH_FLAG_SPECTRAL)) {
        path.throughput *= wavelength_color();
        path.flags |= PATH_FLAG_SPECTRAL;
    }
    if (bsdf_is_rough()) {
        sample_direct_light(path, sample_4d(sequence, sample_key(path.flags, FOR_LIGHT)).xyz, margin);
    }
    scatter(path, ray, bounce, sample_4d(sequence, sample_key(path.flags, FOR_BSDF)), margin);
    return gain;
}

void main() {
    if (gl_GlobalInvocationID.x >= queue_length(QUEUE_ID_PATHS)) return;
    uint slot = queued(QUEUE_ID_PATHS, gl_GlobalInvocationID.x);
    Path path = WAVE.paths.at[slot];
    if (has(path.flags, PATH_FLAG_SHADOW_PENDING)) {
        wait(slot, path.flags & ~PATH_FLAG_SHADOW_PENDING);
        return;
    }
    path.flags &= ~PATH_FLAG_TRACED;
    add_to_path(slot, shade(slot, path));
}

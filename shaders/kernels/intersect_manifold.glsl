// Shadow Caustics, by manifold next event estimation. For each path at a receiver, this takes the
// light sample that `shade_surface` is about to take, and tries to connect it through casters.
//
// Each caster is shaded twice: on the straight line for its index of refraction and its roughness,
// and where the solution crosses it for its weight. If its material has a kernel, that runs in the
// slot of the path's shadow ray, and the path waits for an iteration.

#include "integrator/caustic_weights.glsl"
#include "integrator/bake.glsl"
#include "integrator/scatter.glsl"

uint path_index;

#define CAUSTIC WAVE.caustics.at[path_index]
#define STORED_VERTEX(i) WAVE.manifold_vertices.at[path_index * MAX_CAUSTIC_VERTICES + (i) - 1u]

// Returns false unless the receiver's light sample is one that makes caustics.
bool sample_caustic_light(Path path, Hit hit, Sampler sequence, out LightSampleContext ctx,
                          out LightSample light) {
    surface = shading_point(path_index, WAVE.rays.at[path_index], hit, path);
    if (HAS_DISPERSION) bsdf.u_wavelength = sample_1d(sequence, FOR_WAVELENGTH);
    build_bsdf(blur_after(load_prev_bounce(path_index, path)));
#if IS_BAKING
    if (is_baked_surface(path)) filter_baked_bsdf(path);
#endif
    if (is_below_surface(path.flags)) keep_only_exit();
    if (!bsdf_is_rough()) return false;
    uint depth = depth_of(path.depths, DEPTH_TOTAL);
    ctx = light_context(cell_on_surface(path_index, surface.position, surface.normal, depth > 0u));
    light = sample_light(ctx, sample_4d(sequence, sample_key(path.flags, FOR_LIGHT)).xyz, depth);
    return light.pdf > 0.0 && makes_caustics(light.visibility) &&
           dot(light.direction, surface.normal) >= 0.0;
}

bool is_within_bounces(uvec2 depths) {
    depths = depths_through_casters(depths, chain_length);
    return depth_of(depths, DEPTH_TOTAL) <= frame.settings.max_bounces &&
           depth_of(depths, DEPTH_DIFFUSE) <= frame.settings.diffuse_bounces &&
           depth_of(depths, DEPTH_TRANSMISSION) <= frame.settings.transmission_bounces;
}

bool start_chain(Path path) {
    if (!seed_chain()) return false;
    if (chain_length == 0u || !is_within_bounces(path.depths)) {
        write(path_index, FIELD_SKIPS_FILTER_GLOSSY, 0.0);
        return false;
    }
    CAUSTIC.vertex_count = chain_length, CAUSTIC.radiance = vec3(1);
    CAUSTIC.is_spectral = uint(bsdf.disperses || has(path.flags, PATH_FLAG_SPECTRAL));
    return true;
}

void load_chain() {
    chain_length = CAUSTIC.vertex_count;
    for (uint i = 1u; i <= chain_length; i++) chain[i].vertex = STORED_VERTEX(i);
}

// Sets `surface`. Returns false if the material has yet to run there.
bool arrive_at_caster(uint i, Path path, bool has_run) {
    ManifoldVertex vertex = chain[i].vertex;
    vec3 span = span_after(i - 1u);
    Ray ray = Ray(chain[i - 1u].position, 0.0, normalize(span), length(span));
    Hit hit =
        Hit(ray.far, vertex.instance, vertex.primitive,
            triangle_material(vertex.instance, vertex.primitive), vertex.barycentrics, 0u, 0u);
    path.throughput = vec3(0),
    path.flags = path.flags / PATH_STEP * PATH_STEP | PATH_FLAG_AT_CASTER;
    if (!has_run && frame.materials.at[hit.material].kernel != NONE) {
        WAVE.hits.at[shadow_index(path_index)] = hit;
        queue_shadow_ray(path_index, ray, path, ShadowFeedback(NONE, 1.0, vec2(0)));
        return false;
    }
    path.flags |= VISIBILITY_DIFFUSE;
    surface = shading_point(shadow_index(path_index), ray, hit, path);
    return true;
}

void pause_at(uint step) {
    for (uint i = 1u; i <= chain_length; i++) STORED_VERTEX(i) = chain[i].vertex;
    write(path_index, FIELD_MANIFOLD_STEP, float(step));
    wait(path_index, WAVE.paths.at[path_index].flags | PATH_FLAG_HIT_LAMPS);
}

// Steps count from 1: one for each vertex of the seed, and then one for each of the solution.
// Returns false if the walk has failed or paused.
bool walk_casters(Path path, uint paused_at, vec2 u) {
    for (uint step = max(paused_at, 1u); step <= 2u * chain_length; step++) {
        bool is_seed = step <= chain_length, has_run = step == paused_at;
        uint i = is_seed ? step : step - chain_length;
        if (i == 1u && !is_seed && !has_run) {
            write(path_index, FIELD_SKIPS_FILTER_GLOSSY, 1.0);
            float spread;
            if (!solve_chain(spread) || !is_chain_clear()) return false;
            CAUSTIC.spread = spread;
        }
        Path here = path;
        if (!is_seed) here.depths = depths_through_casters(path.depths, i);
        if (!arrive_at_caster(i, here, has_run)) {
            pause_at(step);
            return false;
        }
        build_bsdf(0.0);
        Lobe lobe;
        if (!find_refraction(lobe)) return false;
        if (is_seed) {
            chain[i].vertex.ior = facing_eta(lobe.eta), chain[i].vertex.tilt = sample_tilt(lobe, u);
            continue;
        }
        vec3 weight = refraction_weight(lobe, normalize(span_after(i))) * surface_cutout();
        if (bsdf.disperses && CAUSTIC.is_spectral == 0u) {
            weight *= wavelength_color(), CAUSTIC.is_spectral = 1u;
        }
        CAUSTIC.radiance *= weight;
    }
    return true;
}

// `surface` is at the last vertex.
void store_caustic(LightSample light, LightSampleContext ctx) {
    refract_light_sample(light, ctx, CAUSTIC.spread);
    Ray ray = shadow_ray(light, chain[chain_length].offset);
    CAUSTIC.direction = normalize(span_after(0u)), CAUSTIC.radiance *= light.radiance;
    CAUSTIC.shadow_origin = ray.origin, CAUSTIC.shadow_direction = ray.direction;
    CAUSTIC.shadow_reach = ray.far;
    write(path_index, FIELD_HAS_CAUSTIC, 1.0);
}

void connect_through_casters(Path path, Hit hit) {
    uint paused_at = uint(read_float(path_index, FIELD_MANIFOLD_STEP));
    write(path_index, FIELD_MANIFOLD_STEP, 0.0);
    Sampler sequence = path_sampler(path_index);
    LightSampleContext ctx;
    LightSample light;
    if (!sample_caustic_light(path, hit, sequence, ctx, light)) return;
    chain[0].position = surface.position, chain[0].geometric_normal = surface.geometric_normal;
    chain[0].offset =
        ray_offset(surface.instance, surface.primitive, surface.position, surface.geometric_normal);
    chain_end = end_at(light, surface.position), chain_blockers = light.blockers;
    if (paused_at != 0u) load_chain();
    else if (!start_chain(path)) return;
    for (uint i = 1u; i <= chain_length; i++) chain[i] = patch_at(chain[i].vertex);

    path.cone_width = surface.footprint, path.cone_angle = 0.0;
    vec2 u = sample_4d(sequence, sample_key(path.flags, FOR_BSDF)).xy;
    if (walk_casters(path, paused_at, u)) store_caustic(light, ctx);
}

void main() {
    if (WORK_INDEX >= queue_length(QUEUE_ID_PATHS)) return;
    path_index = queued(QUEUE_ID_PATHS, WORK_INDEX);
    if (!read_bool(path_index, FIELD_IS_AT_SURFACE)) return;
    write(path_index, FIELD_HAS_CAUSTIC, 0.0);
    Path path = WAVE.paths.at[path_index];
    Hit hit = WAVE.hits.at[path_index];
    pass_layers(path, hit.layers);
    if (has_role(hit.instance, CAUSTIC_ROLE_RECEIVER) && !ends_at(path.flags, hit.material) &&
        !is_non_scattering(path_index)) {
        connect_through_casters(path, hit);
    }
}

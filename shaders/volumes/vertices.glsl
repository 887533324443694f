// While a path is tracked, samples its scatter vertex and the vertices for direct light.

#include "volumes/tracking.glsl"
#include "volumes/equiangular.glsl"

// The two vertices for direct light are reservoirs, whose weights lack these sums until the end.
vec2 reservoir_sums = vec2(0);
vec2 u_reservoirs;

// The passes that hold one sample must show a surface as often as Cycles' first sample reaches it.
// That sample scatters with a quarter of the medium's probability, plus three quarters of 0.5. In a
// heterogeneous medium, the 0.5 applies only if a collision is found at all.
float first_sample_transmits(float exact) { return 0.375 + 0.25 * exact + 0.375 * square(exact); }

float scalar_weight(vec3 weight) { return dot(abs(weight), segment.channel_weights); }

void emit(vec3 light) {
    segment.emitted += light;
    if (light != vec3(0)) segment.emitter = volume_stack.media[volume_stack.count - 1u];
}

void add_majorant_depth(float depth) {
    segment.majorant_depth = max(segment.majorant_depth, 0.0) + max(depth, 0.0);
}

// At once, since tracking has no registers to spare.
void store_vertex(uint kind, float t, vec3 weight) {
    VOLUME_VERTEX(ray_point.path_index, kind) = VolumeVertex(weight, t);
    store_volume_stack(stack_of_vertex(ray_point.path_index, kind), volume_stack);
}

void update_reservoir(uint kind, float t, vec3 weight) {
    float amount = scalar_weight(weight), u = u_reservoirs[kind];
    if (!(amount > 0.0)) return;
    if (sample_reservoir(u, reservoir_sums[kind], amount)) {
        store_vertex(kind, t, weight / amount);
    }
    u_reservoirs[kind] = u;
}

void scatter_at(float t, vec3 weight) {
    if (segment.unscattered > 0.0) {
        store_vertex(SCATTER, t, weight / segment.unscattered);
    }
    segment.unscattered = 0.0;
}

float scatter_probability(vec3 in_scattered, vec3 transmitted) {
    return safe_divide(scalar_weight(in_scattered),
                       scalar_weight(in_scattered) + scalar_weight(transmitted));
}

void maybe_scatter_at(float t, vec3 weight, float probability) {
    if (segment.unscattered == 0.0) return;
    if (sample_discrete(segment.u_scatter, probability)) scatter_at(t, weight / probability);
    else segment.unscattered *= 1.0 - probability;
}

void sample_near_light(Ray ray, float from, float to) {
    segment.equiangular =
        choose_light_nearby(Ray(ray.origin, from, ray.direction, to), segment.u_light);
    segment.equiangular_t = angle_of(segment.equiangular) > 0.0
                                ? sample_equiangular(segment.equiangular, segment.u_equiangular)
                                : -1.0;
}

// The integral of the transmittance over `reach`.
vec3 effective_length(vec3 extinction, float reach) {
    vec3 depth = extinction * reach;
    return mix((1.0 - beer_lambert(extinction, reach)) / extinction, reach * (1.0 - 0.5 * depth),
               lessThan(abs(depth), vec3(2.0e-3)));
}

float sample_distance(float extinction, float reach, float u) {
    if (abs(extinction * reach) < 2.0e-3) return u * reach;
    return min(sample_exponential(u * (1.0 - beer_lambert(vec3(extinction), reach).x)) / extinction,
               reach);
}

// Equiangular and distance sampling are combined by the balance heuristic.
void integrate_homogeneous(Ray ray, float from, float to, Coefficients medium) {
    vec3 lengths = effective_length(medium.extinction, to - from);
    vec3 transmitted = segment.transmittance * beer_lambert(medium.extinction, to - from);
    vec3 expected = segment.transmittance * medium.scattering * lengths;
    emit(segment.transmittance * medium.emission * lengths);
    add_majorant_depth(max_component(medium.extinction) * (to - from));
    if (segment.may_scatter && scalar_weight(expected) > 0.0) {
        vec3 shares = abs(expected) * segment.channel_weights / scalar_weight(expected);
        vec3 densities = shares / lengths;
        float u = take_random(), extinction = sample_channel(u, shares, medium.extinction);
        float reach = sample_distance(extinction, to - from, u);
        vec3 left = beer_lambert(medium.extinction, reach);
        vec3 weight = segment.transmittance * left * medium.scattering;
        sample_near_light(ray, from, to);
        update_reservoir(
            IN_MEDIUM, from + reach,
            weight / (dot(densities, left) + equiangular_pdf(segment.equiangular, from + reach)));
        float probability = scatter_probability(expected, transmitted);
        if (segment.scatters_as_first_sample) {
            probability =
                0.625 - 0.25 * saturate(average(beer_lambert(medium.extinction, to - from)));
        }
        maybe_scatter_at(from + reach, weight / dot(densities, left), probability);
        if (segment.first_entry < 0.0) segment.first_entry = from;
        if (segment.equiangular_t >= 0.0) {
            left = beer_lambert(medium.extinction, segment.equiangular_t - from);
            update_reservoir(NEAR_LIGHT, segment.equiangular_t,
                             segment.transmittance * left /
                                 (dot(densities, left) +
                                  equiangular_pdf(segment.equiangular, segment.equiangular_t)));
        }
        segment.scattered += expected;
    }
    segment.transmittance = transmitted;
}

void begin_heterogeneous(Ray ray, float from, float to) {
    segment.equiangular = NO_LIGHT_NEARBY, segment.equiangular_t = -1.0;
    if (segment.first_entry < 0.0) segment.first_entry = from;
    if (segment.may_scatter && segment.is_thorough) sample_near_light(ray, from, to);
}

// Without a control extinction, a collision's scattered and transmitted weights sum to at most the
// incoming one. So a path's weight stays bounded over any number of bounces.
void add_cell(inout Tracking tracking, MajorantCell cell) {
    bool scatters = segment.may_scatter && cell.peak > 0.0;
    if (!scatters) tracking.control += cell.control;
    tracking.majorant += max(cell.peak, max_component(cell.control) + cell.spread / 1.5);
    float rate =
        scatters ? max(cell.peak, max_component(cell.control) + cell.spread / 1.5) : cell.spread;
    tracking.rate +=
        segment.is_thorough ? max(2.0 * rate, cell.detail) : max(rate, 0.125 * cell.detail);
}

void free_flight(float from, float to, Tracking tracking) {
    if (segment.equiangular_t >= from && segment.equiangular_t < to) {
        vec3 arriving =
            segment.transmittance * beer_lambert(tracking.control, segment.equiangular_t - from);
        update_reservoir(NEAR_LIGHT, segment.equiangular_t,
                         arriving / (tracking.rate +
                                     equiangular_pdf(segment.equiangular, segment.equiangular_t)));
    }
    segment.transmittance *= beer_lambert(tracking.control, to - from);
    add_majorant_depth(tracking.majorant * (to - from));
}

void collide_at(float t, Coefficients medium, Tracking tracking) {
    emit(segment.transmittance * medium.emission / tracking.rate);
    vec3 weight =
        segment.may_scatter ? segment.transmittance * medium.scattering / tracking.rate : vec3(0);
    segment.transmittance *= null_collision_weight(medium, tracking);
    if (weight == vec3(0)) return;
    segment.scattered += weight;
    float probability = scatter_probability(weight, segment.transmittance);
    if (segment.is_thorough) {
        update_reservoir(
            IN_MEDIUM, t,
            weight * tracking.rate / (tracking.rate + equiangular_pdf(segment.equiangular, t)));
        if (segment.scatters_as_first_sample) {
            float before = first_sample_transmits(segment.first_sample_transmittance);
            segment.first_sample_transmittance *= 1.0 - probability;
            probability =
                max(1.0 - first_sample_transmits(segment.first_sample_transmittance) / before,
                    1.0e-3 * probability);
        }
        maybe_scatter_at(t, weight, probability);
    } else if (sample_discrete(segment.u_scatter, probability)) {
        update_reservoir(IN_MEDIUM, t, weight / probability);
        scatter_at(t, weight / probability);
        segment.transmittance = vec3(0);
    } else {
        segment.transmittance /= 1.0 - probability;
    }
}

float roulette_weight() {
    return max_component(abs(segment.transmittance)) /
           (segment.unscattered > 0.0 ? 0.02 * segment.unscattered : 0.05);
}

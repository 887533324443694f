// The Volume Scatter, Transmit and Majorant passes, and what film/media.py needs to weigh the data
// passes behind a medium as Cycles does.

#include "common/sampler.glsl"
#include "state/pass_data.glsl"

// The parts of FIELD_MEDIUM_CROSSING, for the camera ray up to the surface of the data passes.
const uint CROSSING_OPACITY = 0u, CROSSING_IN_FIRST_SAMPLE = 1u, CROSSING_IN_LATER_SAMPLE = 2u;
const uint CROSSING_ENDED = 3u, CROSSING_DISTANCE = 4u;

bool is_first_sample(uint path) { return path_sample(path) == 0u; }

bool has_crossed_medium(uint path) {
    return wants(FIELD_MEDIUM_CROSSING) &&
           PASS_DATA(path, FIELD_MEDIUM_CROSSING + CROSSING_OPACITY) > 0.0;
}

// For one segment, whose first scattering medium begins at the distance `entry`.
void write_volume_crossing(uint path, float transmittance, float entry) {
#if WANTS_MEDIUM_CROSSING
    if (!has_crossed_medium(path)) write(path, FIELD_MEDIUM_CROSSING + CROSSING_DISTANCE, entry);
    float before = read_float(path, FIELD_MEDIUM_CROSSING + CROSSING_OPACITY);
    write(path, FIELD_MEDIUM_CROSSING + CROSSING_OPACITY,
          max(mix(1.0, before, saturate(transmittance)), 1.0e-6));
    write(path,
          FIELD_MEDIUM_CROSSING +
              (is_first_sample(path) ? CROSSING_IN_FIRST_SAMPLE : CROSSING_IN_LATER_SAMPLE),
          1.0);
#endif
}

// For a segment of a camera ray that lies in a medium.
void write_primary_segment(uint path, float majorant_depth) {
    write(path, FIELD_IS_TRANSMITTED, 1.0);
    add(path, FIELD_MAJORANT_DEPTH, min(majorant_depth, 1.0e6));
    write(path, FIELD_MAJORANT_WEIGHT, 1.0);
}

const uint NO_VOLUME_EVENT = 0u, VOLUME_SCATTER = 1u, VOLUME_TRANSMIT = 2u;

// Cycles counts all that a path finds as transmitted if its camera ray has come through a medium.
// Else it counts light as scattered if the path's last bounce was in one.
uint volume_event(uint path, uint path_flags) {
    if (read_bool(path, FIELD_IS_TRANSMITTED)) return VOLUME_TRANSMIT;
    return has(path_flags, VISIBILITY_VOLUME) ? VOLUME_SCATTER : NO_VOLUME_EVENT;
}

void write_volume_light(uint path, vec3 light, uint event) {
    if (event == VOLUME_SCATTER) add(path, FIELD_VOLUME_SCATTER, light);
    if (event == VOLUME_TRANSMIT) add(path, FIELD_VOLUME_TRANSMIT, light);
#if WANTS_MEDIUM_LIGHT
    if (event != NO_VOLUME_EVENT)
        add(path, FIELD_MEDIUM_LIGHT + event - VOLUME_SCATTER, average(light));
#endif
}

void prepare_shadow_volume_event(uint path, uint event) {
    write(path, FIELD_SHADOW_VOLUME_EVENT, float(event));
}

// Writes a box and a power for each entry of the visibility cache, by which to know its light
// again.

#include "lights/visibility_cache.glsl"

layout(local_size_x = GROUP_SIZE) in;
layout(push_constant) uniform Arguments {
    FloatArray outlines;  // seven for each entry
    uint entry_count;
};

const float AROUND_A_DIRECTION = 0.2;

void write_outline(uint entry, vec3 low, vec3 high, float power) {
    for (uint i = 0u; i < 3u; i++) {
        outlines.at[7u * entry + i] = low[i];
        outlines.at[7u * entry + 3u + i] = high[i];
    }
    outlines.at[7u * entry + 6u] = power;
}

void write_distant(uint entry, vec3 direction, float power) {
    write_outline(entry, direction - AROUND_A_DIRECTION, direction + AROUND_A_DIRECTION, power);
}

void main() {
    uint entry = gl_GlobalInvocationID.x;
    if (entry >= entry_count) return;
    if (entry >= VISIBILITY_CACHE.first_node_entry) {
        LightNode node = frame.lights.nodes.at[entry - VISIBILITY_CACHE.first_node_entry];
        write_outline(entry, node.low, node.high, average(abs(node.power)));
    } else if (entry >= VISIBILITY_CACHE.first_sun_entry) {
        Lamp sun = frame.lights.lamps.at[entry - VISIBILITY_CACHE.first_sun_entry];
        write_distant(entry, sun.axis, average(abs(sun.radiance)));
    } else if (entry == entry_of_sun_discs() && frame.lights.sun_disc_count > 0u) {
        SunDisc disc = frame.lights.sun_discs.at[0];
        write_distant(entry, disc.direction, disc.irradiance);
    } else if (entry < entry_of_portals()) {
        vec3 light = frame.lights.world_regions.at[entry].light.xyz;
        write_distant(entry, safe_normalize(light), length(light));
    } else {
        write_distant(entry, vec3(0), frame.lights.world_irradiance);
    }
}

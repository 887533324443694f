// Shadow Caustics: what ordinary paths leave to `intersect_manifold`, by Cycles' rules.

#include "state/depths.glsl"
#include "state/pass_data.glsl"

bool has_role(uint instance, uint role) {
    return HAS_SHADOW_CAUSTICS &&
           has(frame.lights.caustic_roles.at[frame.instances.at[instance].object], role);
}

bool makes_caustics(uint light_visibility) {
    return HAS_SHADOW_CAUSTICS && has(light_visibility, LIGHT_FLAG_MAKES_CAUSTICS);
}

// Whether the light sample of the surface that the path is at comes through casters.
bool has_caustic(uint path) { return read_bool(path, FIELD_HAS_CAUSTIC); }

bool waits_for_caster(uint path) { return read_bool(path, FIELD_MANIFOLD_STEP); }

// The receiver counts as a diffuse bounce, and each caster before the last as a transmission.
uvec2 depths_through_casters(uvec2 depths, uint count) {
    increment_depth(depths, DEPTH_TOTAL, count);
    increment_depth(depths, DEPTH_DIFFUSE, 1u);
    increment_depth(depths, DEPTH_TRANSMISSION, count - 1u);
    return depths;
}

// Once a path has left a receiver, its rays from casters miss the lights that make caustics.
void note_caustic_roles(uint path, uint instance) {
#if HAS_SHADOW_CAUSTICS
    bool skips =
        has_role(instance, CAUSTIC_ROLE_CASTER) && read_bool(path, FIELD_HAS_LEFT_RECEIVER);
    write(path, FIELD_SKIPS_CAUSTIC_LIGHTS, float(skips));
    if (has_role(instance, CAUSTIC_ROLE_RECEIVER)) write(path, FIELD_HAS_LEFT_RECEIVER, 1.0);
#endif
}

bool is_left_to_caustics(uint path, uint light_visibility) {
    return makes_caustics(light_visibility) && read_bool(path, FIELD_SKIPS_CAUSTIC_LIGHTS);
}

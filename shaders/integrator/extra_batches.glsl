// A batch is traced again for the Ambient Occlusion pass and for shadow catchers.

#include "integrator/occlusion.glsl"

// Returns whether the path has just been caught.
bool hit_catcher(Path path) {
    if (!awaits_catcher(surface.path_index, path.flags) || !is_catcher(surface.instance)) {
        return false;
    }
    if (is_batch_kind(BATCH_KIND_BACKDROP)) return true;
    write(surface.path_index, FIELD_IS_CAUGHT, 1.0);
    write(surface.path_index, FIELD_CATCHER_COVER, average(path.throughput));
    return true;
}

// Such a path samples no light.
bool is_non_scattering(uint path) {
    return is_batch_kind(BATCH_KIND_OCCLUSION) || seeks_catcher(path);
}

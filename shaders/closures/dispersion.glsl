// Glass that bends each wavelength differently. A path that meets some keeps one from there on.

#include "closures/tables.glsl"

float spectrum_sample;  // in 0..1, and the same along a whole path. Set it before `build_bsdf`
bool surface_disperses;

// What the path's throughput takes on, once. It averages to white.
vec3 wavelength_color() {
    return look_up_color(TABLE_RAINBOW, tap_at(spectrum_sample, SPECTRUM_SIZE));
}

// By Cauchy's equation, from the index at Fraunhofer's d line and one over the Abbe number.
float disperse(float ior, float dispersion) {
    const float F_LINE = 486.1, D_LINE = 587.6, C_LINE = 656.3;
    surface_disperses = true;
    float wavelength = look_up(TABLE_WAVELENGTHS, tap_at(spectrum_sample, SPECTRUM_SIZE));
    float shift = (1.0 / square(wavelength) - 1.0 / square(D_LINE))
        / (1.0 / square(F_LINE) - 1.0 / square(C_LINE));
    return max(ior + (ior - 1.0) * dispersion * shift, 1e-5);
}

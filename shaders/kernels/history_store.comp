// Keeps the film's samples.

#include "denoising/history.glsl"
#include "film/pixels.glsl"

layout(local_size_x = GROUP_SIZE) in;

Shading film_shading(uint pixel) {
    Shading sum = NO_SHADING;
    sum.count = float(frame.film.counts.at[pixel]);
    sum.color = sum.count * resolved_pixel(pixel);
    sum.view_dependence = HISTORY.view_dependence_pass.at[pixel];
    if (!IS_NULL(HISTORY.albedo_pass)) sum.albedo = HISTORY.albedo_pass.at[pixel];
    if (!IS_NULL(HISTORY.normal_pass)) {
        sum.normal = transform_direction(frame.camera.to_world, HISTORY.normal_pass.at[pixel]);
    }
    return sum;
}

void main() {
    uint pixel = gl_GlobalInvocationID.x;
    if (pixel >= pixel_count()) return;
    PastSample present = PRESENT.at[pixel];
    present = packed_mean(film_shading(pixel), present.nearness, tag_of(present));
    if (HISTORY.foreground_pass.at[pixel] > 0.0) present.albedo |= HAS_FOREGROUND;
    PRESENT.at[pixel] = present;
    HISTORY.changes.at[pixel].y = brightness(present);
}

// Averages each pixel's samples, without the earlier ones where an edit has changed the light.

#include "denoising/changes.glsl"

layout(local_size_x = GROUP_SIZE) in;

const int RADIUS = 3, RADIUS_IN_TILES = 2;

// Under a tent, so that the tiles do not show.
Change change_in_tiles_around(ivec2 place) {
    vec2 center = (vec2(place) + 0.5) / float(TILE) - 0.5;
    ivec2 counts = tile_counts(), nearest = ivec2(floor(center));
    ivec2 first = max(nearest + 1 - RADIUS_IN_TILES, 0);
    ivec2 last = min(nearest + RADIUS_IN_TILES, counts - 1);
    Change change = NO_CHANGE;
    for (int y = first.y; y <= last.y; y++) {
        for (int x = first.x; x <= last.x; x++) {
            vec2 tent = float(RADIUS_IN_TILES) - abs(vec2(x, y) - center);
            float weight = tent.x * tent.y;
            Change of_tile = HISTORY.tile_changes.at[y * counts.x + x];
            change.sum += weight * of_tile.sum;
            change.variance += square(weight) * of_tile.variance;
        }
    }
    return change;
}

// The nearest pixels show a thin shadow. But they show a faint change only where their noise
// happens to add to it, and to drop the earlier samples just there would leave blotches.
float trust_around(ivec2 place) {
    return min(trust_after(change_in(place - RADIUS, 2 * RADIUS + 1, false)),
               trust_after(change_in_tiles_around(place)));
}

void main() {
    uint pixel = gl_GlobalInvocationID.x;
    if (pixel >= pixel_count()) return;
    PastSample present = PRESENT.at[pixel], past = HISTORY.means.at[pixel];
    Shading sum = NO_SHADING;
    add_shading(sum, present, float(sample_count(present)));
    // Without a new sample, what is out of date is better than nothing.
    float trust = HISTORY.is_edited != 0u && sum.count > 0.0 ? trust_around(place_of(pixel)) : 1.0;
    add_shading(sum, past, trust * past.nearness);
    HISTORY.color.at[pixel] = sum.color / sum.count;
    HISTORY.albedo.at[pixel] = sum.albedo / sum.count;
    HISTORY.normal.at[pixel] = transform_direction(frame.camera.to_camera, sum.normal / sum.count);
}

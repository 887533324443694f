// Scales a lobe's sums down, so that later rays count for more.

#include "guiding/statistics.glsl"

struct Evidence {
    vec4 moments;
    uint brightest;
};

void store_faded(uint lobe, Evidence evidence, uint ray_count, float share) {
    LobeStatistics faded;
    to_fixed_point(share * evidence.moments, faded.low, faded.high);
    uint ray = evidence.brightest;
    faded.brightest = pack_ray(share * radiance_of(ray), direction_of(ray));
    faded.ray_count = uint(ceil(share * float(ray_count)));
    STATISTICS(lobe) = faded;
}

#include "scene/textures.glsl"

vec4 image_texel(uint image, vec3 coordinates, uint filtering) {
    return sample_image(image, coordinates.xy, filtering);
}

vec3 equirectangular(vec3 direction) {
    return direction == vec3(0) ? vec3(0) : vec3(direction_to_panorama(direction), 0.0);
}

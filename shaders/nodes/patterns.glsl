// The regular procedural textures.

// Whole coordinates are nudged, so that a face which lies on one does not flicker between cells.
vec3 scaled_off_lattice(vec3 position, float scale) {
    precise vec3 nudged = (position * scale + 0.000001) * 0.999999;
    return nudged;
}

float checker_texture(vec3 position, float scale) {
    vec3 halves = fract(0.5 * floor(scaled_off_lattice(position, scale)));
    return 2.0 * fract(halves.x + halves.y + halves.z);
}

#include "closures/lobes.glsl"

void add_emission(Closure closure, float weight) {}

vec3 emission_of_emission(Closure closure) { return emission_emission(closure); }

"""Shadow Caustics."""

from ..layout import FLOAT, UINT, VEC2, VEC3, struct

# Where light is refracted on its way to a receiver.
MANIFOLD_VERTEX = struct(
    "ManifoldVertex",
    instance=UINT,
    primitive=UINT,
    barycentrics=VEC2,
    tilt=VEC2,  # of the microfacet that refracts, along the surface's two tangents
    ior=FLOAT,
)

# A light sample that reaches a receiver through casters.
CAUSTIC = struct(
    "Caustic",
    vertex_count=UINT,
    direction=VEC3,  # from the receiver to the first vertex
    radiance=VEC3,  # in place of the light sample's
    shadow_origin=VEC3,  # at the last vertex
    shadow_direction=VEC3,
    shadow_reach=FLOAT,
    is_spectral=UINT,  # whether the colour of the path's wavelength has been applied
    spread=FLOAT,  # the area at the first vertex, for each unit of the light's area or solid angle
)

"""The Voronoi texture."""

from __future__ import annotations

from ..expr import FLOAT, VEC3, VEC4, Library, constant
from ..lower import NodeView, Outputs, handles
from ..operators import COMPONENTS, member, rgb, saturate
from .texture_modes import dimensions_of, glsl_constant, mode, scaled_point

_glsl = Library("nodes/voronoi.glsl")
_sites = _glsl.function("Sites", "Sites")
_fractal = _glsl.function("VoronoiFractal", "VoronoiFractal")
_texture = _glsl.function("voronoi_texture", "Voronoi")
_edge_distance = _glsl.function("voronoi_edge_distance", FLOAT)
_radius = _glsl.function("voronoi_radius", FLOAT)

_MEASURED_FEATURES = ("F1", "F2", "SMOOTH_F1")
_FEATURES = (*_MEASURED_FEATURES, "DISTANCE_TO_EDGE", "N_SPHERE_RADIUS")
_METRICS = ("EUCLIDEAN", "MANHATTAN", "CHEBYCHEV", "MINKOWSKI")


@handles("ShaderNodeTexVoronoi")
def _voronoi_node(node: NodeView) -> Outputs:
    dimensions = dimensions_of(node, "voronoi_dimensions")
    feature = mode(node, "feature", _FEATURES)
    has_metric = dimensions > 1 and feature in _MEASURED_FEATURES
    metric = mode(node, "distance", _METRICS) if has_metric else "EUCLIDEAN"
    point = scaled_point(node, dimensions)
    sites = _sites(
        dimensions,
        saturate(node["Randomness"]),
        glsl_constant(f"METRIC_{metric}"),
        node["Exponent"] if metric == "MINKOWSKI" else 1.0,
        dimensions == 1 or bool(node.property("has_old_hash", False)),
    )
    if feature == "N_SPHERE_RADIUS":
        return {"Radius": _radius(point, sites)}

    is_normalized = bool(node.property("normalize"))
    fractal = _fractal(
        is_normalized, node["Detail"], saturate(node["Roughness"]), node["Lacunarity"]
    )
    if feature == "DISTANCE_TO_EDGE":
        return {"Distance": _edge_distance(point, sites, fractal)}

    smoothness = node["Smoothness"] if feature == "SMOOTH_F1" else 0.0
    found = _texture(
        point, sites, fractal, glsl_constant(f"VORONOI_{feature}"), smoothness, node["Scale"]
    )
    position = member(found, "position", VEC4)
    return {
        "Distance": member(found, "distance", FLOAT),
        "Color": member(found, "color", VEC3),
        "Position": rgb(position) if dimensions > 1 else constant(VEC3, (0, 0, 0)),
        "W": COMPONENTS[3 if dimensions > 1 else 0](position),
    }

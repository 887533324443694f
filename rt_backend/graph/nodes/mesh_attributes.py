"""Nodes that read attributes. The converter supplies each key that they ask for."""

from __future__ import annotations

from ..expr import FLOAT, VEC3, Call, Expr, Library, Resource
from ..lower import NodeView, Outputs, handles
from ..operators import POINT, member
from .spaces import CENTER

_glsl = Library("nodes/mesh_attributes.glsl")
uv_map = _glsl.function("uv_map", VEC3)
parametric = _glsl.function("parametric_coordinates", VEC3)
_mesh_attribute = _glsl.function("mesh_attribute", "AttributeValue")
_generated = _glsl.function("generated_coordinates", VEC3)
_default_tangent = _glsl.function("default_tangent", VEC3)
_radial_tangent = _glsl.function("radial_tangent", VEC3)
_surface_tangent = _glsl.function("surface_tangent", VEC3)

_AXES = {"X": (1.0, 0.0, 0.0), "Y": (0.0, 1.0, 0.0), "Z": (0.0, 0.0, 1.0)}
# Names under which the Attribute node finds what Cycles computes.
_BUILT_IN = {
    "uv": "uv:",
    "generated": "generated",
    "pointiness": "pointiness",
    "random_per_island": "island",
}


def mesh_attribute(key: str) -> Call:
    return _mesh_attribute(POINT, Resource("attribute", key))


def generated() -> Call:
    """What a procedural texture's unlinked Vector means."""
    return _generated(POINT, Resource("attribute", "generated"))


def default_tangent() -> Call:
    """What a shader's unlinked Tangent means."""
    return _default_tangent(POINT, generated())


def uv(name: str = "") -> Call:
    """Without a name, the map that is active for rendering."""
    return uv_map(POINT, Resource("attribute", f"uv:{name}"))


def uv_tangent(node: NodeView) -> Call:
    return _mesh_attribute(CENTER, Resource("attribute", f"tangent:{node.property('uv_map', '')}"))


def _outputs(value: Expr) -> Outputs:
    color = member(value, "color", VEC3)
    return {
        "Color": color,
        "Vector": color,
        "Fac": member(value, "factor", FLOAT),
        "Alpha": member(value, "alpha", FLOAT),
    }


@handles("ShaderNodeUVMap")
def _uv_map(node: NodeView) -> Call:
    return uv(node.property("uv_map", ""))


@handles("ShaderNodeVertexColor")
def _color_attribute(node: NodeView) -> Outputs:
    name = node.property("layer_name")
    return _outputs(mesh_attribute(f"named:{name}" if name else "color"))


@handles("ShaderNodeAttribute")
def _attribute(node: NodeView) -> Outputs:
    name = node.property("attribute_name", "")
    return _outputs(mesh_attribute(_BUILT_IN.get(name, f"named:{name}")))


@handles("ShaderNodeTangent")
def _tangent(node: NodeView) -> Call:
    if node.property("direction_type") == "UV_MAP":
        return _surface_tangent(POINT, member(uv_tangent(node), "color", VEC3))
    return _radial_tangent(POINT, generated(), _AXES[node.property("axis", "Z")])

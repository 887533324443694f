"""Nodes that read a mesh's attributes."""

from __future__ import annotations

from ..expr import VEC3, Call, Library, Resource
from ..lower import NodeView, handles
from ..operators import POINT

_glsl = Library("nodes/mesh_attributes.glsl")
uv_map = _glsl.function("uv_map", VEC3)
_generated = _glsl.function("generated_coordinates", VEC3)
_radial_tangent = _glsl.function("radial_tangent", VEC3)


def generated() -> Call:
    """What a procedural texture's unlinked Vector means."""
    return _generated(POINT, Resource("attribute", "generated"))


def default_tangent() -> Call:
    """What a shader's unlinked Tangent means."""
    return _radial_tangent(POINT, generated())


def uv(name: str = "") -> Call:
    """Without a name, the map that is active for rendering."""
    return uv_map(POINT, Resource("attribute", f"uv:{name}"))


@handles("ShaderNodeUVMap")
def _uv_map(node: NodeView) -> Call:
    return uv(node.property("uv_map", ""))

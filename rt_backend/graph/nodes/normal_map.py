"""The Normal Map node."""

from __future__ import annotations

from ..expr import VEC3, Expr, Library
from ..lower import NodeView, handles
from ..operators import multiply, subtract
from .displacement import OLD_NORMAL
from .mesh_attributes import uv_tangent
from .spaces import CENTER

_glsl = Library("nodes/normal_map.glsl")
_from_tangent = _glsl.function("tangent_normal_map", VEC3)
_from_old_tangent = _glsl.function("undisplaced_normal_map", VEC3)
_from_object = _glsl.function("object_normal_map", VEC3)
_from_world = _glsl.function("world_normal_map", VEC3)


@handles("ShaderNodeNormalMap")
def _normal_map(node: NodeView) -> Expr:
    space = node.property("space", "TANGENT")
    # Blender's old renderer baked its maps with Y and Z reversed.
    blue = -2.0 if space.startswith("BLENDER_") else 2.0
    green = -blue if node.property("convention") == "DIRECTX" else blue
    mapped = multiply(subtract(node["Color"], 0.5), (2.0, green, blue))
    if space == "TANGENT" and node.property("base") == "ORIGINAL":
        basis = uv_tangent(node, "undisplaced_tangent"), OLD_NORMAL
        return _from_old_tangent(CENTER, mapped, node["Strength"], *basis)
    if space == "TANGENT":
        return _from_tangent(CENTER, mapped, node["Strength"], uv_tangent(node))
    from_space = _from_object if space.endswith("OBJECT") else _from_world
    return from_space(CENTER, mapped, node["Strength"])

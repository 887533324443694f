"""The regular procedural textures."""

from __future__ import annotations

from ..expr import FLOAT, VEC3, Function, Library
from ..lower import NodeView, Outputs, handles
from .texture_mapping import texture_vector

_glsl = Library("nodes/patterns.glsl")
_checker = _glsl.function("checker_texture", FLOAT)
_first_if = Function("({0} != 0.0 ? {1} : {2})", VEC3)


@handles("ShaderNodeTexChecker")
def _checker_node(node: NodeView) -> Outputs:
    is_odd = _checker(texture_vector(node), node["Scale"])
    return {"Color": _first_if(is_odd, node["Color1"], node["Color2"]), "Fac": is_odd}

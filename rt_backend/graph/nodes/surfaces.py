"""Shader nodes: the ones that make closures, and the ones that combine them."""

from __future__ import annotations

from ..expr import VEC3, Expr, as_expr
from ..lower import NodeView, handles
from ..operators import multiply, saturate
from ..shaders import EMISSION, TRANSPARENT, Part, both, closure, mix

DIFFUSE = closure(
    "diffuse", "closures/diffuse.glsl", {"color": VEC3, "normal": VEC3}, (Part("DIFFUSE", 1),)
)


@handles("ShaderNodeBsdfDiffuse")
def _diffuse(node: NodeView) -> Expr:
    return DIFFUSE.of(color=node["Color"], normal=node.link_or("Normal", as_expr((0.0, 0.0, 0.0))))


@handles("ShaderNodeEmission", "ShaderNodeBackground")
def _emission(node: NodeView) -> Expr:
    return EMISSION(multiply(node["Color"], node["Strength"]))


@handles("ShaderNodeBsdfTransparent")
def _transparent(node: NodeView) -> Expr:
    return TRANSPARENT(node["Color"])


@handles("ShaderNodeMixShader")
def _mix(node: NodeView) -> Expr:
    return mix(saturate(node["Fac"]), node["Shader"], node["Shader_001"])


@handles("ShaderNodeAddShader")
def _add(node: NodeView) -> Expr:
    return both(node["Shader"], node["Shader_001"])

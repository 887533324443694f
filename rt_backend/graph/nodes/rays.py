"""Nodes that read the incoming ray: its kind, its length and its angle."""

from __future__ import annotations

from ..expr import FLOAT, VEC3, Call, Expr, Function, Library, calls
from ..lower import NodeView, Outputs, handles
from ..operators import COMPONENTS, member
from .spaces import CENTER, NORMAL

_glsl = Library("nodes/rays.glsl")
_falloff = _glsl.function("light_falloff", VEC3)
_fresnel = _glsl.function("fresnel_weight", FLOAT)
_layer_fresnel = _glsl.function("layer_fresnel", FLOAT)
_layer_facing = _glsl.function("layer_facing", FLOAT)


def _ask(function: str, kind: str) -> Expr:
    return Function(f"{function}({{0}}, {kind})", FLOAT, _glsl.file)(CENTER)


_LIGHT_PATH = {
    "Is Camera Ray": _ask("is_ray_of_kind", "VISIBILITY_CAMERA"),
    "Is Shadow Ray": _ask("is_ray_of_kind", "VISIBILITY_SHADOW"),
    "Is Diffuse Ray": _ask("is_ray_of_kind", "VISIBILITY_DIFFUSE"),
    "Is Glossy Ray": _ask("is_ray_of_kind", "VISIBILITY_GLOSSY"),
    "Is Singular Ray": _ask("is_ray_of_kind", "PATH_FLAG_SINGULAR"),
    "Is Reflection Ray": _ask("is_ray_of_kind", "PATH_FLAG_REFLECTED"),
    "Is Transmission Ray": _ask("is_ray_of_kind", "VISIBILITY_TRANSMISSION"),
    "Is Volume Scatter Ray": _ask("is_ray_of_kind", "VISIBILITY_VOLUME"),
    "Ray Length": member(CENTER, "ray_length", FLOAT),
    "Ray Depth": _glsl.function("ray_depth", FLOAT)(CENTER),
    "Diffuse Depth": _ask("bounce_count", "DEPTH_DIFFUSE"),
    "Glossy Depth": _ask("bounce_count", "DEPTH_GLOSSY"),
    "Transparent Depth": _ask("bounce_count", "DEPTH_TRANSPARENT"),
    "Transmission Depth": _ask("bounce_count", "DEPTH_TRANSMISSION"),
    "Portal Depth": _ask("bounce_count", "DEPTH_PORTAL"),
}
_DEPTH_AT_LIGHT = _glsl.function("depth_at_light", FLOAT)(CENTER)
_OUTPUTS = _LIGHT_PATH | {"Ray Depth of a light": _DEPTH_AT_LIGHT}


def reads_ray_alone(call: Call) -> bool:
    """Whether it is an output of the Light Path node."""
    return any(calls(each, call.function) for each in _OUTPUTS.values())


def tells_shadow_from_bounce(expr: Expr) -> bool:
    """Whether its value may differ between a shadow ray and a bounce along the same line."""
    alike = "Is Camera Ray", "Ray Length", "Ray Depth"
    others = (each for name, each in _OUTPUTS.items() if name not in alike)
    return isinstance(expr, Call) and any(calls(each, expr.function) for each in others)


@handles("ShaderNodeLightPath")
def _light_path(node: NodeView) -> Outputs:
    is_light = node.lowering.target in ("WORLD", "LIGHT")
    return _LIGHT_PATH | {"Ray Depth": _DEPTH_AT_LIGHT} if is_light else _LIGHT_PATH


@handles("ShaderNodeLightFalloff")
def _light_falloff(node: NodeView) -> Outputs:
    strengths = _falloff(CENTER, node["Strength"], node["Smooth"])
    names = "Quadratic", "Linear", "Constant"
    return {name: COMPONENTS[k](strengths) for k, name in enumerate(names)}


@handles("ShaderNodeFresnel")
def _fresnel_node(node: NodeView) -> Expr:
    return _fresnel(CENTER, node["IOR"], node.link_or("Normal", NORMAL))


@handles("ShaderNodeLayerWeight")
def _layer_weight(node: NodeView) -> Outputs:
    inputs = CENTER, node["Blend"], node.link_or("Normal", NORMAL)
    return {"Fresnel": _layer_fresnel(*inputs), "Facing": _layer_facing(*inputs)}

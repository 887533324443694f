"""The Mix node, and the MixRGB node that it replaced."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import numpy as np

from ..expr import VEC3, Expr, Library, as_expr
from ..lower import NodeView, handles
from ..operators import add, by_channel, combine, lerp, multiply, saturate, subtract
from .colors import channels, from_hsv, not_negative, to_hsv

Blend = Callable[[Expr, Expr, Expr], Expr]
"""Of the base, the layer above it, and the factor."""

_glsl = Library("nodes/blending.glsl")
_WHITE = as_expr((1.0, 1.0, 1.0))
_unless_zero = _glsl.formula("{2} != 0.0 ? {0} : {1}", lambda a, b, test: a if test else b, VEC3)


def _toward(template: str, fold: Callable[[float, float], float]) -> Blend:
    """Most modes fade from the base to a function of the two, channel by channel."""
    function = _glsl.formula(template, fold)
    return lambda base, layer, factor: lerp(base, by_channel(function, base, layer), factor)


def _burn(base: float, layer: float, factor: float) -> float:
    divisor = 1 - factor + factor * layer
    return np.clip(1 - (1 - base) / divisor, 0, 1) if divisor > 0 else 0


def _dodge(base: float, layer: float, factor: float) -> float:
    divisor = 1 - factor * layer
    return min(base / divisor, 1) if divisor > 0 else base != 0


def _taking(taken: str) -> Blend:
    """Hue and saturation are undefined in a grey layer, which therefore changes nothing."""

    def blend(base: Expr, layer: Expr, factor: Expr) -> Expr:
        below, above = channels(to_hsv(base)), channels(to_hsv(layer))
        hsv = combine(*((above if name in taken else below)[k] for k, name in enumerate("HSV")))
        return _unless_zero(lerp(base, from_hsv(hsv), factor), base, above[1])

    return blend


def _saturation(base: Expr, layer: Expr, factor: Expr) -> Expr:
    hue, saturation, value = channels(to_hsv(base))
    mixed = lerp(saturation, channels(to_hsv(layer))[1], factor)
    return _unless_zero(from_hsv(combine(hue, mixed, value)), base, saturation)


def _value(base: Expr, layer: Expr, factor: Expr) -> Expr:
    hue, saturation, value = channels(to_hsv(base))
    return from_hsv(combine(hue, saturation, lerp(value, channels(to_hsv(layer))[2], factor)))


_exclusion = _toward("{0} + {1} - 2.0 * {0} * {1}", lambda a, b: a + b - 2 * a * b)
_BLENDS: dict[str, Blend] = {
    "MIX": lerp,
    "ADD": lambda base, layer, factor: add(base, multiply(layer, factor)),
    "SUBTRACT": lambda base, layer, factor: subtract(base, multiply(layer, factor)),
    "MULTIPLY": lambda base, layer, factor: multiply(base, lerp(_WHITE, layer, factor)),
    "DIVIDE": _toward("{1} != 0.0 ? {0} / {1} : {0}", lambda a, b: a / (b or 1)),
    "DARKEN": _toward("min({0}, {1})", min),
    "LIGHTEN": _toward("max({0}, {1})", max),
    "SCREEN": _toward("{0} + {1} - {0} * {1}", lambda a, b: a + b - a * b),
    "OVERLAY": _toward(
        "overlay({0}, {1})", lambda a, b: 2 * a * b if a < 0.5 else 1 - 2 * (1 - a) * (1 - b)
    ),
    "SOFT_LIGHT": _toward(
        "{0} * ({0} + 2.0 * {1} * (1.0 - {0}))", lambda a, b: a * (a + 2 * b * (1 - a))
    ),
    "LINEAR_LIGHT": _toward("{0} + 2.0 * {1} - 1.0", lambda a, b: a + 2 * b - 1),
    "DIFFERENCE": _toward("abs({0} - {1})", lambda a, b: abs(a - b)),
    "EXCLUSION": lambda base, layer, factor: not_negative(_exclusion(base, layer, factor)),
    "BURN": partial(by_channel, _glsl.formula("color_burn({0}, {1}, {2})", _burn)),
    "DODGE": partial(by_channel, _glsl.formula("color_dodge({0}, {1}, {2})", _dodge)),
    "HUE": _taking("H"),
    "COLOR": _taking("HS"),
    "SATURATION": _saturation,
    "VALUE": _value,
}
_SUFFIXES = {"FLOAT": "Float", "VECTOR": "Vector", "RGBA": "Color"}


def _clamped_if(node: NodeView, option: str, value: Expr) -> Expr:
    return by_channel(saturate, value) if node.property(option) else value


@handles("ShaderNodeMix")
def _mix(node: NodeView) -> Expr:
    suffix = _SUFFIXES[node.property("data_type")]
    by_axis = suffix == "Vector" and node.property("factor_mode") == "NON_UNIFORM"
    factor = _clamped_if(node, "clamp_factor", node["Factor_Vector" if by_axis else "Factor_Float"])
    arguments = node[f"A_{suffix}"], node[f"B_{suffix}"], factor
    if suffix != "Color":
        return lerp(*arguments)
    return _clamped_if(node, "clamp_result", _BLENDS[node.property("blend_type")](*arguments))


@handles("ShaderNodeMixRGB")
def _mix_rgb(node: NodeView) -> Expr:
    blend = _BLENDS[node.property("blend_type")]
    result = blend(node["Color1"], node["Color2"], saturate(node["Fac"]))
    return _clamped_if(node, "use_clamp", result)

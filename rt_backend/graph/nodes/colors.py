"""Nodes that take colours apart, put them together, and adjust them."""

from __future__ import annotations

import numpy as np

from ..expr import VEC3, Expr, Library
from ..lower import NodeView, Outputs, handles
from ..operators import COMPONENTS, add, by_channel, combine, lerp, multiply, saturate, subtract
from ..sockets import luminance
from .scalar_math import OPERATIONS

_glsl = Library("nodes/colors.glsl")


def _hue(color: np.ndarray) -> float:
    top, chroma = int(color.argmax()), np.ptp(color)
    sixths = 2 * top + (color[top - 2] - color[top - 1]) / chroma if chroma else 0
    return sixths / 6 + (sixths < 0)


def _pure(hue: float) -> np.ndarray:
    return np.clip(abs(6 * hue - np.array([3, 2, 4])) * (1, -1, -1) + (-1, 2, 2), 0, 1)


def _to_hsv(color: np.ndarray) -> tuple[float, float, float]:
    value = color.max()
    return (_hue(color), np.ptp(color) / value, value) if value else (0, 0, 0)


def _from_hsv(hsv: np.ndarray) -> np.ndarray:
    hue, saturation, value = hsv
    pure = _pure(hue) if 0 <= hue <= 1 else np.array([1, 0, 1 - 6 * hue % 1])
    return value * (1 - saturation * (1 - pure))


def _to_hsl(color: np.ndarray) -> tuple[float, float, float]:
    total = color.max() + color.min()
    widest = min(total, 2 - total)
    return _hue(color), np.ptp(color) / widest if widest else 0, min(total / 2, 1)


def _from_hsl(hsl: np.ndarray) -> np.ndarray:
    hue, saturation, lightness = hsl
    return lightness + (_pure(hue) - 0.5) * (1 - abs(2 * lightness - 1)) * saturation


to_hsv = _glsl.function("rgb_to_hsv", VEC3, fold=_to_hsv)
from_hsv = _glsl.function("hsv_to_rgb", VEC3, fold=_from_hsv)
_MODELS = {
    "HSV": (to_hsv, from_hsv),
    "HSL": (
        _glsl.function("rgb_to_hsl", VEC3, fold=_to_hsl),
        _glsl.function("hsl_to_rgb", VEC3, fold=_from_hsl),
    ),
}
_CHANNELS = ("Red", "Green", "Blue")
_gamma = _glsl.formula(
    "{0} > 0.0 ? pow({0}, {1}) : {1} != 0.0 ? {0} : 1.0",
    lambda x, gamma: x**gamma if x > 0 or gamma == 0 else x,
)


def channels(color: Expr) -> list[Expr]:
    return [component(color) for component in COMPONENTS[:3]]


def not_negative(color: Expr) -> Expr:
    return by_channel(OPERATIONS["MAXIMUM"], color, 0.0)


@handles("ShaderNodeSeparateColor")
def _separate(node: NodeView) -> Outputs:
    color, mode = node["Color"], node.property("mode")
    color = color if mode == "RGB" else _MODELS[mode][0](color)
    return dict(zip(_CHANNELS, channels(color), strict=True))


@handles("ShaderNodeCombineColor")
def _combine(node: NodeView) -> Expr:
    color, mode = combine(*(node[name] for name in _CHANNELS)), node.property("mode")
    return color if mode == "RGB" else _MODELS[mode][1](color)


# Blender 4 has a node for each model, too.
@handles("ShaderNodeSeparateRGB")
def _separate_rgb(node: NodeView) -> Outputs:
    return dict(zip("RGB", channels(node["Image"]), strict=True))


@handles("ShaderNodeSeparateHSV")
def _separate_hsv(node: NodeView) -> Outputs:
    return dict(zip("HSV", channels(to_hsv(node["Color"])), strict=True))


@handles("ShaderNodeCombineRGB")
def _combine_rgb(node: NodeView) -> Expr:
    return combine(node["R"], node["G"], node["B"])


@handles("ShaderNodeCombineHSV")
def _combine_hsv(node: NodeView) -> Expr:
    return from_hsv(combine(node["H"], node["S"], node["V"]))


@handles("ShaderNodeHueSaturation")
def _hue_saturation(node: NodeView) -> Expr:
    hue, saturation, value = channels(to_hsv(node["Color"]))
    adjusted = combine(
        OPERATIONS["FRACT"](add(add(hue, node["Hue"]), 0.5)),
        saturate(multiply(saturation, node["Saturation"])),
        multiply(value, node["Value"]),
    )
    return not_negative(lerp(node["Color"], from_hsv(adjusted), node["Fac"]))


@handles("ShaderNodeInvert")
def _invert(node: NodeView) -> Expr:
    return lerp(node["Color"], subtract(1.0, node["Color"]), node["Fac"])


@handles("ShaderNodeGamma")
def _gamma_node(node: NodeView) -> Expr:
    return by_channel(_gamma, node["Color"], node["Gamma"])


@handles("ShaderNodeBrightContrast")
def _brightness_contrast(node: NodeView) -> Expr:
    gain, lift = (
        add(1.0, node["Contrast"]),
        subtract(node["Bright"], multiply(node["Contrast"], 0.5)),
    )
    return not_negative(add(multiply(node["Color"], gain), lift))


@handles("ShaderNodeRGBToBW")
def _to_grey(node: NodeView) -> Expr:
    return luminance(node["Color"], node.lowering.color_space)

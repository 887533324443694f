"""Shader nodes that are not supported, each as the nearest surface that is."""

from __future__ import annotations

import numpy as np

from ..expr import FLOAT, VEC3, Expr, Function
from ..lower import NodeView, handles
from ..operators import add, multiply, saturate, subtract
from ..shaders import NOTHING
from .matte import DIFFUSE, NO_DIRECTION, TRANSLUCENT, normal_of

_absorbing = Function(
    "exp(-sqrt(max({0}, 0.0)) * 5.9)", VEC3, fold=lambda x: np.exp(-np.sqrt(np.fmax(x, 0)) * 5.9)
)
"""The colour of a mass of hair with this absorption (Chiang et al. 2016)."""
_pigment = Function(
    "-log(max(1.0 - {0}, 1e-4))", FLOAT, fold=lambda x: -np.log(np.fmax(1 - x, 1e-4))
)
_EUMELANIN, _PHEOMELANIN = (0.506, 0.841, 1.653), (0.343, 0.733, 1.924)


def _diffuse_instead(node: NodeView, what: str, color: Expr) -> Expr:
    node.warn(f"({what}) is not supported and renders as diffuse")
    return DIFFUSE.of(color=color, normal=normal_of(node), roughness=0.0)


@handles("ShaderNodeBsdfHair")
def _hair(node: NodeView) -> Expr:
    reflection = _diffuse_instead(node, "Hair BSDF", node["Color"])
    if node.property("component") == "Transmission":
        return TRANSLUCENT.of(color=node["Color"], normal=NO_DIRECTION)
    return reflection


def _hair_color(node: NodeView) -> Expr:
    if node.property("parametrization") == "ABSORPTION":
        return _absorbing(node["Absorption Coefficient"])
    if node.property("parametrization") != "MELANIN":
        return node["Color"]
    redness = saturate(node["Melanin Redness"])
    blend = add(multiply(subtract(1.0, redness), _EUMELANIN), multiply(redness, _PHEOMELANIN))
    return multiply(_absorbing(multiply(_pigment(node["Melanin"]), blend)), node["Tint"])


@handles("ShaderNodeBsdfHairPrincipled")
def _principled_hair(node: NodeView) -> Expr:
    return _diffuse_instead(node, "Principled Hair BSDF", _hair_color(node))


@handles(
    "ShaderNodeVolumeAbsorption",
    "ShaderNodeVolumeCoefficients",
    "ShaderNodeVolumePrincipled",
    "ShaderNodeVolumeScatter",
)
def _volume(node: NodeView) -> Expr:
    """On a surface these do nothing, as in Cycles. The Volume output has a warning of its own."""
    return NOTHING

"""Shader nodes that are not supported, each as the nearest surface that is."""

from __future__ import annotations

from ..expr import Expr
from ..lower import NodeView, handles
from ..shaders import NOTHING
from .matte import DIFFUSE, normal_of


def _diffuse_instead(node: NodeView, what: str, color: Expr) -> Expr:
    node.warn(f"({what}) is not supported and renders as diffuse")
    return DIFFUSE.of(color=color, normal=normal_of(node), roughness=0.0)


@handles(
    "ShaderNodeVolumeAbsorption",
    "ShaderNodeVolumeCoefficients",
    "ShaderNodeVolumePrincipled",
    "ShaderNodeVolumeScatter",
)
def _volume(node: NodeView) -> Expr:
    """On a surface these do nothing, as in Cycles. The Volume output has a warning of its own."""
    return NOTHING

"""The Subsurface Scattering node."""

from __future__ import annotations

from ...kernel.structs import WalkMethod
from ..closures import Part, closure, lobe_type
from ..expr import FLOAT, VEC3, Expr
from ..lower import NodeView, handles
from ..operators import multiply
from .diffuse import normal_of

lobe_type("SUBSURFACE")

SUBSURFACE = closure(
    "subsurface",
    "closures/subsurface.glsl",
    dict.fromkeys(("color", "normal", "radius"), VEC3)
    | dict.fromkeys(("method", "roughness", "anisotropy", "ior", "burley"), FLOAT),
    (Part("SUBSURFACE", 2), Part("BURLEY", when=("burley",))),
)


def walk_method(node: NodeView, key: str) -> float:
    return float(WalkMethod[node.property(key, "RANDOM_WALK")])


@handles("ShaderNodeSubsurfaceScattering")
def _subsurface(node: NodeView) -> Expr:
    method = walk_method(node, "falloff")
    return SUBSURFACE.of(
        color=node["Color"],
        normal=normal_of(node),
        radius=multiply(node["Radius"], node["Scale"]),
        method=method,
        burley=float(method == WalkMethod.BURLEY),
        roughness=node.get("Roughness", 1.0),
        anisotropy=node.get("Anisotropy", 0.0),
        ior=node.get("IOR", 1.4),
    )

"""Curves Info, Point Info and Particle Info."""

from __future__ import annotations

from ..expr import FLOAT, VEC3, Expr, Library
from ..lower import NodeView, Outputs, handles
from ..operators import member
from .mesh_attributes import mesh_attribute, object_attribute
from .spaces import CENTER

_glsl = Library("nodes/strands.glsl")
_curves_info = _glsl.function("curves_info", "CurvesInfo")
_point_info = _glsl.function("point_info", "PointInfo")
_random_of_index = _glsl.function("random_of_index", FLOAT)


def strand_random() -> Expr:
    return member(_curves_info(CENTER), "random", FLOAT)


@handles("ShaderNodeHairInfo")
def _curves(node: NodeView) -> Outputs:
    info = _curves_info(CENTER)
    return {
        "Is Strand": member(info, "is_strand", FLOAT),
        "Intercept": member(mesh_attribute("intercept"), "factor", FLOAT),
        "Length": member(mesh_attribute("length"), "factor", FLOAT),
        "Thickness": member(info, "thickness", FLOAT),
        "Tangent Normal": member(info, "tangent_normal", VEC3),
        "Random": strand_random(),
    }


@handles("ShaderNodePointInfo")
def _points(node: NodeView) -> Outputs:
    info = _point_info(CENTER)
    return {
        "Position": member(info, "position", VEC3),
        "Radius": member(info, "radius", FLOAT),
        "Random": member(info, "random", FLOAT),
    }


@handles("ShaderNodeParticleInfo")
def _particles(node: NodeView) -> Outputs:
    def vector(name: str) -> Expr:
        return member(object_attribute(f"particle:{name}"), "color", VEC3)

    def number(name: str) -> Expr:
        return member(vector(name), "x", FLOAT)

    return {
        "Index": number("index"),
        "Random": _random_of_index(number("index")),
        "Age": number("age"),
        "Lifetime": number("lifetime"),
        "Location": vector("location"),
        "Size": number("size"),
        "Velocity": vector("velocity"),
        "Angular Velocity": vector("angular_velocity"),
    }

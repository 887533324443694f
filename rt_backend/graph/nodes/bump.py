"""Bump, the displacement nodes, and a material's displacement as a bump."""

from __future__ import annotations

from ..expr import VEC3, Call, Expr, Library, Operand, as_expr, calls, rewrite
from ..lower import NodeView, handles
from ..operators import POINT, combine, dot, multiply, subtract
from ..shaders import both, closure
from .coordinates import curved_object_normal, object_normal
from .images import EXACTLY_FILTERED
from .mesh_attributes import uv_tangent
from .spaces import CENTER, NORMAL, normal_to_object

_glsl = Library("nodes/bump.glsl")
_step_aside = _glsl.function("step_aside", POINT.type)
_with_normal = _glsl.function("with_normal", POINT.type)
_bump_normal = _glsl.function("bump_normal", VEC3)
_from_object = _glsl.function("object_displacement", VEC3)
_from_tangent = _glsl.function("tangent_displacement", VEC3)

SHADING_NORMAL = closure("shading_normal", "closures/shading_normal.glsl", {"normal": VEC3})
_DISPLACEMENT_FILTER_WIDTH = 0.1
# A slope is the difference of heights that are very close, so these take more care there.
_FOR_SLOPES = {object_normal: curved_object_normal, **EXACTLY_FILTERED}


def _height_at(height: Expr, point: Expr) -> Expr:
    def move(expr: Expr) -> Expr:
        if calls(expr, CENTER.function):
            return CENTER
        if isinstance(expr, Call) and expr.function in _FOR_SLOPES:
            return Call(_FOR_SLOPES[expr.function], expr.arguments)
        return point if expr is POINT else expr

    return rewrite(height, move)


def _bumped(normal: Expr, height: Expr, width: Operand, depth: Operand, strength: Operand) -> Expr:
    points = POINT, _step_aside(CENTER, 0, width), _step_aside(CENTER, 1, width)
    heights = combine(*(_height_at(height, point) for point in points))
    return _bump_normal(CENTER, normal, heights, width, depth, strength)


def displaced(shader: Expr, displacement: Expr) -> Expr:
    """The shader with the normal that the displaced surface would have, for its nodes too."""
    normal = _bumped(NORMAL, dot(displacement, NORMAL), _DISPLACEMENT_FILTER_WIDTH, 1.0, 1.0)
    point = _with_normal(POINT, normal)
    return both(SHADING_NORMAL(normal), rewrite(shader, lambda e: point if e is POINT else e))


@handles("ShaderNodeBump")
def _bump(node: NodeView) -> Expr:
    normal = node.link_or("Normal", NORMAL)
    if "Height" not in node.linked:
        return normal
    if node.lowering.target != "MATERIAL":
        return as_expr((0.0, 0.0, 0.0))
    depth = multiply(node["Distance"], -1.0 if node.property("invert") else 1.0)
    return _bumped(normal, node["Height"], node.get("Filter Width", 1.0), depth, node["Strength"])


def _offset(node: NodeView, key: str) -> Expr:
    """Cycles displaces nothing in a world or a lamp."""
    scale = node["Scale"] if node.lowering.target == "MATERIAL" else 0.0
    return multiply(subtract(node[key], node["Midlevel"]), scale)


@handles("ShaderNodeDisplacement")
def _displacement(node: NodeView) -> Expr:
    direction = node.link_or("Normal", NORMAL)
    if node.property("space") == "OBJECT":
        direction = _from_object(CENTER, normal_to_object(CENTER, direction))
    return multiply(direction, _offset(node, "Height"))


@handles("ShaderNodeVectorDisplacement")
def _vector_displacement(node: NodeView) -> Expr:
    offset, space = _offset(node, "Vector"), node.property("space")
    if space == "TANGENT":
        return _from_tangent(CENTER, offset, uv_tangent(node))
    return _from_object(CENTER, offset) if space == "OBJECT" else offset

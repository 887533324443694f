"""Nodes that take vectors apart, put them together, and move them."""

from __future__ import annotations

import numpy as np

from ..expr import VEC3, Expr, Library, as_expr, equals
from ..lower import NodeView, Outputs, handles
from ..operators import COMPONENTS, add, by_channel, combine, dot, infix, multiply, subtract
from ..sockets import unlinked
from .scalar_math import OPERATIONS as SCALAR_OPERATIONS

_glsl = Library("nodes/vector_math.glsl")
_formula = _glsl.formula
_AXES = {"X_AXIS": (1.0, 0.0, 0.0), "Y_AXIS": (0.0, 1.0, 0.0), "Z_AXIS": (0.0, 0.0, 1.0)}


def _normalized(v: np.ndarray) -> np.ndarray:
    return v / (np.linalg.norm(v) or 1)


def _reflect(v: np.ndarray, normal: np.ndarray) -> np.ndarray:
    normal = _normalized(normal)
    return v - 2 * (v @ normal) * normal


def _refract(v: np.ndarray, normal: np.ndarray, eta: float) -> np.ndarray:
    normal = _normalized(normal)
    cosine = v @ normal
    squared = 1 - eta * eta * (1 - cosine * cosine)
    return eta * v - (eta * cosine + np.sqrt(squared)) * normal if squared >= 0 else 0 * v


def _rotate_around(v: np.ndarray, axis: np.ndarray, angle: float) -> np.ndarray:
    if not axis.any():
        return v
    axis = _normalized(axis)
    along = (v @ axis) * axis
    return along + np.cos(angle) * (v - along) + np.sin(angle) * np.cross(axis, v)


def euler_matrix(angles: np.ndarray) -> np.ndarray:
    """About X, then Y, then Z."""
    matrix = np.eye(3)
    for axis, (cos, sin) in enumerate(zip(np.cos(angles), np.sin(angles), strict=True)):
        plane = [(axis + 1) % 3, (axis + 2) % 3]
        matrix[plane] = np.array([[cos, -sin], [sin, cos]]) @ matrix[plane]
    return matrix


def _unless_level(v: Expr, matrix: Expr) -> Expr | None:
    return v if equals(matrix, np.eye(3)) else None


normalized = _formula("safe_normalize({0})", _normalized, VEC3)
# A call of its own, so that constant angles become a constant matrix and cost no sines.
_euler = _formula("euler_matrix({0})", lambda angles: euler_matrix(angles).T, "mat3")
rotate = _glsl.function("rotated", VEC3, fold=lambda v, m: v @ m, simplify=_unless_level)
unrotate = _glsl.function("unrotated", VEC3, fold=lambda v, m: m @ v, simplify=_unless_level)
_around = _glsl.function("rotated_around", VEC3, fold=_rotate_around)
_component = _formula(
    "uint({1}) < 3u ? {0}[clamp({1}, 0, 2)] : 0.0", lambda v, k: v[k] if 0 <= k < 3 else 0
)

_BY_CHANNEL = {
    name: SCALAR_OPERATIONS["FRACT" if name == "FRACTION" else name]
    for name in (
        *("DIVIDE", "MULTIPLY_ADD", "ABSOLUTE", "POWER", "SIGN", "MINIMUM", "MAXIMUM", "ROUND"),
        *("FLOOR", "CEIL", "FRACTION", "MODULO", "WRAP", "SNAP", "SINE", "COSINE", "TANGENT"),
    )
}
_WHOLE = {
    "ADD": infix("+", VEC3),
    "SUBTRACT": infix("-", VEC3),
    "MULTIPLY": infix("*", VEC3),
    "CROSS_PRODUCT": _formula("cross({0}, {1})", np.cross, VEC3),
    "PROJECT": _formula(
        "safe_divide(dot({0}, {1}), dot({1}, {1})) * {1}",
        lambda v, onto: v @ onto / (onto @ onto or 1) * onto,
        VEC3,
    ),
    "REFLECT": _formula("reflect({0}, safe_normalize({1}))", _reflect, VEC3),
    "FACEFORWARD": _formula(
        "faceforward({0}, {1}, {2})", lambda v, a, b: v if a @ b < 0 else -v, VEC3
    ),
    "DOT_PRODUCT": _formula("dot({0}, {1})", np.dot),
    "DISTANCE": _formula("distance({0}, {1})", lambda a, b: np.linalg.norm(a - b)),
    "LENGTH": _formula("length({0})", np.linalg.norm),
    "NORMALIZE": normalized,
}
_SCALED = {
    "SCALE": infix("*", VEC3),
    "REFRACT": _formula("refract({0}, safe_normalize({1}), {2})", _refract, VEC3),
}


@handles("ShaderNodeVectorMath")
def _vector_math(node: NodeView) -> Expr:
    name = node.property("operation")
    if operation := _BY_CHANNEL.get(name):
        return by_channel(operation, *node.numbered("Vector", operation.arity))
    if operation := _SCALED.get(name):
        return operation(*node.numbered("Vector", operation.arity - 1), node["Scale"])
    return _WHOLE[name](*node.numbered("Vector", _WHOLE[name].arity))


@handles("ShaderNodeSeparateXYZ")
def _separate(node: NodeView) -> Outputs:
    return {name: COMPONENTS[k](node["Vector"]) for k, name in enumerate("XYZ")}


@handles("ShaderNodeCombineXYZ")
def _combine(node: NodeView) -> Expr:
    return combine(node["X"], node["Y"], node["Z"])


@handles("FunctionNodeGetVectorComponent")
def _get_component(node: NodeView) -> Expr:
    return _component(node["Vector"], node["Index"])


@handles("ShaderNodeNormal")
def _normal(node: NodeView) -> Outputs:
    direction = normalized(unlinked(node.node.outputs["Normal"]))
    return {"Normal": direction, "Dot": dot(direction, normalized(node["Normal"]))}


@handles("ShaderNodeMapping")
def _mapping(node: NodeView) -> Expr:
    vector, rotation, scale = node["Vector"], _euler(node["Rotation"]), node["Scale"]
    divide = _BY_CHANNEL["DIVIDE"]
    match node.property("vector_type"):
        case "POINT":
            return add(rotate(multiply(vector, scale), rotation), node["Location"])
        case "TEXTURE":
            vector = unrotate(subtract(vector, node["Location"]), rotation)
            return by_channel(divide, vector, scale)
        case "VECTOR":
            return rotate(multiply(vector, scale), rotation)
        case "NORMAL":
            return normalized(rotate(by_channel(divide, vector, scale), rotation))
        case unknown:
            raise KeyError(unknown)


@handles("ShaderNodeVectorRotate")
def _vector_rotate(node: NodeView) -> Expr:
    kind, invert = node.property("rotation_type"), node.property("invert")
    offset = subtract(node["Vector"], node["Center"])
    if kind == "EULER_XYZ":
        offset = (unrotate if invert else rotate)(offset, _euler(node["Rotation"]))
    else:
        axis = node["Axis"] if kind == "AXIS_ANGLE" else as_expr(_AXES[kind])
        offset = _around(offset, axis, multiply(node["Angle"], -1.0 if invert else 1.0))
    return add(offset, node["Center"])

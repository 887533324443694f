"""What sockets hold, and how a link converts between their types."""

from __future__ import annotations

import numpy as np

from ..scene import ColorSpace
from .expr import FLOAT, INT, VEC3, Expr, Function, constant
from .operators import dot, multiply, splat
from .shaders import EMISSION, NOTHING
from .tree import Socket

SOCKET_TYPES = {"VALUE": FLOAT, "INT": INT, "BOOLEAN": INT, "VECTOR": VEC3, "RGBA": VEC3}
_LARGEST_INT = 2147483520.0  # that a float holds

_to_float = Function("float({0})", FLOAT, fold=lambda x: x)
_to_int = Function(
    f"int(clamp({{0}}, -{_LARGEST_INT}, {_LARGEST_INT}))",
    INT,
    fold=lambda x: np.clip(np.nan_to_num(x), -_LARGEST_INT, _LARGEST_INT),
)
_is_positive = Function("int({0} > 0.0)", INT, fold=lambda x: x > 0)


def unlinked(socket: Socket) -> Expr:
    """A socket without a value holds zero."""
    if socket.type not in SOCKET_TYPES:
        return NOTHING
    kind = SOCKET_TYPES[socket.type]
    if kind == VEC3:
        return constant(kind, (*(socket.value or ()), 0, 0, 0)[:3])
    return constant(kind, float(socket.value or 0))


def luminance(color: Expr, color_space: ColorSpace) -> Expr:
    return dot(color, constant(VEC3, color_space.luminance))


def convert(value: Expr, source: str, target: str, color_space: ColorSpace) -> Expr | None:
    """Between socket types. None means that the link is invalid."""
    if source == target or {source, target} == {"VECTOR", "RGBA"}:
        return value
    if source not in SOCKET_TYPES:
        return None
    if value.type == INT:
        value = _to_float(value)
    if target in ("VECTOR", "RGBA", "SHADER"):
        color = value if value.type == VEC3 else splat(value)
        return EMISSION(color) if target == "SHADER" else color
    if source == "RGBA":
        value = luminance(value, color_space)
    elif source == "VECTOR":
        is_test = target == "BOOLEAN"
        value = dot(value, value) if is_test else multiply(dot(value, (1.0, 1.0, 1.0)), 1 / 3)
    return {"VALUE": value, "INT": _to_int(value), "BOOLEAN": _is_positive(value)}.get(target)

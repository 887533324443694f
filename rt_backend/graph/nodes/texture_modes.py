"""A texture's modes reach GLSL as literals, so that the driver keeps only the code they select."""

from __future__ import annotations

from collections.abc import Collection
from functools import cache

from ..expr import INT, VEC4, Expr, Function
from ..lower import NodeView
from ..operators import multiply
from .texture_mapping import texture_vector

_DIMENSIONS = {"3D": 3, "1D": 1, "2D": 2, "4D": 4}
_POINTS = {
    1: Function("vec4({1}, 0.0, 0.0, 0.0)", VEC4),
    2: Function("vec4({0}.xy, 0.0, 0.0)", VEC4),
    3: Function("vec4({0}, 0.0)", VEC4),
    4: Function("vec4({0}, {1})", VEC4),
}


def mode(node: NodeView, key: str, known: Collection[str]) -> str:
    """The first known value stands in for one that is not."""
    default = next(iter(known))
    value = node.property(key, default)
    if value in known:
        return value
    node.warn(f"has the unknown {key} {value!r} and uses {default!r}")
    return default


@cache
def glsl_constant(name: str) -> Expr:
    return Function(name, INT)()


def dimensions_of(node: NodeView, key: str) -> int:
    return _DIMENSIONS[mode(node, key, _DIMENSIONS)]


def lattice_point(node: NodeView, dimensions: int, vector: Expr | None = None) -> Expr:
    """Vector and W as a vec4 with zeros on the unused axes. In one dimension, W comes first."""
    used_vector = (0.0, 0.0, 0.0) if dimensions == 1 else vector or texture_vector(node)
    return _POINTS[dimensions](used_vector, node["W"] if dimensions in (1, 4) else 0.0)


def scaled_point(node: NodeView, dimensions: int) -> Expr:
    return multiply(lattice_point(node, dimensions), node["Scale"])

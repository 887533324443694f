"""Arithmetic and the shading point, which the compiler and every node family share."""

from __future__ import annotations

from functools import cache

import numpy as np

from .expr import FLOAT, VEC3, Call, Expr, Function, Operand, as_expr

POINT = Function("point", "ShadingPoint")()
"""Where the graph is evaluated. Everything that varies over a surface takes it as an argument."""

dot = Function("dot({all})", FLOAT, fold=np.dot)
splat = Function("vec3({0})", VEC3, fold=lambda x: np.full(3, x))
combine = Function("vec3({all})", VEC3, fold=lambda *xyz: np.array(xyz))
rgb = Function("{0}.rgb", VEC3, fold=lambda v: v[:3])
saturate = Function("clamp({0}, 0.0, 1.0)", FLOAT, fold=lambda x: np.clip(x, 0, 1))
COMPONENTS = tuple(
    Function(f"{{0}}.{name}", FLOAT, fold=lambda v, k=k: v[k]) for k, name in enumerate("xyzw")
)
_FOLDS = {"+": np.add, "-": np.subtract, "*": np.multiply}


@cache
def infix(symbol: str, returns: str) -> Function:
    return Function(f"{{0}} {symbol} {{1}}", returns, fold=_FOLDS[symbol])


def _apply(symbol: str, a: Operand, b: Operand) -> Call:
    a, b = as_expr(a), as_expr(b)
    return infix(symbol, b.type if a.type == FLOAT else a.type)(a, b)


def add(a: Operand, b: Operand) -> Call:
    return _apply("+", a, b)


def subtract(a: Operand, b: Operand) -> Call:
    return _apply("-", a, b)


def multiply(a: Operand, b: Operand) -> Call:
    return _apply("*", a, b)


@cache
def _member(name: str, returns: str) -> Function:
    return Function(f"{{0}}.{name}", returns)


def member(struct: Expr, name: str, returns: str) -> Call:
    return _member(name, returns)(struct)

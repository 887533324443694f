"""Arithmetic and the shading point, which the compiler and every node family share."""

from __future__ import annotations

from functools import cache

import numpy as np

from .expr import FLOAT, VEC3, Call, Expr, Function, Operand, as_expr, constant, equals

POINT = Function("point", "ShadingPoint")()
"""Where the graph is evaluated. Everything that varies over a surface takes it as an argument."""

dot = Function("dot({all})", FLOAT, fold=np.dot)
splat = Function("vec3({0})", VEC3, fold=lambda x: np.full(3, x))
combine = Function("vec3({all})", VEC3, fold=lambda *xyz: np.array(xyz))
rgb = Function("{0}.rgb", VEC3, fold=lambda v: v[:3])
saturate = Function("clamp({0}, 0.0, 1.0)", FLOAT, fold=lambda x: np.fmin(np.fmax(x, 0), 1))
COMPONENTS = tuple(
    Function(f"{{0}}.{name}", FLOAT, fold=lambda v, k=k: v[k]) for k, name in enumerate("xyzw")
)
_FOLDS = {"+": np.add, "-": np.subtract, "*": np.multiply}


@cache
def infix(symbol: str, returns: str) -> Function:
    neutral = int(symbol == "*")

    def simplify(a: Expr, b: Expr) -> Expr | None:
        if symbol == "*" and returns in (FLOAT, VEC3) and (equals(a, 0) or equals(b, 0)):
            return constant(returns, (0, 0, 0) if returns == VEC3 else 0)
        if equals(b, neutral) and a.type == returns:
            return a
        return b if symbol != "-" and equals(a, neutral) and b.type == returns else None

    return Function(f"{{0}} {symbol} {{1}}", returns, fold=_FOLDS[symbol], simplify=simplify)


def _apply(symbol: str, a: Operand, b: Operand) -> Call:
    a, b = as_expr(a), as_expr(b)
    return infix(symbol, b.type if a.type == FLOAT else a.type)(a, b)


def add(a: Operand, b: Operand) -> Call:
    return _apply("+", a, b)


def subtract(a: Operand, b: Operand) -> Call:
    return _apply("-", a, b)


def multiply(a: Operand, b: Operand) -> Call:
    return _apply("*", a, b)


def either_end(first: Expr, second: Expr, factor: Expr) -> Expr | None:
    return first if equals(factor, 0) else second if equals(factor, 1) else None


@cache
def _lerp(returns: str) -> Function:
    # Spelled out, since drivers need not make `mix` exact at both ends.
    return Function(
        "(1.0 - {2}) * {0} + {2} * {1}",
        returns,
        fold=lambda a, b, t: (1 - t) * a + t * b,
        simplify=either_end,
    )


def lerp(first: Expr, second: Expr, factor: Operand) -> Call:
    return _lerp(first.type)(first, second, factor)


@cache
def _select(returns: str) -> Function:
    return Function(
        "{2} != 0 ? {1} : {0}", returns, fold=lambda a, b, c: b if c else a, simplify=either_end
    )


def select(if_false: Expr, if_true: Expr, condition: Expr) -> Call:
    """The condition is 0 or 1, as a boolean socket has it."""
    return _select(if_false.type)(if_false, if_true, condition)


@cache
def _by_channel(function: Function, types: tuple[str, ...]) -> Function:
    def channel(axis: str) -> str:
        operands = [f"{{{k}}}" + f".{axis}" * (kind == VEC3) for k, kind in enumerate(types)]
        return function.template.format(*operands, all=", ".join(operands))

    def fold(*values: np.ndarray) -> list[float]:
        assert function.fold
        return [function.fold(*scalars) for scalars in np.broadcast(*values)]

    template = f"vec3({', '.join(map(channel, 'xyz'))})"
    return Function(template, VEC3, function.file, function.fold and fold)


def by_channel(function: Function, *arguments: Operand) -> Call:
    """Applies a function of floats to each channel, if any of the arguments is a vector."""
    types = tuple(as_expr(argument).type for argument in arguments)
    return (_by_channel(function, types) if VEC3 in types else function)(*arguments)


@cache
def _member(name: str, returns: str) -> Function:
    return Function(f"{{0}}.{name}", returns)


def member(struct: Expr, name: str, returns: str) -> Call:
    return _member(name, returns)(struct)

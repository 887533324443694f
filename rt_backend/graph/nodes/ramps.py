"""The Color Ramp and curve nodes, which arrive as tables of evenly spaced samples."""

from __future__ import annotations

import numpy as np

from ..expr import FLOAT, VEC3, Expr, Function, Library, Table, constant
from ..lower import NodeView, Outputs, handles
from ..operators import combine, lerp, multiply, saturate, subtract
from .colors import channels

_glsl = Library("nodes/ramps.glsl")


def _linear(table: np.ndarray, intervals: int, x: float) -> float:
    k = int(np.clip(np.nan_to_num(x) * intervals, 0, intervals - 1))
    return table[k] + (x * intervals - k) * (table[k + 1] - table[k])


_interpolate = _glsl.function("table_linear", FLOAT, fold=_linear)
_step = _glsl.function("table_step", FLOAT, fold=lambda table, n, x: table[int(x * n)])


def _look_up(samples: np.ndarray, x: Expr, how: Function = _interpolate) -> Expr:
    """The samples span 0..1. Interpolation runs straight on beyond that."""
    if len(samples) < 2:
        raise ValueError("a table without samples")
    return how(Table(samples.astype(np.float32)), len(samples) - 1, x)


def color_at(samples: np.ndarray, x: Expr, how: Function = _interpolate) -> Expr:
    """From RGB rows that span 0..1. The end rows hold beyond that."""
    x = saturate(x)
    return combine(*(_look_up(samples[:, k], x, how) for k in range(3)))


@handles("ShaderNodeValToRGB")
def _color_ramp(node: NodeView) -> Outputs:
    ramp = node.property("color_ramp")
    samples = np.reshape(ramp["samples"], (-1, 4))
    how = _step if ramp["is_stepped"] else _interpolate
    return {
        "Color": color_at(samples, node["Fac"], how),
        "Alpha": _look_up(samples[:, 3], saturate(node["Fac"]), how),
    }


def _through_curves(node: NodeView, value: Expr, factor: Expr) -> Expr:
    curves = node.property("mapping")
    start, end = curves["range"]
    scale = constant(FLOAT, 1 / (end - start) if end != start else 0)
    position = multiply(subtract(value, constant(FLOAT, start)), scale)
    positions = channels(position) if value.type == VEC3 else [position]
    results = [
        _look_up(np.array(samples), x if curves["extrapolates"] else saturate(x))
        for samples, x in zip(curves["samples"], positions, strict=True)
    ]
    return lerp(value, combine(*results) if value.type == VEC3 else results[0], factor)


@handles("ShaderNodeFloatCurve")
def _float_curve(node: NodeView) -> Expr:
    return _through_curves(node, node["Value"], node["Factor"])


@handles("ShaderNodeVectorCurve")
def _vector_curves(node: NodeView) -> Expr:
    return _through_curves(node, node["Vector"], node["Fac"])


@handles("ShaderNodeRGBCurve")
def _rgb_curves(node: NodeView) -> Expr:
    return _through_curves(node, node["Color"], node["Fac"])

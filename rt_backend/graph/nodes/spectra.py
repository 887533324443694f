"""The Blackbody and Wavelength nodes: spectra, as the CIE's standard observer sees them."""

from __future__ import annotations

from functools import cache
from pathlib import Path

import numpy as np

from ..expr import Expr
from ..lower import NodeView, handles
from ..operators import multiply, subtract
from .colors import not_negative
from .ramps import color_at
from .scalar_math import OPERATIONS

_XYZ_TO_REC709 = np.array(
    [
        [3.2404542, -1.5371385, -0.4985314],
        [-0.9692660, 1.8760108, 0.0415560],
        [0.0556434, -0.2040259, 1.0572252],
    ]
)
_SECOND_RADIATION_CONSTANT = 1.438777e7  # hc/k, in nanometre kelvins
# Cycles' choices: the temperatures beyond which the colour holds, and a wavelength's brightness.
_COLDEST, _HOTTEST = 800.0, 12000.0
_WAVELENGTH_SCALE = 1 / 2.52


@cache
def _observer() -> tuple[np.ndarray, np.ndarray]:
    """Evenly spaced wavelengths in nanometres, and the XYZ of each."""
    table = np.loadtxt(Path(__file__).with_name("cie_1931.csv"), delimiter=",")
    return table[:, 0], table[:, 1:]


def _in_working_space(node: NodeView, xyz: np.ndarray, position: Expr) -> Expr:
    matrix = np.array(node.lowering.color_space.from_rec709) @ _XYZ_TO_REC709
    return not_negative(color_at(xyz @ matrix.T, position))


def _position(value: Expr, start: float, end: float) -> Expr:
    return multiply(subtract(value, start), 1 / (end - start))


@handles("ShaderNodeBlackbody")
def _blackbody(node: NodeView) -> Expr:
    """Planck's law at a luminance of 1. Colour changes evenly with the inverse of temperature."""
    wavelengths, responses = _observer()
    coldness = np.linspace(1 / _HOTTEST, 1 / _COLDEST, 128)[:, None]
    radiance = wavelengths**-5 / np.expm1(_SECOND_RADIATION_CONSTANT * coldness / wavelengths)
    xyz = radiance @ responses
    inverse = OPERATIONS["DIVIDE"](1.0, OPERATIONS["MAXIMUM"](node["Temperature"], _COLDEST))
    return _in_working_space(
        node, xyz / xyz[:, 1:2], _position(inverse, 1 / _HOTTEST, 1 / _COLDEST)
    )


@handles("ShaderNodeWavelength")
def _wavelength(node: NodeView) -> Expr:
    wavelengths, responses = _observer()
    step = wavelengths[1] - wavelengths[0]
    dark_beyond = np.pad(responses * _WAVELENGTH_SCALE, ((1, 1), (0, 0)))
    position = _position(node["Wavelength"], wavelengths[0] - step, wavelengths[-1] + step)
    return _in_working_space(node, dark_beyond, position)

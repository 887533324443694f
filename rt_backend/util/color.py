"""Spectra, and the colours that the CIE's standard observer sees in them."""

from __future__ import annotations

from functools import cache
from pathlib import Path

import numpy as np

XYZ_TO_REC709 = np.array(
    [
        [3.2404542, -1.5371385, -0.4985314],
        [-0.9692660, 1.8760108, 0.0415560],
        [0.0556434, -0.2040259, 1.0572252],
    ]
)
_SECOND_RADIATION_CONSTANT = 1.438777e7  # hc/k, in nanometre kelvins


@cache
def observer() -> tuple[np.ndarray, np.ndarray]:
    """Evenly spaced wavelengths in nanometres, and the XYZ of each."""
    table = np.loadtxt(Path(__file__).with_name("cie_1931.csv"), delimiter=",")
    return table[:, 0], table[:, 1:]


def planck(wavelengths: np.ndarray, temperature: np.ndarray | float) -> np.ndarray:
    """The radiance of a black body, up to a constant factor."""
    return wavelengths**-5 / np.expm1(_SECOND_RADIATION_CONSTANT / (temperature * wavelengths))


def from_srgb(encoded: np.ndarray) -> np.ndarray:
    """Decodes sRGB to linear. Negative values become zero."""
    encoded = encoded.clip(0)
    return np.where(encoded < 0.04045, encoded / 12.92, ((encoded + 0.055) / 1.055) ** 2.4)


def to_srgb(linear: np.ndarray) -> np.ndarray:
    """The inverse of `from_srgb`."""
    linear = linear.clip(0)
    return np.where(linear < 0.0031308, 12.92 * linear, 1.055 * linear ** (1 / 2.4) - 0.055)

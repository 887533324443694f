"""Pixel filters."""

from __future__ import annotations

import numpy as np

_FILTER_STEPS = 256
_BLACKMAN_HARRIS = (0.35875, 0.48829, 0.14128, 0.01168)


def filter_offsets(kind: str, width: float) -> np.ndarray:
    """The inverse of the filter's cumulative distribution, in pixels, by Cycles' widths."""
    x = np.linspace(-1, 1, 4097)
    middles = (x[1:] + x[:-1]) / 2
    reach, weights = {
        "BOX": (0.5 * width, np.ones_like(middles)),
        "GAUSSIAN": (1.5 * width, np.exp(-18 * middles**2)),
        "BLACKMAN_HARRIS": (
            width,
            np.cos(np.pi * np.outer(middles, np.arange(4))) @ _BLACKMAN_HARRIS,
        ),
    }[kind]
    cdf = np.cumsum([0, *weights]) / weights.sum()
    # Straight lines would spread the last step over the whole of a thin tail.
    steps = np.linspace(0, 1, _FILTER_STEPS + 1).clip(0.1 / _FILTER_STEPS, 1 - 0.1 / _FILTER_STEPS)
    return (reach * np.interp(steps, cdf, x)).astype(np.float32)

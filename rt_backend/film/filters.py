"""Pixel filters, and the blur of the light that media scatter or transmit."""

from __future__ import annotations

import numpy as np

_FILTER_STEPS = 256
_BLACKMAN_HARRIS = (0.35875, 0.48829, 0.14128, 0.01168)
_BLUR_RADIUS = 5
_BLUR_VARIANCE = 1.5**2 + 1 / 12  # of a Gaussian, and of a pixel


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


def smoothed_volume_light(image: np.ndarray) -> np.ndarray:
    """As Cycles has it for guiding, and shows it in its passes. Beyond the edges it is black."""
    taps = np.arange(-_BLUR_RADIUS, _BLUR_RADIUS + 1, dtype=np.float32)
    weights = np.exp(-0.5 * np.square(taps) / _BLUR_VARIANCE)
    for _ in range(2):
        padded = np.pad(image, ((_BLUR_RADIUS,) * 2, (0, 0), (0, 0)))
        windows = np.lib.stride_tricks.sliding_window_view(padded, len(weights), axis=0)
        image = (windows @ (weights / weights.sum())).swapaxes(0, 1)
    return np.abs(image, order="C")

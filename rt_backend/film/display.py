"""From scene-linear pixels to a display's 8-bit values, through a baked view transform."""

from __future__ import annotations

import numpy as np

from ..scene import Scene, ViewTransform
from ..util.color import to_srgb

_BAND_PIXELS = 1 << 18  # bounds the memory of the temporary arrays
_GREY_WEIGHTS = (0.2126, 0.7152, 0.0722)


def _tetrahedral(lut: np.ndarray, position: np.ndarray) -> np.ndarray:
    """Unlike trilinear interpolation, this keeps greys grey."""
    size = len(lut)
    cell = np.minimum(position.astype(np.intp), size - 2)
    strides, values = np.array([size * size, size, 1]), lut.reshape(-1, 3)
    order = np.argsort(cell - position, -1)
    weights = np.take_along_axis(position - cell, order, -1)
    index = cell @ strides
    result = corner = values[index].astype(np.float32)
    for step in range(3):
        index = index + strides[order[..., step]]
        previous, corner = corner, values[index].astype(np.float32)
        result = result + weights[..., step, None] * (corner - previous)
    return result


def _with_curves(color: np.ndarray, curves: np.ndarray) -> np.ndarray:
    return np.stack([np.interp(color[..., k], curves[0], curves[k + 1]) for k in range(3)], -1)


def _through_lut(color: np.ndarray, transform: ViewTransform) -> np.ndarray:
    knots = transform.shaper
    position = np.interp(color @ transform.matrix.T, knots, np.arange(len(knots)))
    values = _tetrahedral(transform.lut, position) / 65535
    if (palette := transform.palette) is None:
        return values
    return palette[np.rint(values[..., 0] * (len(palette) - 1)).astype(np.intp)] / 65535


def _plain_srgb(color: np.ndarray, scene: Scene) -> np.ndarray:
    linear = (color @ np.linalg.inv(scene.color_space.from_rec709).T).clip(0, 1)
    return to_srgb(linear)


def _band(pixels: np.ndarray, scene: Scene, random: np.random.Generator) -> np.ndarray:
    output, transform = scene.output, scene.output.view_transform
    pixels = np.nan_to_num(pixels).astype(np.float64)
    color, alpha = pixels[..., :3], pixels[..., 3:]
    if transform and transform.curves is not None:
        color = _with_curves(color, transform.curves)  # before the division by alpha, as in Blender
    if output.color_mode == "RGBA":
        color = color / np.where(alpha > 0, alpha, 1)
    levels = 255 * (_through_lut(color, transform) if transform else _plain_srgb(color, scene))
    levels += output.dither * random.triangular(-1, 0, 1, alpha.shape)
    if output.color_mode == "RGBA":
        levels = np.dstack([levels, 255 * alpha])
    elif output.color_mode == "BW":
        levels = levels @ _GREY_WEIGHTS
    return (levels + 0.5).clip(0, 255).astype(np.uint8)


def to_display(image: np.ndarray, scene: Scene) -> np.ndarray:
    """Takes premultiplied RGBA. Returns straight RGBA, RGB over black, or grey."""
    rows, random = max(_BAND_PIXELS // image.shape[1], 1), np.random.default_rng(0)
    bands = (image[first : first + rows] for first in range(0, len(image), rows))
    return np.concatenate([_band(each, scene, random) for each in bands])

"""The importance map of the world, from a panorama of it."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from ..scene import Image, TiledImage, World

_PROCEDURAL_WIDTH, _MOST_WIDTH = 1024, 4096


def map_size(world: World, images: Iterable[Image | TiledImage]) -> tuple[int, int]:
    """As fine as the world's images, so that a sun of one texel is found."""
    widths = (image.pixels.shape[1] for image in images if isinstance(image, Image))
    finest = max(widths, default=_PROCEDURAL_WIDTH)
    width = min(max(world.map_resolution or finest, 16), _MOST_WIDTH)
    return width, width // 2


def importance_map(panorama: np.ndarray) -> tuple[np.ndarray, float]:
    """The cumulative tables, and the irradiance that the world gives on average."""
    red, green, blue = np.abs(np.moveaxis(panorama[..., :3], 2, 0))
    light = (red + green + blue) / 3
    # Filtering lets each texel shine an eighth into its neighbours.
    light = 0.75 * light + 0.125 * (np.roll(light, 1, 1) + np.roll(light, -1, 1))
    padded = np.pad(light, ((1, 1), (0, 0)), "edge")
    light = 0.75 * light + 0.125 * (padded[:-2] + padded[2:])

    height = len(light)
    along_rows = light.cumsum(1, dtype=np.float64)
    solid_angles = np.sin((np.arange(height) + 0.5) * np.pi / height) * 2 * np.pi**2 / light.size
    across_rows = np.cumsum(along_rows[:, -1] * solid_angles)
    tables = [each / each[..., -1:].clip(1e-300) for each in (along_rows, across_rows)]
    return np.concatenate([each.ravel() for each in tables], dtype=np.float32), across_rows[-1] / 4

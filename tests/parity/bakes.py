"""Runs `object.bake`, and reads what it wrote: each image or colour attribute called Baked..."""

from __future__ import annotations

from collections.abc import Iterator

import bpy
import numpy as np

from tests.parity.verdict import Passes
from tools import scene_kit as kit

_COLORS_IN_A_ROW = 32


def _pixels(image: bpy.types.Image) -> np.ndarray:
    pixels = np.empty((image.size[1], image.size[0], 4), "f4")
    image.pixels.foreach_get(pixels.ravel())
    return pixels[::-1]


def _tiles(image: bpy.types.Image) -> Iterator[np.ndarray]:
    """Python sees only the first tile of an image, so the others are read from files."""
    image.file_format = "OPEN_EXR"
    image.save(filepath=kit.scratch("tile.<UDIM>.exr"), save_copy=True)
    for tile in image.tiles:
        loaded = bpy.data.images.load(kit.scratch(f"tile.{tile.number}.exr"))
        yield _pixels(loaded)
        bpy.data.images.remove(loaded)


def _colors(attribute: bpy.types.Attribute) -> np.ndarray:
    colors = np.empty((len(attribute.data), 4), "f4")
    attribute.data.foreach_get("color", colors.ravel())
    return colors[: len(colors) - len(colors) % _COLORS_IN_A_ROW].reshape(-1, _COLORS_IN_A_ROW, 4)


def _targets() -> Iterator[np.ndarray]:
    for image in [each for each in bpy.data.images if each.name.startswith("Baked")]:
        yield from _tiles(image) if image.source == "TILED" else [_pixels(image)]
    for mesh in bpy.data.meshes:
        yield from (_colors(each) for each in mesh.color_attributes if each.name == "Baked")


def baked(bakes: dict | list[dict]) -> Passes:
    """Each target of each bake counts as the Combined pass of a layer of its own."""
    passes = {}
    for number, options in enumerate([bakes] if isinstance(bakes, dict) else bakes, 1):
        bpy.ops.object.bake(**options)
        for index, pixels in enumerate(_targets(), 1):
            passes[f"Bake {number} ({options['type']}), target {index}.Combined"] = pixels
    return passes

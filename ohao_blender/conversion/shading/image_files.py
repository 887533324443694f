"""Reads pixels: from files with OpenImageIO, and from whatever only Blender can read."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from rt_backend.util.threads import in_chunks

from ... import compat
from .multilayer import find_pass

_KEPT_DEPTHS = ("uint8", "uint16", "half")
_READ_BY_ROWS, _ROWS_AT_ONCE = ("jpeg", "png"), 64
_GENERATED = ("generated_type", "generated_width", "generated_height", "generated_color")


@dataclass(frozen=True)
class ImageFile:
    path: str
    packed: bytes | None = None

    @contextmanager
    def on_disk(self) -> Iterator[str]:
        """A path to the file, because neither OpenImageIO nor Blender reads from memory."""
        if self.packed is None:
            yield self.path
            return
        with tempfile.TemporaryDirectory(prefix="ohao-") as folder:
            path = Path(folder, "packed.png" if self.packed.startswith(b"\x89PNG") else "packed")
            path.write_bytes(self.packed)
            yield str(path)

    @property
    def is_exr(self) -> bool:
        return (self.packed or b"").startswith(b"v/1\x01")

    @property
    def is_plain(self) -> bool:
        """Whether it is a packed JPEG or 8-bit PNG, whose values Blender leaves as they are."""
        data = self.packed or b""
        is_byte_png = data.startswith(b"\x89PNG") and data[24:25] != b"\x10"
        return is_byte_png or data.startswith(b"\xff\xd8")


@contextmanager
def _opened(oiio: Any, file: ImageFile) -> Iterator[Any]:
    """None if it cannot be read."""
    hints = oiio.ImageSpec()
    hints.attribute("oiio:UnassociatedAlpha", 1)
    with file.on_disk() as path:
        source = oiio.ImageInput.open(os.fsencode(path), hints) if Path(path).is_file() else None
        try:
            yield source
        finally:
            (source or oiio).geterror()  # or it is printed at exit
            if source:
                source.close()


def read_file(oiio: Any, file: ImageFile) -> np.ndarray | None:
    """The first four channels as they are stored, bottom row first. Safe in any thread."""
    with _opened(oiio, file) as source:
        if source is None:
            return None
        spec = source.spec()
        depth = spec.format if str(spec.format) in _KEPT_DEPTHS else "float"
        if source.format_name() in _READ_BY_ROWS:
            return _read_rows(source, np.dtype(str(depth)))
        pixels = source.read_image(0, 0, 0, min(spec.nchannels, 4), depth)
    return None if pixels is None or pixels.ndim != 3 else pixels[::-1]


def _read_rows(source: Any, depth: np.dtype) -> np.ndarray | None:
    """Saves a second array for turning the image over, whose page faults would slow all threads."""
    spec = source.spec()
    pixels = np.empty((spec.height, spec.width, spec.nchannels), depth)
    for top in range(0, spec.height, _ROWS_AT_ONCE):
        rows, y = pixels[::-1][top : top + _ROWS_AT_ONCE], spec.y + top
        read = source.read_scanlines(0, 0, y, y + len(rows), 0, 0, spec.nchannels, spec.format)
        if read is None:
            return None
        rows[:] = read.reshape(rows.shape)
    return pixels


def read_pass(oiio: Any, file: ImageFile, layer: int, index: int) -> tuple[np.ndarray | None, bool]:
    """Like `read_file`, for one pass of a multilayer EXR, with whether it holds colour."""
    with _opened(oiio, file) as source:
        if source is None or (found := find_pass(source, layer, index)) is None:
            return None, False
        first, last = min(found.channels), max(found.channels)
        pixels = source.read_image(found.part, 0, first, last + 1, "float")
    if pixels is None or pixels.ndim != 3:
        return None, False
    return pixels[::-1].take(np.subtract(found.channels, first), 2), found.is_color


def save_tiles(image: Any) -> dict[int, ImageFile]:
    """Copies of a UDIM image's tiles as Blender holds them, up to the first that it lacks.

    Floats are in the working space. `pixels` reaches only the first tile.
    """
    data: Any
    with tempfile.TemporaryDirectory(prefix="ohao-") as folder, bpy.data.temp_data() as data:
        path = str(Path(folder, "tile.<UDIM>"))
        with _generated_tiles_kept(image), suppress(RuntimeError):
            if image.is_float:
                scene = data.scenes.new("Format")
                scene.render.image_settings.file_format = "OPEN_EXR"
                scene.render.image_settings.color_mode = "RGBA"
                image.save_render(path, scene=scene)
            else:
                image.save(filepath=path, quality=100, save_copy=True)
        files = Path(folder).iterdir()
        return {int(each.suffix[1:]): ImageFile("", each.read_bytes()) for each in files}


@contextmanager
def _generated_tiles_kept(image: Any) -> Iterator[None]:
    """A successful save turns generated tiles into files. An empty last tile makes it fail late."""
    if not any(map(compat.is_generated_tile, image.tiles)):
        yield
        return
    empty = image.tiles.new(max(each.number for each in image.tiles) + 1)
    try:
        yield
    finally:
        image.tiles.remove(empty)


def read_buffer(image: Any) -> np.ndarray | None:
    """What Blender holds: bytes as they are stored, or floats in the working space."""
    width, height = image.size
    if not width * height:
        return None
    pixels = np.empty((height, width, image.channels), np.float32)
    image.pixels.foreach_get(pixels.ravel())
    if not image.is_float:
        pixels *= 255
        return np.rint(pixels, out=pixels).astype(np.uint8)
    with np.errstate(over="ignore"):
        return _as_halves_if_exact(pixels)


def _as_halves_if_exact(pixels: np.ndarray) -> np.ndarray:
    if not np.array_equal(pixels[::_ROWS_AT_ONCE].astype("f2"), pixels[::_ROWS_AT_ONCE]):
        return pixels
    halves = np.empty(pixels.shape, np.float16)

    def is_exact(rows: slice) -> bool:
        halves[rows] = pixels[rows]
        return np.array_equal(halves[rows], pixels[rows])

    return halves if all(in_chunks(is_exact, len(pixels), _ROWS_AT_ONCE)) else pixels


def read_with_blender(file: ImageFile, color_space: str, frame: int | None) -> np.ndarray | None:
    """Like `read_buffer`, with alpha left alone, and apart from the user's data."""
    data: Any
    with file.on_disk() as path, bpy.data.temp_data() as data:
        try:
            image = data.images.load(path)
        except RuntimeError:
            return None
        image.alpha_mode = "CHANNEL_PACKED"
        if color_space:
            image.colorspace_settings.name = color_space
        if frame is not None:
            # An image holds the movie frame last requested, and only a texture can request one.
            texture = data.textures.new("Frame", "IMAGE")
            texture.image = image
            texture.image_user.frame_current = frame
            texture.evaluate((0, 0, 0))
        return read_buffer(image)


def read_generated(tile: Any, color_space: str) -> np.ndarray | None:
    """`pixels` reaches only an image's first tile, so this makes another like it."""
    data: Any
    with bpy.data.temp_data() as data:
        image = data.images.new("Tile", 1, 1, alpha=True, float_buffer=tile.use_generated_float)
        image.colorspace_settings.name = color_space
        for name in _GENERATED:
            setattr(image, name, getattr(tile, name))
        return read_buffer(image)

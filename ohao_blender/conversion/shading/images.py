"""Images, each once, at its own size and depth."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Hashable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

import numpy as np

from rt_backend.scene import Image, TiledImage
from rt_backend.scene.downscale import SizeLimit
from rt_backend.util.profiling import phase

from ...compat import bundled, is_generated_tile
from ..depsgraph.bulk import key_of
from ..depsgraph.names import name_of, printable
from ..depsgraph.paths import absolute_path
from ..settings.working_space import working_space
from .color_spaces import Decoding, find_decoding
from .decoded_images import DecodedImages, Loading
from .image_files import (
    ImageFile,
    read_buffer,
    read_file,
    read_generated,
    read_pass,
    read_with_blender,
    save_tiles,
)
from .pixels import as_rgba, prepare

_FIRST_TILE = 1001
_LAST_NUMBER = re.compile(r"\d+(?=[^\d/\\]*$)")


def _frame_of(user: Any, scene_frame: int) -> int:
    """Of a sequence or a movie."""
    length, frame = user.frame_duration, scene_frame - user.frame_start + 1
    if not length:
        return 0
    frame = (frame - 1) % length + 1 if user.use_cyclic else min(max(frame, 0), length)
    return frame + user.frame_offset


def is_animated(key: str | None) -> bool:
    """Whether the image is one frame of a sequence or a movie."""
    return key is not None and "/" in key


def block_of(key: str) -> str:
    """The key of the data-block that an image comes from."""
    return re.split("[/:]", key)[0]


def _path_of(image: Any, frame: int | None = None, tile: int | None = None) -> str:
    path = absolute_path(image.filepath, image.library)
    if image.source == "SEQUENCE":
        stem, suffix = os.path.splitext(path)
        return _LAST_NUMBER.sub(lambda digits: f"{frame:0{len(digits[0])}}", stem) + suffix
    if tile is not None:
        row, column = divmod(tile - _FIRST_TILE, 10)
        return path.replace("<UDIM>", str(tile)).replace("<UVTILE>", f"u{column + 1}_v{row + 1}")
    return path


def _color_space_of(image: Any) -> str:
    """A movie or UDIM image has none until Blender loads it, as it would for Cycles."""
    if not image.colorspace_settings.name and (image.packed_files or image.source == "MOVIE"):
        tuple(image.size)
    return str(image.colorspace_settings.name)


class ImageLibrary:
    """Records the images that node trees name, and loads those that turn out to be used."""

    def __init__(self, scene_frame: int, limit: SizeLimit, decoded: DecodedImages) -> None:
        self._scene_frame, self._limit, self._decoded = scene_frame, limit, decoded
        self._pool = ThreadPoolExecutor(os.cpu_count())
        self._loaders: dict[str, _Loader] = {}
        self._keys: dict[Hashable, str] = {}
        self._named: dict[str, tuple[Any, int | None, tuple[int, int]]] = {}

    def key_for(self, node: Any) -> str | None:
        if (image := node.image) is None:
            return None
        key, frame = key_of(image), None
        layer_and_pass = node.image_user.multilayer_layer, node.image_user.multilayer_pass
        if image.packed_file and any(layer_and_pass):
            key = "{}:{}:{}".format(key, *layer_and_pass)
        if image.source in ("SEQUENCE", "MOVIE"):
            frame = _frame_of(node.image_user, self._scene_frame)
            key = f"{key}/{frame}"
        if image.source == "FILE" and not (image.packed_file or image.is_dirty):
            # Importers and appending leave many data-blocks of one file.
            contents = _path_of(image), image.colorspace_settings.name, image.alpha_mode
            key = self._keys.setdefault(contents, key)
        self._named[key] = image, frame, layer_and_pass
        return key

    def keys(self) -> set[str]:
        return set(self._named)

    def _loader(self, key: str) -> _Loader:
        if key not in self._loaders:
            self._loaders[key] = _Loader(*self._named[key], self._limit, self._pool, self._decoded)
        return self._loaders[key]

    @phase("images")
    def start(self, keys: Iterable[str]) -> None:
        """Plain files are decoded beside the rest of the conversion. Others may need data-blocks
        of their own, which cannot be made while Blender lists its instances.
        """
        for key in sorted(keys):
            image = self._named[key][0]
            if image.source == "FILE" and not image.is_dirty and bundled("OpenImageIO"):
                self._loader(key)

    @phase("images")
    def load(self, keys: Iterable[str]) -> dict[str, Image | TiledImage]:
        """What is missing is left out, and renders pink."""
        loaders = {key: self._loader(key) for key in sorted(keys)}
        return {key: image for key, each in loaders.items() if (image := each.finish())}

    def warnings(self, key: str) -> list[str]:
        """About an image that has been loaded."""
        return self._loaders[key].warnings

    def close(self) -> None:
        self._pool.shutdown()


class _Loader:
    """Calls Blender on this thread, and reads and decodes files in the pool."""

    def __init__(
        self,
        image: Any,
        frame: int | None,
        layer_and_pass: tuple[int, int],
        limit: SizeLimit,
        pool: ThreadPoolExecutor,
        decoded: DecodedImages,
    ) -> None:
        self._image, self._frame, self._pool = image, frame, pool
        self.warnings: list[str] = []
        self._limit, self._layer_and_pass, self._decoded = limit, layer_and_pass, decoded
        self._alpha_mode, self._color_space = image.alpha_mode, _color_space_of(image)
        self._parts: dict[int | None, Loading]
        if image.source == "TILED":
            painted = save_tiles(image) if image.is_dirty and len(image.tiles) > 1 else {}
            self._parts = {
                tile.number: self._start_tile(tile, painted.get(tile.number))
                for tile in image.tiles
            }
        else:
            self._parts = {None: self._start()}

    def finish(self) -> Image | TiledImage | None:
        found = {tile: loading.result() for tile, loading in self._parts.items()}
        for tile in (tile for tile, part in found.items() if part is None):
            self._warn(f"is missing or unreadable: {_path_of(self._image, self._frame, tile)}")
        if None in found:
            return found[None]
        numbers = range(_FIRST_TILE, max(filter(None, found)) + 1)
        return TiledImage(tuple(map(found.get, numbers)))

    def _warn(self, problem: str) -> None:
        self.warnings.append(f"Image {name_of(self._image)!r} {printable(problem)}")

    def _start(self) -> Loading:
        image = self._image
        if image.source in ("GENERATED", "VIEWER") or (image.is_dirty and self._frame is None):
            return self._from_buffer(read_buffer(image))
        if not image.packed_file:
            return self._from_file(ImageFile(_path_of(image, self._frame)))
        file = ImageFile("", image.packed_file.data)
        if file.is_plain and self._alpha_mode != "PREMUL":
            return self._from_file(file)
        return self._once(file, "buffer", partial(self._from_packed_buffer, file))

    def _once(self, file: ImageFile, reader: Hashable, start: Callable[[], Loading]) -> Loading:
        """`reader` tells apart the ways in which one file can be read."""
        colors = self._color_space, self._image.colorspace_settings.is_data, working_space()
        settings = reader, colors, self._alpha_mode, self._layer_and_pass, self._frame, self._limit
        return self._decoded.load(file, settings, start)

    def _from_packed_buffer(self, file: ImageFile) -> Loading:
        pixels = read_buffer(self._image)  # none for an EXR with layers
        return self._from_packed(file) if pixels is None else self._from_buffer(pixels)

    def _start_tile(self, tile: Any, painted: ImageFile | None) -> Loading:
        image = self._image
        if image.is_dirty and tile == image.tiles[0]:
            return self._from_buffer(read_buffer(image))
        if painted:
            return self._from_file(painted, is_linear=image.is_float)
        if image.is_dirty and tile.size[0]:
            self._warn("lacks a tile, and those after it show no unsaved painting. Save the image.")
        packed = next((p for p in image.packed_files if p.tile_number == tile.number), None)
        if not packed and is_generated_tile(tile):
            return self._from_buffer(read_generated(tile, self._color_space))
        if packed:
            return self._from_packed(ImageFile("", packed.packed_file.data))
        return self._from_file(ImageFile(_path_of(image, tile=tile.number)))

    def _decoding(self, is_linear: bool = False) -> Decoding:
        is_data = self._image.colorspace_settings.is_data
        if is_data or is_linear or not self._color_space:
            return Decoding(is_data)
        if (decoding := find_decoding(self._color_space)) is None:
            self._warn(
                f"is in {self._color_space!r}, which is not known here, and is read as sRGB."
            )
        return decoding or Decoding(is_srgb=True)

    def _from_buffer(self, pixels: np.ndarray | None) -> Loading:
        decoding = self._decoding(is_linear=pixels is None or pixels.dtype != np.uint8)
        return self._pool.submit(self._prepare, pixels, decoding)

    def _from_packed(self, file: ImageFile) -> Loading:
        """Cycles gets the pass that Blender chooses, but takes a file's first channels."""
        oiio = bundled("OpenImageIO")
        if oiio and file.is_exr and not self._image.size[0] and self._image.type == "MULTILAYER":
            return self._pool.submit(self._read_pass, oiio, file, self._decoding())
        return self._from_file(file)

    def _read_pass(self, oiio: Any, file: ImageFile, decoding: Decoding) -> Image | None:
        pixels, is_color = read_pass(oiio, file, *self._layer_and_pass)
        if pixels is None:
            return None
        decoding = decoding.before_filtering() if is_color else Decoding(decoding.is_data)
        return self._prepare(as_rgba(pixels), decoding)

    def _from_file(self, file: ImageFile, is_linear: bool = False) -> Loading:
        oiio, is_movie = bundled("OpenImageIO"), self._image.source == "MOVIE"
        if oiio is None or is_movie:
            return self._once(file, is_linear, partial(self._with_blender, file, is_linear))
        start = partial(self._pool.submit, self._read, oiio, file, self._decoding(is_linear))
        return self._once(file, is_linear, start)

    def _with_blender(self, file: ImageFile, is_linear: bool) -> Loading:
        frame = self._frame if self._image.source == "MOVIE" else None
        color_space = "" if is_linear else self._color_space
        return self._from_buffer(read_with_blender(file, color_space, frame))

    def _read(self, oiio: Any, file: ImageFile, decoding: Decoding) -> Image | None:
        pixels = read_file(oiio, file)
        if pixels is not None and file.packed and pixels.shape[2] == 1:
            pixels = as_rgba(pixels)  # as Cycles gets it from Blender
        return self._prepare(pixels, decoding)

    def _prepare(self, pixels: np.ndarray | None, decoding: Decoding) -> Image | None:
        if pixels is None:
            return None
        return self._limit.applied_to(prepare(pixels, decoding, self._alpha_mode))

"""Images, each at its own size and depth."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np

from rt_backend.scene import Image

from .bulk import key_of


class ImageLibrary:
    """Notes the images that node trees name, and loads those that turn out to be used."""

    def __init__(self, warnings: list[str]) -> None:
        self._warnings = warnings
        self._named: dict[str, Any] = {}

    def key_for(self, node: Any) -> str | None:
        if node.image is None:
            return None
        self._named[key_of(node.image)] = node.image
        return key_of(node.image)

    def load(self, keys: Iterable[str]) -> dict[str, Image]:
        loaded = {key: self._load(self._named[key]) for key in sorted(keys)}
        return {key: image for key, image in loaded.items() if image}

    def _load(self, source: Any) -> Image | None:
        width, height = source.size
        if not width * height:
            self._warnings.append(f"Image {source.name!r} is missing: {source.filepath}")
            return None
        pixels = np.empty((height, width, source.channels), np.float32)
        source.pixels.foreach_get(pixels.ravel())
        is_data = source.colorspace_settings.is_data
        premultiplied = not is_data and source.alpha_mode in ("STRAIGHT", "PREMUL")
        if source.is_float:
            return Image(pixels, False, premultiplied)
        if premultiplied:
            pixels[..., :3] *= pixels[..., 3:]
        srgb = source.colorspace_settings.name == "sRGB"
        return Image((pixels * 255 + 0.5).astype(np.uint8), srgb, premultiplied)

"""The scene's images on the GPU."""

from __future__ import annotations

from collections.abc import Mapping

from .context import Context
from .errors import OhaoError
from .gpu.images import GpuImage, ImageStore
from .numbering import Numbering
from .scene import Image
from .structs import NONE, TEXTURE, TextureFlag


class Textures:
    def __init__(self, context: Context) -> None:
        self._context = context
        self.store = ImageStore(context.stream)
        self.resident: dict[str, tuple[Image, GpuImage]] = {}
        self._numbers = Numbering()
        self._table = context.table()

    def index(self, key: str) -> int:
        return self._numbers[key] if key in self.resident else NONE

    def update(self, images: Mapping[str, Image]) -> None:
        context = self._context
        if len(images) > (most := context.bindings.texture_limit):
            raise OhaoError(f"The scene uses {len(images):,} images, and the limit is {most:,}.")
        for key, (source, stored) in list(self.resident.items()):
            if images.get(key) is not source:
                self.store.release(stored)
                self._numbers.release(key)
                del self.resident[key]
        for key, image in images.items():
            if key not in self.resident:
                stored = self.store.create(image.pixels)
                self.resident[key] = image, stored
                context.bindings.set_texture(self._numbers[key], stored.view)
                context.work["image_uploads"] += 1
        rows = TEXTURE.zeros(self._numbers.size)
        for key, image in images.items():
            flags = TextureFlag.SRGB * image.srgb | TextureFlag.PREMULTIPLIED * image.premultiplied
            rows["flags"][self._numbers[key]] = flags
        context.frame["textures"] = self._table.patch(rows)

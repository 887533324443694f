"""Denoises through Open Image Denoise's library, on a GPU that it supports or on the CPU."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping

import numpy as np

from ...scene import Denoising
from . import oidn
from .backend import Gpu, Shapes


class LibraryBackend:
    """Holds the buffers and filters for images of one size. Each filter works in place."""

    def __init__(self, gpu: Gpu | None) -> None:
        self._device = oidn.Device(gpu)
        self._prepared_for: tuple[Shapes, Denoising] | None = None
        self._images: dict[str, tuple[int, tuple[int, ...]]] = {}
        self._steps: list[int] = []

    def prepare(self, shapes: Shapes, settings: Denoising) -> None:
        if self._prepared_for == (shapes, settings):
            return
        device, quality = self._device, oidn.QUALITIES[settings.quality]
        device.clear()
        self._images = images = {
            role: (device.new_buffer(4 * math.prod(shape)), shape) for role, shape in shapes.items()
        }
        self._steps = [
            device.new_filter({role: image, "output": image}, quality=quality)
            for role, image in images.items()
            if role != "color" and settings.prefilter == "ACCURATE"
        ]
        is_prefiltered = settings.prefilter != "FAST" and len(images) > 1
        options = {"quality": quality, "hdr": True, "cleanAux": is_prefiltered}
        self._steps.append(device.new_filter(images | {"output": images["color"]}, **options))
        self._prepared_for = shapes, settings

    def apply(
        self, inputs: Mapping[str, np.ndarray], is_cancelled: Callable[[], bool]
    ) -> np.ndarray:
        for role, pixels in inputs.items():
            self._device.write(self._images[role][0], pixels)
        for step in self._steps:
            self._device.execute(step, is_cancelled)
        return self._device.read(*self._images["color"])

    def close(self) -> None:
        self._device.close()

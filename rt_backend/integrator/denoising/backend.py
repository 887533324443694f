"""Denoises NumPy images through Vulkan, on a card that the library does not support."""

from __future__ import annotations

from collections.abc import Callable, Mapping

import numpy as np

from ...device_scene.context import Context
from ...film.denoising.backend import Shapes
from ...gpu.device import Device
from ...scene import Denoising
from .convolution import Tiling
from .denoiser import DeviceDenoiser, DeviceImage


class VulkanBackend:
    """Opens a device of its own, since it may outlive the renderer's."""

    def __init__(self, uuid: bytes, tiling: Tiling | None = None) -> None:
        self.context = Context(Device(route="compute", exact_route=True, uuid=uuid))
        self._settings = Denoising()
        try:
            self._denoiser = DeviceDenoiser(self.context, tiling)
        except BaseException:
            self.close()
            raise

    def prepare(self, shapes: Shapes, settings: Denoising) -> None:
        self._settings = settings
        self._denoiser.prepare(settings)

    def apply(
        self, inputs: Mapping[str, np.ndarray], is_cancelled: Callable[[], bool]
    ) -> np.ndarray:
        stream, (height, width, channels) = self.context.stream, inputs["color"].shape
        self.context.device.budget.refresh()
        stored = {
            role: stream.store(self.context.working_memory, np.asarray(pixels, np.float32))
            for role, pixels in inputs.items()
        }
        images = {
            role: DeviceImage(each.address, channels=inputs[role].shape[2])
            for role, each in stored.items()
        }
        try:
            denoised = self._denoiser.denoise(images, (width, height), self._settings, is_cancelled)
            rgba = stream.download(denoised, np.dtype("f4"), 4 * width * height)
        finally:  # the next frame's renderer, or the compositor, may need the memory
            stream.release(*stored.values())
            self._denoiser.release()
            stream.submit()
        return np.ascontiguousarray(rgba.reshape(height, width, 4)[..., :channels])

    def close(self) -> None:
        self.context.close()

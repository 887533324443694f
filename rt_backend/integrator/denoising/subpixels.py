"""Denoises a film's subpixels where they lie. film/subpixels.py tells what they are."""

from __future__ import annotations

from collections.abc import Callable

from ...gpu.bindings import address_words
from ...gpu.memory import BufferRange
from ...gpu.stream import DeviceArray
from ...kernel.structs import VEC3
from ..renderer import Renderer
from .denoiser import DeviceImage

_ROLES = "color", "albedo", "normal"


class SubpixelDenoiser:
    def __init__(self, renderer: Renderer) -> None:
        self._renderer, context = renderer, renderer.context
        self._resolve = context.kernel("subpixels_resolve")
        self._blend = context.kernel("subpixels_blend")
        self._means = DeviceArray(context.stream, context.working_memory)

    def blended(self, denoised: BufferRange, is_cancelled: Callable[[], bool]) -> BufferRange:
        """Takes the denoised film, and returns the finished image. May raise `Cancelled`."""
        renderer, stream = self._renderer, self._renderer.context.stream
        assert renderer.scene
        film, buffers = renderer.scene.film, renderer.path_tracer.buffers
        stream.copy(buffers.resolved, denoised)  # which lasts only until the next denoising
        count, size = 4 * film.pixel_count, (2 * film.region[2], 2 * film.region[3])
        self._means.reserve(len(_ROLES) * count * VEC3.size)
        buffers.launch_over(self._resolve, count, *address_words(self._means.address))
        stream.work().next_stage()
        images = {
            role: DeviceImage(self._means.address + index * count * VEC3.size, channels=3)
            for index, role in enumerate(_ROLES)
        }
        subpixels = renderer.denoiser.denoise(images, size, renderer.scene.denoising, is_cancelled)
        buffers.launch_over(self._blend, film.pixel_count, *address_words(subpixels.address))
        stream.work().next_stage()
        return buffers.resolved

    def release(self) -> None:
        self._means.reserve(0)

"""A viewport's denoised frames, which stay on the GPU until they are finished."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache

from ...film.denoising import for_viewport, with_normals
from ...film.filters import filter_offsets
from ...gpu.memory import BufferRange
from ...gpu.readback import Readback
from ...scene import Denoising, Film, Scene
from ..renderer import Renderer
from .denoiser import DeviceImage
from .film import denoise_film
from .history import SampleHistory
from .reprojection import world_to_pixels

_ROUNDING_VARIANCE = 1 / 12  # of a place that is rounded to the nearest pixel


@lru_cache(maxsize=8)
def _narrowed_width(kind: str, width: float) -> float:
    """Of a pixel filter that is as wide as this one once reprojection has rounded its samples."""
    variance = max(float(filter_offsets(kind, width)[1:-1].var()), _ROUNDING_VARIANCE)
    return width * math.sqrt(1 - _ROUNDING_VARIANCE / variance)


class ViewDenoiser:
    """Lasts as long as its renderer. Images are laid out like `Renderer.image`."""

    def __init__(self, renderer: Renderer) -> None:
        self.renderer = renderer
        self.history = SampleHistory(renderer)
        self.readback = Readback(renderer.context.stream)

    @staticmethod
    def can_preview(scene: Scene) -> bool:
        return scene.shutter is None and world_to_pixels(scene.camera, scene.film) is not None

    def preview(self, scene: Scene, film: Film, now: float, rate: float) -> BufferRange:
        """Renders about `rate` paths for each pixel of `film`: the scene's, or a coarser one."""
        settings = self._for_previews(scene.denoising)
        self.renderer.denoiser.prepare(settings)
        images = self.sample(scene, film, now, rate)
        return self.renderer.denoiser.denoise(images, film.region[2:], settings)

    def sample(self, scene: Scene, film: Film, now: float, rate: float) -> dict[str, DeviceImage]:
        """A preview before it is denoised, and its guides."""
        film = replace(film, filter_width=_narrowed_width(film.filter, film.filter_width))
        self.renderer.update(for_viewport(replace(scene, film=film)), is_preview=True)
        return self.history.sample(scene, now, rate)

    def _for_previews(self, settings: Denoising) -> Denoising:
        """A larger network, or one for each guide, would cost a preview too many of its pixels."""
        is_fast = (
            settings.quality == "FAST" or not self.renderer.denoiser.convolver.tiling.subgroups
        )
        guided = replace(with_normals(settings), prefilter="FAST")
        return replace(guided, quality="FAST" if is_fast else "BALANCED")

    def denoise(self, is_cancelled: Callable[[], bool]) -> BufferRange:
        """The renderer's image so far. May raise `Cancelled`."""
        return denoise_film(self.renderer, is_cancelled)

    def release(self) -> None:
        """Frees the memory that grows with the image."""
        self.readback.release()
        self.history.release()
        self.renderer.denoiser.release()

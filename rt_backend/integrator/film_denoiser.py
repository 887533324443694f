"""Denoises a final render on its own device, so that only the finished image is read back."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from ..errors import DeviceLost, OhaoError
from ..film.denoising import chosen_backend, oidn
from ..film.denoising.backend import Cancelled
from ..scene import Scene
from .denoising.convolution import COOPERATIVE, best_tiling
from .denoising.film import can_denoise_film, denoise_film
from .denoising.subpixels import SubpixelDenoiser
from .renderer import Renderer

_MADE_ON_THE_HOST = {"Combined", "Shadow Catcher"}


class FilmDenoiser:
    """Lasts as long as its renderer. After a failure, it leaves every image to the host."""

    def __init__(self, renderer: Renderer) -> None:
        self._renderer = renderer
        self._subpixels = SubpixelDenoiser(renderer)
        self._has_failed = False

    @property
    def _is_cooperative(self) -> bool:
        return best_tiling(self._renderer.device.adapter) == COOPERATIVE

    def _is_fastest(self) -> bool:
        """Without cooperative matrices, the library wins despite its trip through the host."""
        return (
            chosen_backend() == "vulkan"
            or self._is_cooperative
            or not oidn.may_support(self._renderer.gpu)
        )

    def _flips(self, scene: Scene) -> int:
        """The network errs otherwise on a mirror image, so the mean over all four is closer."""
        return 4 if self._is_cooperative and scene.denoising.quality == "HIGH" else 1

    def prepare(self, scene: Scene) -> bool:
        """Starts the compiles and uploads for the loaded scene, if it can take that one's film."""
        renderer = self._renderer
        if self._has_failed or _MADE_ON_THE_HOST & renderer.plan.pass_layout.passes.keys():
            return False
        if not (self._is_fastest() and can_denoise_film(renderer)):
            return False
        try:
            renderer.denoiser.prepare(scene.denoising)
        except DeviceLost:
            raise
        except OhaoError:
            self._has_failed = True
        return not self._has_failed

    def image(self, is_cancelled: Callable[[], bool]) -> np.ndarray | None:
        """Like `Renderer.image`. None if it fails or is cancelled, which leaves the film intact."""
        renderer, stream = self._renderer, self._renderer.context.stream
        assert renderer.scene
        width, height = renderer.scene.film.region[2:]
        image = None
        try:
            denoised = denoise_film(renderer, is_cancelled, self._flips(renderer.scene))
            if renderer.plan.pass_layout.has_subpixels:
                denoised = self._subpixels.blended(denoised, is_cancelled)
            image = stream.download(denoised, np.dtype("f4"), 4 * width * height)
        except Cancelled:
            pass
        except DeviceLost:
            raise
        except OhaoError:
            self._has_failed = True
        if image is None or not renderer.has_spare_memory:
            renderer.denoiser.release()
            self._subpixels.release()
            stream.submit()
        return None if image is None else image.reshape(height, width, 4)

"""Denoises a final render: where its film lies if it can, and else from its passes on the host."""

from __future__ import annotations

from collections.abc import Callable
from concurrent.futures import wait
from contextlib import closing, nullcontext
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from ..film.denoising import Denoiser, denoised
from ..film.render_state import Arrays
from ..scene import Denoising, Scene
from ..util.profiling import phase
from ..util.threads import in_background
from .group_cache import FinalCache
from .status import Status, WarningKind

if TYPE_CHECKING:
    from ..integrator.film_denoiser import FilmDenoiser
    from ..integrator.renderer_group import AnyRenderer


def _read_weights(settings: Denoising) -> None:
    """Into their cache. A failure is left for the denoiser to meet again."""
    from ..integrator.denoising.denoiser import networks_for  # late, as the renderer is
    from ..integrator.denoising.unet import packed_weights

    for name in networks_for(settings).values():
        packed_weights(name)


class FinalDenoiser:
    """Serves one render. It gets ready beside the loading and the sampling."""

    def __init__(
        self, settings: Denoising, renderers: FinalCache, is_cancelled: Callable[[], bool]
    ) -> None:
        self._renderers, self._is_cancelled = renderers, is_cancelled
        self._reading_weights = in_background(partial(_read_weights, settings))
        self._on_device: FilmDenoiser | None = None
        self.on_host: Denoiser | None = None

    @phase("denoising")
    def prepare_on_device(self, scene: Scene, is_possible: bool) -> None:
        """After a renderer has loaded the scene, while its kernels compile."""
        self._on_device = None
        if is_possible:
            wait([self._reading_weights])
            denoiser = self._renderers.film_denoiser()
            self._on_device = denoiser if denoiser and denoiser.prepare(scene) else None

    def prepare_on_host(self, scene: Scene, renderer: AnyRenderer) -> None:
        """Before each tile, unless that has to wait for the renderer's memory."""
        if self.on_host or self._on_device:
            return
        self.on_host = self._renderers.take_denoiser()
        if self.on_host or renderer.has_spare_memory:
            self.on_host = self.on_host or Denoiser(renderer.gpu)
            width, height = scene.film.region[2:]
            self.on_host.prepare(height, width, scene.denoising)

    @phase("denoising")
    def image_from_device(self) -> np.ndarray | None:
        """None if the host has to denoise it."""
        return self._on_device.image(self._is_cancelled) if self._on_device else None

    def close(self) -> None:
        if self.on_host:
            self._renderers.keep_denoiser(self.on_host)


@phase("denoising")
def finished(
    status: Status,
    scene: Scene,
    noisy: Arrays,
    denoising_passes: Arrays,
    prepared: Denoiser | None = None,
    is_cancelled: Callable[[], bool] = lambda: False,
) -> Status:
    """The last status of a render: with its passes, denoised if the scene says so."""
    with nullcontext(prepared) if prepared else closing(Denoiser(status.gpu)) as denoiser:
        passes = denoised(noisy, denoising_passes, scene, denoiser, is_cancelled)
    failures = [denoiser.warning] if denoiser.warning else []
    return replace(
        status.with_warnings(WarningKind.DENOISER, failures), passes=passes, is_done=True
    )

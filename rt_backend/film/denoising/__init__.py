"""Denoising with Open Image Denoise."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from concurrent.futures import Future, wait
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ...errors import OhaoError
from ...scene import Denoising, Scene
from ...util.threads import in_background
from .. import subpixels
from . import oidn
from .backend import Backend, Cancelled, Gpu, Shapes
from .library_backend import LibraryBackend

# By the library's names for them.
_DENOISING_PASSES = {"albedo": "Denoising Albedo", "normal": "Denoising Normal"}
CATCHER_COVER = "Catcher Cover"
"""A denoising pass that shows where alpha holds shadows, and so is noisy too."""
_PASS_COUNTS = {"RGB": 0, "RGB_ALBEDO": 1, "RGB_ALBEDO_NORMAL": 2}
_CHOICES = "auto", "library", "vulkan"


def guide_passes(settings: Denoising) -> dict[str, str]:
    """The name of each pass that the denoiser takes, by its role."""
    return dict(list(_DENOISING_PASSES.items())[: _PASS_COUNTS[settings.input_passes]])


@dataclass(frozen=True)
class ViewportDenoising(Denoising):
    """Also renders a preview's guides, and a pass that tells where other views' samples hold."""


def with_normals(settings: Denoising) -> Denoising:
    """If it has any guide. A preview has so few samples that they cut its error by a tenth."""
    has_guides = settings.input_passes != "RGB"
    return replace(settings, input_passes="RGB_ALBEDO_NORMAL") if has_guides else settings


def denoising_pass_names(settings: Denoising) -> tuple[str, ...]:
    is_viewport = isinstance(settings, ViewportDenoising)
    return tuple(guide_passes(with_normals(settings) if is_viewport else settings).values())


def for_viewport(scene: Scene) -> Scene:
    return replace(scene, denoising=ViewportDenoising(**vars(scene.denoising)))


def chosen_backend() -> str:
    name = os.environ.get("OHAO_DENOISER") or "auto"
    if name not in _CHOICES:
        raise OhaoError(f"OHAO_DENOISER is {name!r}. Set it to one of: {', '.join(_CHOICES)}.")
    return name


def _backends(gpu: Gpu | None) -> list[Callable[[], Backend]]:
    """What opens each, the fastest first."""
    backends: list[Callable[[], Backend]] = []
    if gpu and oidn.may_support(gpu) and chosen_backend() != "vulkan":
        backends.append(partial(LibraryBackend, gpu))
    if gpu and gpu.vulkan_backend:
        backends.append(partial(gpu.vulkan_backend, gpu.uuid))
    return [*backends, partial(LibraryBackend, None)]


class Denoiser:
    """Works on `gpu`, through the library or else through Vulkan, and failing that on the CPU.
    Without any of them, it sets `warning`.
    """

    def __init__(self, gpu: Gpu | None = None) -> None:
        self.warning = ""
        self.has_failed = False
        """Also if it could go on with the CPU."""
        self._untried = _backends(gpu)
        self._backend: Backend | None = None
        self._preparing: list[Future[Backend | None]] = []

    def prepare(self, rows: int, columns: int, settings: Denoising) -> None:
        """Starts the library and builds the filters on another thread, for RGBA of this size."""
        shapes: Shapes = dict.fromkeys(guide_passes(settings), (rows, columns, 3))
        shapes["color"] = rows, columns, 4
        wait(self._preparing)  # a cancelled render may have left one going
        self._preparing = [in_background(lambda: self._prepared(shapes, settings))]

    def denoise(
        self,
        image: np.ndarray,
        passes: Mapping[str, np.ndarray],
        settings: Denoising,
        is_cancelled: Callable[[], bool] = lambda: False,
    ) -> np.ndarray:
        """Alpha stays as it is, except on shadow catchers.

        If this fails or is cancelled, the image is returned unchanged.
        """
        result = self._filter(image, passes, settings, is_cancelled)
        if CATCHER_COVER in passes and result is not image:
            clear = 1 - image[..., 3:]
            smooth = self.denoise_shadows(clear.repeat(3, -1), passes, settings, is_cancelled)
            share = passes[CATCHER_COVER].clip(0, 1)
            result[..., 3:] -= share * (smooth.mean(-1, keepdims=True).clip(0, 1) - clear)
        return result

    def blend_subpixels(
        self,
        image: np.ndarray,
        passes: Mapping[str, np.ndarray],
        scene: Scene,
        is_cancelled: Callable[[], bool] = lambda: False,
    ) -> np.ndarray:
        """Denoises the film's subpixels, and blends them into its denoised image."""
        means = subpixels.means(*(passes[name] for name in subpixels.PASSES))
        guides = {name: means[role] for role, name in _DENOISING_PASSES.items()}
        result = self._filter(means["color"], guides, scene.denoising, is_cancelled)
        return image if result is means["color"] else subpixels.blended(image, result, scene.film)

    def denoise_shadows(
        self,
        ratio: np.ndarray,
        passes: Mapping[str, np.ndarray],
        settings: Denoising,
        is_cancelled: Callable[[], bool] = lambda: False,
    ) -> np.ndarray:
        """For a ratio of two lights, in which the surface's colour cancels out."""
        plain = {**passes, _DENOISING_PASSES["albedo"]: np.ones_like(ratio)}
        return self._filter(ratio, plain, settings, is_cancelled)

    def _filter(
        self,
        image: np.ndarray,
        passes: Mapping[str, np.ndarray],
        settings: Denoising,
        is_cancelled: Callable[[], bool],
    ) -> np.ndarray:
        inputs = {role: passes[name] for role, name in guide_passes(settings).items()}
        inputs["color"] = image
        shapes = {role: pixels.shape for role, pixels in inputs.items()}
        wait(self._preparing)
        while backend := self._prepared(shapes, settings):
            try:
                return backend.apply(inputs, is_cancelled)
            except Cancelled:
                break
            except OhaoError as error:  # the scene may have left too little GPU memory
                self._pass_over(error)
        return image

    def _prepared(self, shapes: Shapes, settings: Denoising) -> Backend | None:
        while self._untried:
            try:
                self._backend = self._backend or self._untried[0]()
                self._backend.prepare(shapes, settings)
                break
            except OhaoError as error:
                self._pass_over(error)
        return self._backend

    def _pass_over(self, error: OhaoError) -> None:
        self._close_backend()
        del self._untried[0]
        self.has_failed = len(self._untried) <= 1
        if not self._untried:
            self.warning = f"The picture is not denoised. {error}"

    def _close_backend(self) -> None:
        backend, self._backend = self._backend, None
        if backend:
            backend.close()

    def close(self) -> None:
        wait(self._preparing)
        self._close_backend()


def denoised(
    passes: Mapping[str, np.ndarray],
    denoising_passes: Mapping[str, np.ndarray],
    scene: Scene,
    denoiser: Denoiser,
    is_cancelled: Callable[[], bool] = lambda: False,
) -> dict[str, np.ndarray]:
    """A finished render's passes, with Combined and the Shadow Catcher denoised."""
    result, settings = dict(passes), scene.denoising
    if not settings.enabled:
        return result
    methods = {"Combined": denoiser.denoise, "Shadow Catcher": denoiser.denoise_shadows}
    for name in methods.keys() & passes.keys():
        result[name] = methods[name](passes[name], denoising_passes, settings, is_cancelled)
    if subpixels.PASSES.keys() <= denoising_passes.keys():
        image = result["Combined"]
        result["Combined"] = denoiser.blend_subpixels(image, denoising_passes, scene, is_cancelled)
    return result

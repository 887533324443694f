"""From a scene to a finished picture, in one call."""

from __future__ import annotations

import warnings
from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from .denoising import denoised
from .scene import Film, Scene

if TYPE_CHECKING:
    from .renderer import Renderer


def _framed(region: np.ndarray, film: Film) -> np.ndarray:
    """The rendered region as files hold it: top row first, and within the frame unless cropped."""
    left, bottom, width, height = film.region
    margins = (bottom, film.height - bottom - height), (left, film.width - left - width), (0, 0)
    return (region if film.crop else np.pad(region, margins))[::-1]


def developed(
    renderer: Renderer,
    warn: Callable[[str], object],
    is_cancelled: Callable[[], bool] = lambda: False,
) -> dict[str, np.ndarray]:
    """Combined and the film's other passes, denoised if the scene says so. Bottom row first."""
    assert renderer.scene
    noisy = {"Combined": renderer.picture(), **renderer.passes()}
    return denoised(noisy, renderer.guides(), renderer.scene.denoising, warn, is_cancelled)


def finished(
    renderer: Renderer, warn: Callable[[str], object] = warnings.warn
) -> dict[str, np.ndarray]:
    """The developed passes, as files hold them."""
    assert renderer.scene
    regions = developed(renderer, warn)
    return {name: _framed(region, renderer.scene.film) for name, region in regions.items()}


def render_passes(scene: Scene, *, device: str = "", route: str = "auto") -> dict[str, np.ndarray]:
    """Float arrays of (height, width, channels) by Cycles' names, top row first.

    Warnings go through `warnings`.
    """
    from .gpu.device import Device
    from .renderer import Renderer

    with Renderer(Device(device, route)) as renderer:
        renderer.update(scene)
        for warning in renderer.warnings:
            warnings.warn(warning, stacklevel=2)
        for _ in renderer.run():
            pass
        return finished(renderer)


def render(scene: Scene, *, device: str = "", route: str = "auto") -> np.ndarray:
    """The Combined pass: linear, premultiplied RGBA."""
    return render_passes(scene, device=device, route=route)["Combined"]

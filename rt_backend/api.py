"""From a scene to a finished image, in one call."""

from __future__ import annotations

import warnings
from collections.abc import Sequence

import numpy as np

from .film.border import framed
from .jobs.final import FinalRender
from .jobs.group_cache import final_cache
from .scene import Scene
from .util.profiling import profiled


def render_passes(
    scene: Scene, *, device: str | Sequence[str] = "", route: str = "auto"
) -> dict[str, np.ndarray]:
    """Float arrays of (height, width, channels) by Cycles' names, top row first.

    Several devices, or "all", share the render. Warnings go through `warnings`.
    """
    devices = [device] if isinstance(device, str) else device
    final_render = FinalRender(scene, final_cache(devices, route))
    with profiled(scene.film.layer):
        status = final_render.result()
    for warning in status.warnings:
        warnings.warn(warning.text, stacklevel=2)
    return framed(status.passes, scene.film)


def render(scene: Scene, *, device: str | Sequence[str] = "", route: str = "auto") -> np.ndarray:
    """The Combined pass: linear, premultiplied RGBA."""
    return render_passes(scene, device=device, route=route)["Combined"]

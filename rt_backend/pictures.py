"""From a scene to a finished picture, in one call."""

from __future__ import annotations

import warnings

import numpy as np

from .scene import Film, Scene


def framed(region: np.ndarray, film: Film) -> np.ndarray:
    """The rendered region as files hold it: top row first, and within the frame unless cropped."""
    left, bottom, width, height = film.region
    margins = (bottom, film.height - bottom - height), (left, film.width - left - width), (0, 0)
    return (region if film.crop else np.pad(region, margins))[::-1]


def render(scene: Scene, *, device: str = "", route: str = "auto") -> np.ndarray:
    """Linear, premultiplied float RGBA, top row first. Warnings go through `warnings`."""
    from .gpu.device import Device
    from .renderer import Renderer

    with Renderer(Device(device, route)) as renderer:
        renderer.update(scene)
        for warning in renderer.warnings:
            warnings.warn(warning, stacklevel=2)
        for _ in renderer.run():
            pass
        return framed(renderer.picture(), scene.film)

"""Puts a viewport's images on the screen."""

from __future__ import annotations

import time
from dataclasses import dataclass, field
from typing import Any

import gpu
import numpy as np
from gpu_extras.batch import batch_for_shader

from rt_backend.jobs.viewport import ViewportImage

_BAND_PIXELS = 1 << 17
_UPLOAD_SECONDS = 0.003
_MAX_HALF = 65504
_CORNERS = ((0, 0), (1, 0), (0, 1), (1, 1))


@dataclass
class _Upload:
    frame: ViewportImage
    bands: list[tuple[Any, Any]] = field(default_factory=list)
    """A texture each, and the rectangle that it covers in fractions of the region."""
    rows: int = 0

    @property
    def is_complete(self) -> bool:
        return self.rows == len(self.frame.image)

    def add_band(self, shader: Any) -> None:
        film = self.frame.film
        left, bottom, width, _ = film.region
        pixels = self.frame.image[self.rows :][: max(_BAND_PIXELS // width, 1)]
        height, bottom = len(pixels), bottom + self.rows
        # Only Blender's Vulkan back end clamps. Elsewhere a sun would become infinite.
        pixels = np.clip(pixels, -_MAX_HALF, _MAX_HALF)
        data = gpu.types.Buffer("FLOAT", pixels.size, pixels.ravel())
        texture = gpu.types.GPUTexture((width, height), format="RGBA16F", data=data)
        places = [
            ((left + x * width) / film.width, (bottom + y * height) / film.height)
            for x, y in _CORNERS
        ]
        batch = batch_for_shader(shader, "TRI_STRIP", {"pos": places, "texCoord": _CORNERS})
        self.bands.append((texture, batch))
        self.rows += height


class Canvas:
    """A large texture blocks Blender for long, so an image is uploaded in bands."""

    def __init__(self) -> None:
        self._shown: _Upload | None = None
        self._coming: _Upload | None = None

    @property
    def frame(self) -> ViewportImage | None:
        """The one on the screen."""
        return self._shown.frame if self._shown else None

    def draw(self, latest: ViewportImage | None, width: int, height: int) -> None:
        """In linear light. Blender applies colour management and overlays afterwards."""
        shader = gpu.shader.from_builtin("IMAGE")
        if latest and latest is not self.frame:
            self._upload(latest, shader)
        if self._shown is None:
            return
        gpu.state.blend_set("ALPHA_PREMULT")
        with gpu.matrix.push_pop():  # type: ignore[attr-defined]
            gpu.matrix.scale((width, height))
            for texture, batch in self._shown.bands:
                shader.uniform_sampler("image", texture)
                batch.draw(shader)
        gpu.state.blend_set("NONE")

    def _upload(self, latest: ViewportImage, shader: Any) -> None:
        coming = self._coming
        # A preview is finished at once, since a moving view would supersede every one.
        if coming is None or (
            coming.frame.scene is not latest.scene and not coming.frame.is_preview
        ):
            coming = self._coming = _Upload(latest)
        deadline = time.perf_counter() + _UPLOAD_SECONDS
        while not coming.is_complete:
            coming.add_band(shader)
            if not coming.frame.is_preview and time.perf_counter() > deadline:
                break
        if coming.is_complete:
            self._shown, self._coming = coming, None

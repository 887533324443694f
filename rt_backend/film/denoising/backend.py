"""What the two ways to run Open Image Denoise's networks share: its library, and Vulkan."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import NamedTuple, Protocol

import numpy as np

from ...errors import OhaoError
from ...scene import Denoising

Shapes = dict[str, tuple[int, ...]]
"""Of the images, by role: "color", and maybe "albedo" and "normal"."""


class DenoisingError(OhaoError):
    pass


class Cancelled(Exception):
    pass


class Backend(Protocol):
    def prepare(self, shapes: Shapes, settings: Denoising) -> None:
        """For the images that `apply` gets from now on."""

    def apply(
        self, inputs: Mapping[str, np.ndarray], is_cancelled: Callable[[], bool]
    ) -> np.ndarray:
        """Returns the colour, with its first three channels denoised."""

    def close(self) -> None: ...


class Gpu(NamedTuple):
    """As Vulkan identifies it."""

    vendor: int
    uuid: bytes
    vulkan_backend: Callable[[bytes], Backend] | None = None
    """Takes the UUID. A driver that runs on the CPU has none, as the library is faster there."""

"""What a final render reports to its caller."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from typing import NamedTuple

from ..film.denoising.backend import Gpu
from ..film.render_state import Arrays
from ..util.progress import Progress


class WarningKind(Enum):
    SCENE = auto()
    """Something in the scene is unsupported, or does not fit on the GPU."""
    DEVICE_LOST = auto()
    CHECKPOINT = auto()
    DENOISER = auto()
    """The image is still noisy. The cause is the computer, so it recurs on every frame."""


class RenderWarning(NamedTuple):
    kind: WarningKind
    text: str


@dataclass(frozen=True, eq=False)
class Status:
    device: str = ""
    gpu: Gpu | None = None
    memory: str = ""
    has_spare_memory: bool = False
    """Whether a denoiser or a compositor fits on the GPU beside the render."""
    tiles_done: int = 0
    tile_count: int = 1
    progress: Progress | None = None
    warnings: tuple[RenderWarning, ...] = ()
    """A later status of the same render only appends to them."""
    passes: Arrays = field(default_factory=dict)
    """Of the film's region, bottom row first. Until `is_done`, at most a preview of Combined."""
    is_done: bool = False

    def with_warnings(self, kind: WarningKind, texts: Iterable[str]) -> Status:
        added = (RenderWarning(kind, text) for text in texts)
        return replace(self, warnings=tuple(dict.fromkeys([*self.warnings, *added])))

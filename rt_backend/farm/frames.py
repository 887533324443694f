"""One snapshot to one image file, whole or in ranges of its samples."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..errors import OhaoError
from ..image_files import write_pictures
from ..keeper import Keeper
from ..negative import Negative, merged
from ..pictures import finished
from ..scene import Sampling, Scene
from ..shot import Shot
from ..snapshot import load
from .checkpoints import checkpoint_path, read_checkpoint, remove_checkpoints, write_checkpoint

if TYPE_CHECKING:
    from ..schedule import Progress

Watch = Callable[[Shot, "Progress"], object]


@dataclass(frozen=True)
class Frame:
    snapshot: Path
    output: Path
    sampling: dict[str, Any] = field(default_factory=dict)
    """The settings that override the snapshot's."""
    denoise: bool | None = None
    checkpoint_seconds: float | None = None
    device: str = ""

    def scene(self) -> Scene:
        scene = load(self.snapshot)
        if self.denoise is not None:
            scene = replace(scene, denoising=replace(scene.denoising, enabled=self.denoise))
        return replace(scene, sampling=replace(scene.sampling, **self.sampling))

    def shot(self, scene: Scene, negative: Negative | None = None) -> Shot:
        return Shot(scene, Keeper(self.device, "auto", editable=False), negative)


def _resumed(frame: Frame, scene: Scene, checkpoint: Path) -> Shot:
    negative, problems = Negative.blank(scene.film.region[3]), []
    try:
        negative = read_checkpoint(checkpoint, scene) if checkpoint.exists() else negative
    except OhaoError as error:
        problems.append(str(error))
    shot = frame.shot(scene, negative)
    shot.warn(*problems)
    return shot


def _exposed(frame: Frame, scene: Scene, negative: Negative | None, watch: Watch) -> Shot:
    if (interval := frame.checkpoint_seconds) is None:
        shot = frame.shot(scene, negative)
        shot.expose(lambda progress: watch(shot, progress))
        return shot
    checkpoint = checkpoint_path(frame.output, frame.snapshot, scene)
    shot = _resumed(frame, scene, checkpoint)
    shot.read_back_seconds = min(shot.read_back_seconds, interval)
    saved, due = 0, time.monotonic() + interval

    def keep(progress: Progress) -> None:
        nonlocal saved, due
        if shot.read_backs > saved and time.monotonic() >= due:
            try:
                write_checkpoint(checkpoint, shot.negative)
            except OhaoError as error:  # there may be room again when the picture is done
                shot.warn(str(error))
            saved, due = shot.read_backs, time.monotonic() + interval
        watch(shot, progress)

    shot.expose(keep)
    return shot


def _deliver(frame: Frame, shot: Shot) -> list[str]:
    write_pictures(frame.output, finished(shot), shot.scene)
    remove_checkpoints(frame.output)
    return shot.warnings + shot.setbacks


def render_frame(frame: Frame, watch: Watch = lambda *_: None) -> list[str]:
    """Returns the warnings."""
    return _deliver(frame, _exposed(frame, frame.scene(), None, watch))


def sample_range(sampling: Sampling, index: int, count: int) -> Sampling:
    """Ranges start at round numbers, since such stretches of a sequence are the most even."""
    from ..film.adaptive import checkpoints  # which needs a Vulkan loader

    step = 1 << max((sampling.samples // count).bit_length() - 3, 0)
    first, end = (
        sampling.samples if k == count else -(-sampling.samples * k // count) // step * step
        for k in (index, index + 1)
    )
    return replace(
        sampling,
        first_sample=sampling.first_sample + first,
        samples=end - first,
        # The mean of the ranges is less noisy than each, but less even than one long range.
        adaptive_threshold=sampling.adaptive_threshold * count ** (1 / 4),
        adaptive_min_samples=math.ceil(next(checkpoints(sampling)) / count ** (1 / 2)),
    )


def render_range(frame: Frame, index: int, count: int) -> Negative | None:
    """None, if there are too few samples to go round."""
    scene = frame.scene()
    scene = replace(scene, sampling=sample_range(scene.sampling, index, count))
    if not scene.sampling.samples:
        return None
    return _exposed(frame, scene, Negative.blank(scene.film.region[3]), lambda *_: None).negative


def merge_ranges(frame: Frame, ranges: Sequence[Negative | None]) -> list[str]:
    """Develops and denoises the sum of them. Returns the warnings."""
    shot = frame.shot(frame.scene(), merged([each for each in ranges if each]))
    shot.expose()
    return _deliver(frame, shot)

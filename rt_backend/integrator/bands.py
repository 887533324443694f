"""One device's part of a film that several share: a band of rows, sampled in step with the rest."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from ..film.render_state import Arrays
from ..gpu.device import Device
from ..scene import Scene
from ..util.progress import Progress
from .renderer import Renderer
from .scheduler import RenderScheduler

_ROW_STEP = 8  # so that no band splits the blocks of pixels that share a sequence of samples
_GUESSED_SPEEDS = {"discrete GPU": 1e8, "CPU": 1e5}
_GUESSED_INTEGRATED_SPEED = 1e7


def divide_rows(work: np.ndarray, speeds: Sequence[float]) -> list[slice]:
    """Bands whose `work`, which is by row, is in proportion to the speeds. Some may be empty."""
    steps = np.append(np.arange(0, len(work), _ROW_STEP), len(work))
    work_below = np.append(0, np.cumsum(work))[steps]
    wanted = work_below[-1] * np.cumsum(speeds)[:-1] / sum(speeds)
    edges = steps[np.abs(work_below - wanted[:, None]).argmin(1)].tolist()
    return [slice(*each) for each in pairwise([0, *edges, len(work)])]


class _SteppedScheduler(RenderScheduler):
    """No batch goes beyond the sample at which the devices meet next."""

    def __init__(self, device: Device) -> None:
        super().__init__(device)
        self.meeting = 0

    def batches(self, pixels: int, samples: range, seconds: float) -> Iterator[range]:
        while samples:
            allowed = samples[: self.meeting - samples.start]
            batch = next(super().batches(pixels, allowed, seconds))
            yield batch
            samples = samples[len(batch) :]


class Band:
    """Takes over the scheduling of a renderer, for as long as that lasts."""

    def __init__(self, renderer: Renderer) -> None:
        self.renderer, self.rows = renderer, slice(0, 0)
        self.speed = _GUESSED_SPEEDS.get(renderer.device.adapter.kind, _GUESSED_INTEGRATED_SPEED)
        """In paths a second."""
        self.seconds = 0.0
        """That it has been busy since the last meeting."""
        self.progress = Progress(0, 0, 0)
        self._scheduler = _SteppedScheduler(renderer.device)
        renderer.path_tracer.wavefront.scheduler = self._scheduler
        self._steps: Iterator[Progress] | None = None

    def start(self, scene: Scene) -> None:
        """An empty image of its rows of the scene's region."""
        left, bottom, width, _ = scene.film.region
        border = left, bottom + self.rows.start, width, self.rows.stop - self.rows.start
        film, sampling = replace(scene.film, border=border), replace(scene.sampling, time_limit=0)
        self.renderer.update(replace(scene, film=film, sampling=sampling))
        self.progress, self._steps = Progress(0, sampling.samples, 0), None

    def restore(self, samples_done: int, film: Arrays, guiding: Arrays) -> None:
        """`film` is of the whole region."""
        own = {name: sums[self.rows] for name, sums in film.items()}
        self.renderer.restore(samples_done, own, guiding)
        self.progress = replace(self.progress, samples=samples_done)

    @property
    def pixels_left(self) -> int:
        return self.renderer.path_tracer.buffers.pixels_left

    def trace(self, until: int, pass_seconds: float, should_pause: Callable[[], bool]) -> None:
        """Goes on to that sample count, or to the end."""
        self._scheduler.meeting, start = until, time.perf_counter()
        self._steps = self._steps or self.renderer.run(pass_seconds)
        while not (self.has_reached(until) or should_pause()):
            self.progress = next(self._steps)
        self.seconds += time.perf_counter() - start

    def has_reached(self, samples: int) -> bool:
        return self.progress.samples >= samples

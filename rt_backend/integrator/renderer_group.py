"""Several devices that render one film, and stand in for a `Renderer` in a final render.

Each has the whole scene and a band of rows. They meet at the same sample count about once a pass.
There, rows move from the slower to the faster, if that saves more time than it takes.
"""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_EXCEPTION, Future, ThreadPoolExecutor, wait
from typing import Any, TypeVar

import numpy as np

from ..device_scene.plan import RenderPlan
from ..errors import OhaoError
from ..film.denoising.backend import Gpu
from ..film.render_state import Arrays
from ..gpu.device import Device
from ..scene import Scene
from ..util.progress import Progress
from .bands import Band, divide_rows
from .cell_tables import joined_cells
from .renderer import Renderer

_Result = TypeVar("_Result")
_POLL_SECONDS = 0.05
_ALMOST_DONE = 0.999
_MIN_GAIN = 0.05  # of the time that is left. Less may be noise in the measured speeds
_GUESSED_MOVE_SECONDS = 0.2


class DevicesFailed(Exception):
    def __init__(self, errors: dict[Renderer, OhaoError]) -> None:
        super().__init__(*errors.values())
        self.errors = errors


def _stacked(parts: Sequence[Arrays]) -> Arrays:
    return {name: np.concatenate([each[name] for each in parts]) for name in parts[0]}


class RendererGroup:
    """Its methods mean what `Renderer`'s do, but raise `DevicesFailed` for an `OhaoError`."""

    def __init__(self, bands: Sequence[Band], notes: Sequence[str] = ()) -> None:
        """`notes` join the warnings."""
        self.bands, self._notes, self._first = bands, notes, bands[0].renderer
        self.scene = self._first.scene
        self._threads = ThreadPoolExecutor(len(bands), "ohao-device")
        self._tracing: dict[Band, Future[None]] = {}
        self._pausing = threading.Event()
        self._samples_done, self._move_seconds = 0, _GUESSED_MOVE_SECONDS

    def close(self) -> None:
        """Leaves the renderers open, and idle."""
        self._pausing.set()
        self._threads.shutdown()

    @property
    def renderers(self) -> list[Renderer]:
        return [each.renderer for each in self.bands]

    @property
    def devices(self) -> list[Device]:
        return [each.device for each in self.renderers]

    @property
    def _busy(self) -> list[Band]:
        return [each for each in self.bands if each.rows.stop > each.rows.start]

    @property
    def plan(self) -> RenderPlan:
        return self._first.plan

    @property
    def gpu(self) -> Gpu:
        return self._first.gpu

    @property
    def has_spare_memory(self) -> bool:
        return self._first.has_spare_memory

    @property
    def warnings(self) -> list[str]:
        return [*self._notes, *(text for each in self._busy for text in each.renderer.warnings)]

    def max_pixels(self, scene: Scene) -> int:
        """Any device may come to hold nearly all of them."""
        return min(each.max_pixels(scene) for each in self.renderers)

    def has_memory_for(self, scene: Scene) -> bool:
        return all(each.has_memory_for(scene) for each in self.renderers)

    def _results(self, futures: dict[Band, Future[_Result]]) -> list[_Result]:
        raised = {band.renderer: future.exception() for band, future in futures.items()}
        if errors := {key: each for key, each in raised.items() if isinstance(each, OhaoError)}:
            raise DevicesFailed(errors)
        return [each.result() for each in futures.values()]

    def _pause(self) -> None:
        """Returns once each device has ended its submission."""
        tracing, self._tracing = self._tracing, {}
        self._pausing.set()
        self._results(tracing)
        self._pausing.clear()

    def _start_on(self, bands: Sequence[Band], call: Callable[[Band], Any]) -> dict[Band, Any]:
        return {each: self._threads.submit(call, each) for each in bands}

    def _on_each(self, call: Callable[[Band], _Result]) -> list[_Result]:
        self._pause()
        return self._results(self._start_on(self._busy, call))

    def load(self, scene: Scene) -> None:
        self._results(self._start_on(self.bands, lambda band: band.renderer.load(scene)))

    def update(self, scene: Scene) -> None:
        self._pause()
        self.scene, self._samples_done = scene, 0
        self._divide(self._rows_for(np.ones(scene.film.region[3])))

    def _rows_for(self, work: np.ndarray) -> list[slice]:
        return divide_rows(work, [each.speed for each in self.bands])

    def _divide(self, rows: Sequence[slice]) -> None:
        scene = self.scene
        assert scene
        for band, own in zip(self.bands, rows, strict=True):
            band.rows = own
        self._on_each(lambda band: band.start(scene))

    def state(self) -> tuple[Arrays, Arrays]:
        films, cells = zip(*self._on_each(lambda band: band.renderer.state()), strict=True)
        return _stacked(films), joined_cells(cells)

    def restore(self, samples_done: int, film: Arrays, guiding: Arrays) -> None:
        self._on_each(lambda band: band.restore(samples_done, film, guiding))
        self._samples_done = samples_done

    def image(self) -> np.ndarray:
        return np.concatenate(self._on_each(lambda band: band.renderer.image()))

    def passes(self, names: Iterable[str]) -> Arrays:
        listed = list(names)
        return _stacked(self._on_each(lambda band: band.renderer.passes(listed)))

    def run(self, pass_seconds: float = 1.0) -> Iterator[Progress]:
        assert self.scene
        sampling, start = self.scene.sampling, time.perf_counter()
        count, before_move = 1, 0.0

        def progress() -> Progress:
            seconds, slowest = (
                time.perf_counter() - start,
                min(e.progress.fraction for e in self._busy),
            )
            time_used = seconds / sampling.time_limit if sampling.time_limit else 0
            fraction = max(before_move + (1 - before_move) * slowest, time_used)
            return Progress(
                self._samples_done, sampling.samples, min(fraction, _ALMOST_DONE), seconds
            )

        while True:
            until = min(self._samples_done + count, sampling.samples)
            for _ in self._trace(until, pass_seconds):
                yield progress()
            sample_seconds = self._measure_speeds(until - self._samples_done)
            is_complete = all(each.has_reached(sampling.samples) for each in self._busy)
            self._samples_done = sampling.samples if is_complete else until
            now = progress()
            if is_complete or 0 < sampling.time_limit <= now.seconds:
                yield Progress(now.samples, sampling.samples, 1, now.seconds)
                return
            yield now
            if until > 1 and self._balance(now.seconds_left):  # the first sample warms caches
                before_move = 0 if sampling.time_limit else now.fraction
            seconds = min(pass_seconds, (sampling.time_limit or np.inf) - now.seconds)
            count = int(np.clip(seconds / sample_seconds, 1, until))

    def _trace(self, until: int, pass_seconds: float) -> Iterator[None]:
        """Takes every band to that sample count. The devices work on while it yields."""
        for band in self.bands:
            band.seconds = 0
        while behind := [each for each in self._busy if not each.has_reached(until)]:
            self._tracing = self._tracing or self._start_on(
                behind, lambda band: band.trace(until, pass_seconds, self._pausing.is_set)
            )
            done, going = wait(self._tracing.values(), _POLL_SECONDS, FIRST_EXCEPTION)
            if going and not any(each.exception() for each in done):
                yield
            else:
                self._pause()
        self._pause()

    def _measure_speeds(self, samples: int) -> float:
        """Returns the time that each of those samples took."""
        for band in self._busy:
            if band.seconds and band.pixels_left:
                band.speed = band.pixels_left * samples / band.seconds
        return max(*(each.seconds for each in self._busy), 1e-6) / max(samples, 1)

    def _balance(self, seconds_left: float) -> bool:
        """Returns whether rows have moved."""
        assert self.scene
        slowest = max(each.pixels_left / each.speed for each in self._busy)

        def pays(balanced: float) -> bool:
            gain = 1 - balanced / slowest if slowest else 0
            return gain > _MIN_GAIN and gain * seconds_left > 2 * self._move_seconds

        speeds = [each.speed for each in self.bands]
        if not pays(sum(each.pixels_left for each in self._busy) / sum(speeds)):
            return False
        work = np.zeros(self.scene.film.region[3])
        for each in self._busy:
            work[each.rows] = each.renderer.path_tracer.buffers.pixels_left_by_row()
        rows = self._rows_for(work)
        if not pays(max(work[a].sum() / speed for a, speed in zip(rows, speeds, strict=True))):
            return False
        self._move(rows)
        return True

    def _move(self, rows: Sequence[slice]) -> None:
        start, busy = time.perf_counter(), self._busy
        films, cells = zip(*self._on_each(lambda band: band.renderer.state()), strict=True)
        film, own = _stacked(films), dict(zip(busy, cells, strict=True))
        self._divide(rows)

        def restore(band: Band) -> None:
            own_first = sorted(cells, key=lambda each: each is not own.get(band))
            band.restore(self._samples_done, film, joined_cells(own_first))

        self._on_each(restore)
        self._move_seconds = time.perf_counter() - start


AnyRenderer = Renderer | RendererGroup

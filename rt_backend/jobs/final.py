"""One final render from start to end, in tiles if need be. It outlives a lost device."""

from __future__ import annotations

import time
from collections import deque
from collections.abc import Callable, Generator, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from ..errors import DeviceLeftOut, DeviceLost, RouteFailed
from ..film.passes import chosen_passes
from ..film.render_state import Arrays, RenderState, paste
from ..film.resolve import resolve
from ..scene import Scene
from ..scene.limits import check_limits
from ..scene.reuse import reuse_equal_parts
from ..util.profiling import phase
from .final_denoising import FinalDenoiser, finished
from .group_cache import FinalCache
from .status import Status, WarningKind
from .tiles import next_tile

if TYPE_CHECKING:
    from ..integrator.renderer_group import AnyRenderer

STATE_SECONDS = 5.0
_MAX_TIME_READING_BACK = 0.02
_BYTES_READ_IN_TIME = 200e6  # within that share of `STATE_SECONDS`
_PREVIEW_SECONDS = 1.0
_TILED = "The GPU is short of memory, so OHAO renders in tiles."
_RECOVERED = (
    "The GPU stopped responding, and the render went on with a new device. If that happens "
    "again, update its driver."
)


class FinalRender:
    """Runs once.

    The sums are read back about every `state_seconds`, which bounds the work that a lost device
    costs. They go into `resume` if that is given, in place. `on_state` is called after each such
    read-back. With `on_state`, and in `sample`, there is also one at the end of each tile.
    """

    def __init__(
        self,
        scene: Scene,
        renderers: FinalCache,
        *,
        resume: RenderState | None = None,
        on_state: Callable[[RenderState], object] | None = None,
        state_seconds: float = STATE_SECONDS,
        previews: bool = False,
        is_cancelled: Callable[[], bool] = lambda: False,
    ) -> None:
        check_limits(scene)
        self._scene, self._renderers, self._is_cancelled = scene, renderers, is_cancelled
        self._height = scene.film.region[3]
        self._state = resume or RenderState.blank(self._height)
        self._on_state, self._state_seconds = on_state, state_seconds
        self._reads_final_state = on_state is not None
        self._previews, self._preview_due = previews, 0.0
        self._status = Status()
        self._rows_done = 0
        self._denoiser: FinalDenoiser | None = None
        self._has_lost_device = self._is_denoised = False
        self._passes: Arrays = {}
        self._denoising_passes: Arrays = {}

    def run(self) -> Generator[Status, None, None]:
        """Yields after each short batch, and last with the passes, unless it is cancelled."""
        if self._scene.denoising.enabled:
            self._denoiser = FinalDenoiser(
                self._scene.denoising, self._renderers, self._is_cancelled
            )
        chosen = chosen_passes(self._scene.film.passes)
        blurred = [name for name, each in chosen.items() if each.is_blurred]
        self._reads_final_state |= bool(blurred)
        try:
            yield from self._render()
            if blurred and self._rows_done == self._height:
                with phase("read-back"):
                    whole, _ = resolve(self._state, self._scene)
                self._passes |= {name: whole[name] for name in blurred}
            if self._is_denoised:
                yield replace(self._status, passes=self._passes, is_done=True)
            elif not self._is_cancelled():
                passes = self._passes, self._denoising_passes
                prepared = self._denoiser.on_host if self._denoiser else None
                yield finished(self._status, self._scene, *passes, prepared, self._is_cancelled)
        finally:
            if self._denoiser:
                self._denoiser.close()

    def result(self) -> Status:
        """Runs to the end."""
        return deque(self.run(), maxlen=1).pop()

    def sample(self) -> Generator[Status, None, None]:
        """In place of `run`, for a caller that wants only the sums. They end up in `resume`."""
        self._reads_final_state = True
        yield from self._render()

    def _render(self) -> Iterator[Status]:
        try:
            yield from self._render_on_any_route()
        except DeviceLost:
            self._status = self._status.with_warnings(WarningKind.DEVICE_LOST, [_RECOVERED])
            self._has_lost_device = True
            yield from self._render_on_any_route()

    def _render_on_any_route(self) -> Iterator[Status]:
        try:
            yield from self._render_tiles()
        except (RouteFailed, DeviceLeftOut):
            yield from self._render_on_any_route()

    def _render_tiles(self) -> Iterator[Status]:
        start = time.perf_counter()
        with self._renderers.acquire(self._scene) as renderer:
            with phase("uploads"):
                self._scene = reuse_equal_parts(renderer.scene, self._scene)
            if renderer.scene:  # the last frame is still on screen
                self._preview_due = start + _PREVIEW_SECONDS
            renderer.load(self._scene)
            if self._denoiser:  # which may be what lost a device
                on_device = not self._has_lost_device and self._is_one_tile(renderer)
                self._denoiser.prepare_on_device(self._scene, on_device)
            while self._rows_done < self._height:
                rows = self._start_tile(renderer)
                if self._denoiser:
                    self._denoiser.prepare_on_host(self._scene, renderer)
                with phase("sampling"):
                    yield from self._sample_tile(renderer, rows, start)
                if self._is_cancelled():
                    return
                self._finish_tile(renderer, rows)

    def _start_tile(self, renderer: AnyRenderer) -> slice:
        scene, state = self._scene, self._state
        tile = next_tile(scene, self._rows_done, renderer.max_pixels(scene), state.samples_done)
        renderer.update(tile.scene)
        if samples_done := int(state.samples_done[tile.rows.start]):
            sums = {name: each[tile.rows] for name, each in state.film.items()}
            renderer.restore(samples_done, sums, state.guiding)
        warnings = list(renderer.warnings)
        if tile.remaining > 1 and not renderer.has_memory_for(scene):
            warnings.append(_TILED)
        self._status = replace(
            self._status.with_warnings(WarningKind.SCENE, warnings),
            device=" + ".join(f"{each.adapter.name} ({each.route})" for each in renderer.devices),
            gpu=renderer.gpu,
            memory=str(renderer.devices[0].budget),
            has_spare_memory=renderer.has_spare_memory,
            tile_count=self._status.tiles_done + tile.remaining,
        )
        return tile.rows

    def _is_one_tile(self, renderer: AnyRenderer) -> bool:
        scene, samples_done = self._scene, self._state.samples_done
        first = next_tile(scene, 0, renderer.max_pixels(scene), samples_done)
        return not self._rows_done and first.rows.stop == self._height

    def _sample_tile(self, renderer: AnyRenderer, rows: slice, start: float) -> Iterator[Status]:
        samples, samples_done = self._scene.sampling.samples, self._state.samples_done[rows.start]
        share_left = 1 - int(samples_done) / samples
        due = time.perf_counter() + self._seconds_to_first_state(renderer)
        for progress in renderer.run():
            if self._is_cancelled():
                return
            now = time.perf_counter()
            if progress.fraction == 1:
                # A tile resumed complete must not overwrite what a later tile has learned.
                if self._reads_final_state and share_left:
                    self._read_state(renderer, rows, samples)
            elif progress.samples > samples_done and now >= due:
                # The count has just risen, so no pixel has started on a further sample.
                due = self._read_state(renderer, rows, progress.samples)
            samples_done = progress.samples
            if self._previews and now > self._preview_due:
                self._read_preview(renderer, rows)
            rows_left = (rows.stop - rows.start) * share_left * (1 - progress.fraction)
            fraction = (rows.stop - rows_left) / self._height
            overall = replace(progress, fraction=fraction, seconds=now - start)
            self._status = replace(self._status, progress=overall)
            yield self._status

    def _seconds_to_first_state(self, renderer: AnyRenderer) -> float:
        """Unless someone waits for the state, a large one is read later, as it takes longer."""
        sizes = renderer.plan.pass_layout.bytes_for_a_pixel(self._scene.sampling)
        size = 0 if self._on_state else self._scene.film.pixel_count * sum(sizes)
        return self._state_seconds * max(size / _BYTES_READ_IN_TIME, 1)

    def _read_state(self, renderer: AnyRenderer, rows: slice, samples_done: int) -> float:
        """Returns the time at which the next read-back is due."""
        start = time.perf_counter()
        with phase("read-back"):
            self._state.record(rows, samples_done, *renderer.state())
        cost = time.perf_counter() - start
        if self._on_state:
            self._on_state(self._state)
        return time.perf_counter() + max(self._state_seconds, cost / _MAX_TIME_READING_BACK)

    @phase("read-back")
    def _read_preview(self, renderer: AnyRenderer, rows: slice) -> None:
        paste(self._passes, {"Combined": renderer.image()}, rows, self._height)
        image = self._passes["Combined"]
        if self._status.tile_count > 1:  # later tiles are pasted into the same array
            image = image.copy()
        self._status = replace(self._status, passes={"Combined": image})
        self._preview_due = time.perf_counter() + _PREVIEW_SECONDS

    @phase("read-back")
    def _finish_tile(self, renderer: AnyRenderer, rows: slice) -> None:
        shown, for_denoiser = list(chosen_passes(self._scene.film.passes)), list[str]()
        image = None
        if self._denoiser and rows == slice(0, self._height):
            image = self._denoiser.image_from_device()
        is_denoised = image is not None
        if image is None:
            image, for_denoiser = renderer.image(), list(renderer.plan.pass_layout.denoising_passes)
        passes = renderer.passes(dict.fromkeys([*shown, *for_denoiser]))
        paste(self._passes, {"Combined": image} | {n: passes[n] for n in shown}, rows, self._height)
        paste(self._denoising_passes, {n: passes[n] for n in for_denoiser}, rows, self._height)
        self._rows_done, self._is_denoised = rows.stop, is_denoised
        self._status = replace(self._status, tiles_done=self._status.tiles_done + 1)

"""A render that follows a changing scene, for one view of a viewport."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from ..film.denoising import Denoiser, denoising_pass_names, for_viewport
from ..film.denoising.backend import Cancelled
from ..scene import Film, Scene
from ..util.arithmetic import ceil_div
from .preview_pace import PreviewPace
from .viewport_thread import ViewportThread

if TYPE_CHECKING:
    from ..gpu.memory import BufferRange
    from ..integrator.denoising.view import ViewDenoiser
    from ..integrator.path_tracer import PathTracer
    from ..integrator.renderer import Renderer

MAX_PREVIEW_PIXELS = 1920 * 1200
_MAX_FRESH_PIXELS = 960 * 540  # of a preview that reuses no earlier frames
_MIN_PIXELS = 64 * 36
# How many seconds a batch may take, and a first guess at a preview's pixels.
_GPU_PACE, _CPU_PACE = (0.012, 480 * 270), (0.1, 128 * 72)
_BATCHES_FOR_A_PREVIEW = 1.5  # a preview hardly fills a GPU, so a smaller one is not much faster
_SUBMISSIONS_FOR_A_PREVIEW = 3  # an edit waits for one of these
_DENOISED_PREVIEW_SECONDS = 0.04  # or a denoiser on the CPU would leave hardly any pixels
_WORTH_OF_A_FRAME = 0.5  # in samples, once it has been reprojected
_REST_SECONDS = 0.15  # with no change for this long, refinement starts
_SLOWEST_REFRESH_SECONDS = 1.0
_SAMPLING_PER_IMAGE = 2  # the least ratio of sampling time to read-back and denoising time
_STEP = 4  # each stage of refinement has at most this many times the last one's resolution


@dataclass(frozen=True, eq=False)
class ViewportImage:
    scene: Scene
    """As it was given to `show`."""
    film: Film
    """The scene's, or a coarser one."""
    image: np.ndarray
    samples: int
    is_preview: bool = False
    """Whether it is one of those that follow a move, of which each should reach the screen."""


@dataclass(frozen=True, eq=False)
class ViewportStatus:
    frame: ViewportImage | None = None
    is_loading: bool = True
    """Whether it is uploading, building or compiling."""
    finished: Scene | None = None
    """The scene for which there is nothing left to do."""
    warnings: tuple[str, ...] = ()
    error: Exception | None = None


def coarser(film: Film, divider: float) -> Film:
    """The same view in fewer pixels. Its border covers at least what the old one did."""
    width, height = math.ceil(film.width / divider), math.ceil(film.height / divider)
    if film.border is None:
        return replace(film, width=width, height=height)
    x, y, across, up = film.border
    left, bottom = x * width // film.width, y * height // film.height
    right = ceil_div((x + across) * width, film.width)
    top = ceil_div((y + up) * height, film.height)
    border = left, bottom, right - left, top - bottom
    return replace(film, width=width, height=height, border=border)


def _is_denoised(scene: Scene, samples: int) -> bool:
    start = min(scene.denoising.start_sample, scene.sampling.samples)
    return scene.denoising.enabled and samples >= start


def _shown_image(renderer: Renderer) -> np.ndarray:
    """Combined, unless the film has another pass. That is shown opaque, and one channel as grey."""
    assert renderer.scene
    if not (names := renderer.scene.film.passes.names[:1]):
        return renderer.image()
    (values,) = renderer.passes(names).values()
    image = np.ones((*values.shape[:2], 4), np.float32)
    image[..., :3] = values[..., :3]
    return image


class ViewportRender:
    """One view. Its `thread` calls `take_turn`, `fail`, `forget_renderer` and `release`."""

    def __init__(self, thread: ViewportThread) -> None:
        self.thread, self.status, self.is_closed = thread, ViewportStatus(), False
        self._denoiser: Denoiser | None = None
        self._view_denoiser: ViewDenoiser | None = None
        self._path_tracer: PathTracer | None = None
        self.pace = PreviewPace(_GPU_PACE[1], (_MIN_PIXELS, MAX_PREVIEW_PIXELS))
        self._preview_pixels = 0.0
        self.scene: Scene | None = None
        self._rest_time = 0.0
        self._started: Scene | None = None
        self._steps: Iterator[bool] = iter(())
        """What is left of rendering the scene that was started."""
        thread.add(self)

    def show(self, scene: Scene | None) -> None:
        """Restarts sampling, unless `scene` is the same object as before. None pauses."""
        with self.thread.changed:
            if scene not in (None, self.scene):
                self._rest_time = time.perf_counter() + _REST_SECONDS
            self.scene = scene
            self.thread.changed.notify()

    def close(self) -> None:
        self.is_closed = True
        self.show(None)

    @property
    def has_work(self) -> bool:
        return self.scene not in (None, self.status.finished)

    @property
    def is_moving(self) -> bool:
        is_new = self.scene is not self._started
        return self.has_work and (is_new or time.perf_counter() < self._rest_time)

    def take_turn(self, renderer: Renderer, scene: Scene) -> None:
        """Renders until no path is under way, since the views share the state of paths."""
        was_interrupted = renderer.path_tracer is not self._path_tracer
        renderer.path_tracer = self._path_tracer = self._path_tracer or renderer.new_path_tracer()
        if scene is not self._started:
            self._started, self._steps = scene, self._render(renderer, scene)
        elif was_interrupted:
            renderer.resume()
        for is_amid_batch in self._steps:
            if not is_amid_batch:
                return
            if self._is_outdated(scene):
                break
        self._started, self._steps = None, iter(())

    def _is_outdated(self, scene: Scene) -> bool:
        return self.scene not in (None, scene) or self.is_closed or self.thread.is_ending

    def fail(self, scene: Scene, error: Exception) -> None:
        self.status = ViewportStatus(is_loading=False, finished=scene, error=error)

    def forget_renderer(self) -> None:
        """Before it is closed. An unfinished image starts again."""
        view, self._view_denoiser = self._view_denoiser, None
        self._path_tracer, self._started, self._steps = None, None, iter(())
        if view:
            view.readback.abandon()

    def release(self) -> None:
        """Frees what the other views have no use for."""
        if self._view_denoiser:
            self._view_denoiser.release()
        if self._path_tracer:
            self._path_tracer.release()
        if self._denoiser:
            self._denoiser.close()
        self.forget_renderer()

    def _update_status(self, **changes: Any) -> None:
        """Frames may come from the thread of a read-back."""
        with self.thread.changed:
            self.status = replace(self.status, **changes)

    def _render(self, renderer: Renderer, scene: Scene) -> Iterator[bool]:
        """Yields wherever it may be abandoned, and says whether that is amid a batch."""
        self._update_status(is_loading=True, finished=None, error=None)
        self._denoiser = self._denoiser or Denoiser(renderer.gpu)
        if not scene.denoising.enabled:
            self._denoiser.close()
        yield from self._stages(renderer, scene, self._view_denoiser_for(renderer, scene))
        self._update_status(finished=scene)

    def _view_denoiser_for(self, renderer: Renderer, scene: Scene) -> ViewDenoiser | None:
        """None unless the scene is denoised, and on the device that renders it."""
        # Imported late, as the renderer is.
        from ..integrator.denoising.film import can_denoise_film
        from ..integrator.denoising.view import ViewDenoiser

        if scene.denoising.enabled:
            renderer.load(for_viewport(scene), is_preview=True)
            if can_denoise_film(renderer):
                self._view_denoiser = self._view_denoiser or ViewDenoiser(renderer)
                return self._view_denoiser
        if self._view_denoiser:
            self._view_denoiser.release()
        return None

    def _stages(
        self, renderer: Renderer, scene: Scene, view: ViewDenoiser | None
    ) -> Iterator[bool]:
        """From coarse to fine."""
        is_gpu = renderer.device.adapter.kind != "CPU"
        budget, first_guess = _GPU_PACE if is_gpu else _CPU_PACE
        if view and _is_denoised(scene, 1) and view.can_preview(scene):
            worth = yield from self._preview_with_history(view, scene)
            self._load(renderer, scene, 1, scene.sampling.samples)
            yield from self._refine(renderer, scene, view, budget, worth)
            return
        if self._view_denoiser:
            self._view_denoiser.readback.wait()  # or its frame might replace a later one
        self._preview_pixels = self._preview_pixels or first_guess
        divider = math.ceil(math.sqrt(scene.film.pixel_count / self._preview_pixels))
        yield from self._preview(renderer, scene, view, divider, _BATCHES_FOR_A_PREVIEW * budget)
        while True:
            divider = ceil_div(divider, _STEP)
            film = self._load(
                renderer, scene, divider, 1 if divider > 1 else scene.sampling.samples
            )
            last = self.status.frame
            assert last
            yield from self._refine(
                renderer, scene, view, budget, last.samples * (last.film == film)
            )
            if divider == 1:
                return

    def _preview_with_history(self, view: ViewDenoiser, scene: Scene) -> Generator[bool, None, int]:
        """Until the view is at rest, and no light from before an edit is left.

        Returns about how many samples of the whole film the last frame is worth.
        """
        rest = time.perf_counter() + _REST_SECONDS
        frames, full_pixels = view.history.frames, scene.film.pixel_count
        while True:
            start = time.perf_counter()
            film = coarser(scene.film, self.pace.divider(full_pixels))
            image = view.preview(scene, film, start, self.pace.rate)
            self._update_status(is_loading=False, warnings=self._warnings(view.renderer))
            self._read_back(
                view, image, partial(ViewportImage, scene, film, samples=1, is_preview=True)
            )
            period = self._period(time.perf_counter() - start)
            self.pace.observe(film.pixel_count, period, frames.are_outdated)
            yield False
            if time.perf_counter() > rest and not frames.are_outdated:
                return int(_WORTH_OF_A_FRAME * len(frames) * film.pixel_count / full_pixels)

    def _preview(
        self,
        renderer: Renderer,
        scene: Scene,
        view: ViewDenoiser | None,
        divider: int,
        budget: float,
    ) -> Iterator[bool]:
        """The first sample is always shown, or a view that keeps moving would show nothing."""
        film = self._load(renderer, scene, divider, scene.sampling.samples, is_preview=True)
        if _is_denoised(scene, 1):
            budget = max(budget, _DENOISED_PREVIEW_SECONDS)
        start, shown = time.perf_counter(), 0
        for progress in renderer.run(0, submission_seconds=budget / _SUBMISSIONS_FOR_A_PREVIEW):
            if progress.samples == shown:
                if shown:
                    yield True
                continue
            self._publish(renderer, scene, view, shown := progress.samples, is_preview=True)
            seconds = time.perf_counter() - start
            if shown == 1:
                spare = budget / self._period(seconds)
                affordable = math.sqrt(self._preview_pixels * film.pixel_count * spare)
                self._preview_pixels = min(max(affordable, _MIN_PIXELS), _MAX_FRESH_PIXELS)
            yield False
            if seconds > _REST_SECONDS:
                return

    def _period(self, seconds: float) -> float:
        """From one preview to the next, if each view that moves takes so long for its own."""
        return seconds * max(self.thread.moving_views, 1)

    def _refine(
        self, renderer: Renderer, scene: Scene, view: ViewDenoiser | None, budget: float, shown: int
    ) -> Iterator[bool]:
        """Shows only what has more samples than are `shown`, and ever more seldom, since each
        image differs less from the last.
        """
        due, done = 0.0, 0
        for progress in renderer.run(pass_seconds=2 * budget, submission_seconds=budget):
            yield progress.samples == done
            done = progress.samples
            if progress.fraction == 1 or (progress.samples > shown and progress.seconds > due):
                start = time.perf_counter()
                while not self._publish(renderer, scene, view, shown := progress.samples):
                    yield False  # after a pause, denoising is tried again
                cost = time.perf_counter() - start
                rest = min(progress.seconds / 2, _SLOWEST_REFRESH_SECONDS)
                due = progress.seconds + cost + max(rest, _SAMPLING_PER_IMAGE * cost)

    def _load(
        self, renderer: Renderer, scene: Scene, divider: int, samples: int, is_preview: bool = False
    ) -> Film:
        film, sampling = coarser(scene.film, divider), replace(scene.sampling, samples=samples)
        scene = for_viewport(replace(scene, film=film, sampling=sampling))
        renderer.update(scene, is_preview=is_preview)
        self._update_status(is_loading=False, warnings=self._warnings(renderer))
        return film

    def _warnings(self, renderer: Renderer) -> tuple[str, ...]:
        assert renderer.scene and self._denoiser
        failure = self._denoiser.warning if renderer.scene.denoising.enabled else ""
        return tuple(filter(None, [*renderer.warnings, failure]))

    def _publish(
        self,
        renderer: Renderer,
        scene: Scene,
        view: ViewDenoiser | None,
        samples: int,
        *,
        is_preview: bool = False,
    ) -> bool:
        """Denoises, reads back and shows the image. Returns False if denoising was cancelled."""

        def is_cancelled() -> bool:
            return not is_preview and (self.scene is None or self._is_outdated(scene))

        assert renderer.scene and self._denoiser
        film, is_denoised = renderer.scene.film, _is_denoised(scene, samples)
        frame = partial(ViewportImage, scene, film, samples=samples, is_preview=is_preview)
        if view and is_denoised:
            try:
                self._read_back(view, view.denoise(is_cancelled), frame)
            except Cancelled:
                return False
            view.readback.wait()
            return True
        image, settings, warnings = _shown_image(renderer), scene.denoising, self.status.warnings
        if is_denoised:
            noisy, passes = image, renderer.passes(denoising_pass_names(settings))
            image = self._denoiser.denoise(noisy, passes, settings, is_cancelled)
            if image is noisy and not self._denoiser.warning:
                return False
            warnings = self._warnings(renderer)
        self._update_status(frame=frame(image), warnings=warnings)
        return True

    def _read_back(
        self, view: ViewDenoiser, image: BufferRange, frame: Callable[[np.ndarray], ViewportImage]
    ) -> None:
        """Shows the image a little later, from another thread."""
        assert view.renderer.scene
        _, _, width, height = view.renderer.scene.film.region
        view.readback.start(
            image, (height, width, 4), lambda rgba: self._update_status(frame=frame(rgba))
        )

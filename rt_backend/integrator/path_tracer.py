"""The sample loop: it renders a scene that is already on the GPU."""

from __future__ import annotations

import time
from collections import deque
from collections.abc import Iterator

import numpy as np

from ..device_scene import memory_plan
from ..device_scene.context import Context
from ..device_scene.plan import RenderPlan
from ..film.pass_layout import PassLayout
from ..film.render_state import Arrays
from ..kernel.structs import SETTINGS, new_frame
from ..scene import Sampling, Scene
from ..util.progress import Progress
from .adaptive import AdaptiveSampler
from .guiding import Guiding, max_memory
from .render_buffers import RenderBuffers
from .wavefront import Batch, Wavefront

_MAX_BOUNCES = 1022  # counters have ten bits
_ALMOST_DONE = 0.999


def _settings(sampling: Sampling) -> np.ndarray:
    settings = np.zeros((), SETTINGS.dtype)
    for name in SETTINGS.dtype.names or ():
        value = getattr(sampling, name)
        value = min(value, _MAX_BOUNCES) if name.endswith("bounces") else value
        settings[name] = value % 2**32 if name == "seed" else value
    return settings


class PathTracer:
    """Has one image. Several may take turns with one wavefront."""

    def __init__(self, context: Context, wavefront: Wavefront) -> None:
        self._context, self.wavefront = context, wavefront
        self.buffers = RenderBuffers(context)
        self._guiding, self._adaptive = Guiding(context), AdaptiveSampler(context)
        self.scene: Scene | None = None
        self._scene_frame = new_frame()
        self._settings = _settings(Sampling())
        self._layout = PassLayout()
        self._samples_done = 0

    @property
    def _sampling(self) -> Sampling:
        assert self.scene, "call reset first"
        return self.scene.sampling

    def reset(self, scene: Scene, plan: RenderPlan, scene_frame: np.ndarray) -> None:
        """Starts an empty image of the scene that `scene_frame` describes."""
        self.scene, sampling = scene, scene.sampling
        self._reserve_paths(plan)
        self.buffers.restart(scene.film, plan.pass_layout, sampling.adaptive_threshold > 0)
        self._guiding.restart(scene, scene_frame["lights"])
        self._scene_frame, self._layout = scene_frame, plan.pass_layout
        self._settings, self._samples_done = _settings(sampling), 0

    def resume(self, plan: RenderPlan, scene_frame: np.ndarray) -> None:
        """Keeps the image, for the same scene loaded anew."""
        self._reserve_paths(plan)
        self._guiding.resume(scene_frame["lights"])
        self._scene_frame = scene_frame

    def _reserve_paths(self, plan: RenderPlan) -> None:
        assert self.scene
        sampling, pixels = self._sampling, self.scene.film.pixel_count
        others = pixels * sum(plan.pass_layout.bytes_for_a_pixel(sampling)) + max_memory(pixels)
        memory = memory_plan.memory_for_paths(self._context.device.budget, others)
        self.wavefront.reserve(pixels * sampling.samples, plan.features, memory)

    def release(self) -> None:
        """Frees its own memory, and is of no use afterwards."""
        self.scene = None
        self.buffers.release()
        self._guiding.release()
        self._adaptive.release()

    def frame(self, batch: Batch) -> np.ndarray:
        """The uniform that the kernels see while they trace a batch."""
        frame = self._scene_frame.copy()
        frame["wavefront"], frame["film"] = self.wavefront.uniforms, self.buffers.uniforms
        for part, uniforms in self._guiding.uniforms.items():
            frame[part] = uniforms
        frame["settings"], frame["batch"] = self._settings, batch
        return frame

    def run(self, pass_seconds: float, submission_seconds: float) -> Iterator[Progress]:
        sampling, start = self._sampling, time.perf_counter()
        done, traced = self._samples_done, 0
        ranges = self._adaptive.sample_ranges(self.buffers, sampling, done, self._layout)
        for samples, paths_left in ranges:
            paths = traced + paths_left
            for batch in self._batches(samples, pass_seconds):
                for share in self._trace(batch, submission_seconds):
                    seconds = time.perf_counter() - start
                    time_used = seconds / sampling.time_limit if sampling.time_limit else 0
                    if share == 1:
                        done += batch.sample_count
                        if done == sampling.samples or time_used >= 1:
                            yield Progress(done, sampling.samples, 1, seconds)
                            return
                    fraction = max((traced + share * batch.paths) / paths, time_used)
                    yield Progress(done, sampling.samples, min(fraction, _ALMOST_DONE), seconds)
                traced += batch.paths
        yield Progress(sampling.samples, sampling.samples, 1, time.perf_counter() - start)

    def sample_pixels(self, batch: Batch, pixels: int, surfaces: int = 0) -> None:
        """In place of `run`: one batch, with the addresses for those members of the `Film`."""
        next(self._guiding.training_intervals(range(1)))
        frame = self.frame(batch)
        frame["film"]["pixels"], frame["film"]["surfaces"] = pixels, surfaces
        deque(self.wavefront.trace(batch, frame), 0)

    def _batches(self, samples: range, seconds: float) -> Iterator[Batch]:
        pixels, seconds = self.buffers.pixels_left, seconds / len(self._layout.batch_kinds)
        for interval in self._guiding.training_intervals(samples):
            for each in self.wavefront.scheduler.batches(pixels, interval, seconds):
                yield Batch(pixels, self._sampling.first_sample + each.start, len(each))

    def _trace(self, batch: Batch, seconds: float) -> Iterator[float]:
        """Yields the share of the batch that is done."""
        kinds = self._layout.batch_kinds
        for index, kind in enumerate(kinds):
            start = time.perf_counter()
            for share in self.wavefront.trace(
                batch, self.frame(batch._replace(kind=kind)), seconds
            ):
                self.buffers.add_time(time.perf_counter() - start)
                yield (index + share) / len(kinds)
                start = time.perf_counter()

    def state(self) -> tuple[Arrays, Arrays]:
        return self.buffers.state(), self._guiding.state()

    def restore(self, samples_done: int, film: Arrays, guiding: Arrays) -> None:
        self.buffers.restore(film, samples_done)
        if samples_done < self._sampling.samples:
            self._guiding.restore(guiding)
        self._samples_done = samples_done

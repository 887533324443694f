"""One snapshot to its image files, whole or in ranges of its samples."""

from __future__ import annotations

import math
import platform
import time
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, closing, nullcontext
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from ..errors import OhaoError
from ..film.adaptive import convergence_checks
from ..film.border import framed
from ..film.render_state import RenderState, merged
from ..film.resolve import resolve
from ..io.checkpoint import checkpoint_path, remove_checkpoints
from ..io.image_metadata import stamp
from ..io.image_output import FINGERPRINT, image_format, write_layers
from ..io.shared_files import ArrayCache
from ..io.snapshot import Snapshot, read_snapshot
from ..jobs.final import STATE_SECONDS, FinalRender
from ..jobs.final_denoising import finished
from ..jobs.group_cache import FinalCache, final_cache
from ..jobs.renderer_cache import Keep
from ..jobs.status import Status, WarningKind
from ..scene import Sampling, Scene
from ..util.arithmetic import ceil_div
from ..util.files import check_replaceable
from ..util.profiling import phase, profiled
from .checkpoints import Checkpointer
from .outputs import NOT_DENOISED, fingerprint, output_files

Watch = Callable[[Scene, Status], object]
"""Called after each batch."""
Finish = Callable[[], list[str]]
"""Writes a frame's last file, without the GPU, and returns the frame's warnings."""


@dataclass(frozen=True)
class FrameTask:
    snapshot: Path
    output: Path
    sampling: dict[str, Any] = field(default_factory=dict)
    """The settings that override the snapshot's."""
    denoise: bool | None = None
    checkpoint_seconds: float | None = None
    devices: tuple[str, ...] = ()
    """That share the render. By default, the best one."""

    def read(self, *, only_settings: bool = False, known: ArrayCache | None = None) -> Snapshot:
        snapshot = read_snapshot(self.snapshot, only_settings=only_settings, known=known)
        return replace(snapshot, scenes=tuple(map(self._overridden, snapshot.scenes)))

    def _overridden(self, scene: Scene) -> Scene:
        if self.denoise is not None:
            scene = replace(scene, denoising=replace(scene.denoising, enabled=self.denoise))
        return replace(scene, sampling=replace(scene.sampling, **self.sampling))


class FrameCache:
    """What one frame leaves to the next: the renderer, and the arrays of shared files."""

    def __init__(self) -> None:
        self.arrays = ArrayCache()
        self._renderer_cache: FinalCache | None = None
        self._devices: tuple[str, ...] = ()

    def renderer_cache(self, devices: tuple[str, ...]) -> FinalCache:
        if self._renderer_cache is None or self._devices != devices:
            self.close()
            self._renderer_cache = final_cache(devices, "auto", Keep.IF_MEMORY_ALLOWS)
            self._devices = devices
        return self._renderer_cache

    def close(self) -> None:
        if self._renderer_cache:
            self._renderer_cache.close()


def _given_or_new(cache: FrameCache | None) -> AbstractContextManager[FrameCache]:
    return nullcontext(cache) if cache else closing(FrameCache())


@dataclass(frozen=True)
class _Samples:
    """One sample range of one scene."""

    state: RenderState
    status: Status
    seconds: float


@dataclass(frozen=True)
class Range:
    """One range of the samples of each of a snapshot's scenes."""

    checksum: str
    host: str
    scenes: list[_Samples | None]
    """None where the range is empty, because the scene has fewer samples than there are ranges."""


def _render(
    frame: FrameTask,
    snapshot: Snapshot,
    index: int,
    cache: FrameCache,
    watch: Watch,
    *,
    only_sums: bool = False,
) -> tuple[Status, RenderState]:
    """Returns the last status, and the state, which is complete only with `only_sums`."""
    scene, checkpointer = snapshot.scenes[index], None
    state, state_seconds = RenderState.blank(scene.film.region[3]), STATE_SECONDS
    if (interval := frame.checkpoint_seconds) is not None:
        path = checkpoint_path(frame.output, fingerprint(snapshot, [index]))
        # With several layers or views, a finished one must survive a stop during the next.
        checkpointer = Checkpointer(path, scene, interval, saves_result=len(snapshot.scenes) > 1)
        state, state_seconds = checkpointer.load(), min(state_seconds, interval)
    render = FinalRender(
        scene,
        cache.renderer_cache(frame.devices),
        resume=state,
        on_state=checkpointer.save_if_due if checkpointer else None,
        state_seconds=state_seconds,
    )
    with closing(render.sample() if only_sums else render.run()) as statuses:
        for status in statuses:
            if checkpointer:
                status = status.with_warnings(WarningKind.CHECKPOINT, checkpointer.warnings)
            if not status.is_done:
                watch(scene, status)
    return status, state


def _checked_files(frame: FrameTask, snapshot: Snapshot) -> dict[Path, list[int]]:
    files = output_files(frame.output, snapshot.scenes)
    for path in files:
        check_replaceable(path, image_format(path).file_type)
    return files


def _render_outputs(
    frame: FrameTask,
    snapshot: Snapshot,
    render_scene: Callable[[int], Status],
    earlier: Sequence[Range] = (),
) -> Finish:
    """`render_scene` takes a scene's index. The time of `earlier` counts as render time."""
    warnings: list[str] = []
    unwritten: list[Callable[[], None]] = []
    for path, indices in _checked_files(frame, snapshot).items():
        if unwritten:
            unwritten.pop()()
        layers, seconds, times, ending = [], 0.0, dict[str, str](), ""
        for index in indices:
            scene = snapshot.scenes[index]
            with profiled(f"{frame.snapshot.name}, {scene.film.layer}") as profile:
                status = render_scene(index)
                layers.append((scene, framed(status.passes, scene.film)))
            elsewhere = sum(part.seconds for each in earlier if (part := each.scenes[index]))
            profile.start -= elsewhere
            profile.phases["sampling"] += elsewhere
            seconds, times = seconds + profile.total, times | profile.metadata(scene.film.layer)
            warnings += (each.text for each in status.warnings)
            if any(each.kind == WarningKind.DENOISER for each in status.warnings):
                ending = NOT_DENOISED
        memory = status.memory.removeprefix("Mem: ")
        metadata = stamp([scene for scene, _ in layers], seconds, memory) | times
        metadata[FINGERPRINT] = fingerprint(snapshot, indices) + ending
        unwritten.append(partial(write_layers, path, layers, metadata))

    def finish() -> list[str]:
        unwritten.pop()()
        remove_checkpoints(frame.output)
        return list(dict.fromkeys(warnings))

    return finish


def render_snapshot(
    frame: FrameTask, snapshot: Snapshot, watch: Watch, cache: FrameCache
) -> Finish:
    return _render_outputs(frame, snapshot, lambda k: _render(frame, snapshot, k, cache, watch)[0])


def render_frame(
    frame: FrameTask, watch: Watch = lambda *_: None, cache: FrameCache | None = None
) -> list[str]:
    """Returns the warnings."""
    with _given_or_new(cache) as kept:
        return render_snapshot(frame, frame.read(known=kept.arrays), watch, kept)()


def sample_range(sampling: Sampling, index: int, count: int) -> Sampling:
    """Ranges start at multiples of a power of two, where the sequence is best stratified."""
    step = 1 << max((sampling.samples // count).bit_length() - 3, 0)
    first, end = (
        sampling.samples if k == count else ceil_div(sampling.samples * k, count) // step * step
        for k in (index, index + 1)
    )
    min_samples = next(convergence_checks(sampling, is_denoised=False))
    return replace(
        sampling,
        first_sample=sampling.first_sample + first,
        samples=end - first,
        # The mean of the ranges is less noisy than each, but less stratified than one long range.
        adaptive_threshold=sampling.adaptive_threshold * count ** (1 / 4),
        adaptive_min_samples=math.ceil(min_samples / count ** (1 / 2)),
    )


def render_range(
    frame: FrameTask, index: int, count: int, cache: FrameCache | None = None
) -> Range:
    whole = frame.read(known=cache.arrays if cache else None)
    _checked_files(frame, whole)
    scenes = [replace(s, sampling=sample_range(s.sampling, index, count)) for s in whole.scenes]
    snapshot = replace(whole, scenes=tuple(scenes))

    def sample(position: int) -> _Samples:
        start = time.monotonic()
        status, state = _render(frame, snapshot, position, kept, lambda *_: None, only_sums=True)
        return _Samples(state, status, time.monotonic() - start)

    with _given_or_new(cache) as kept:
        parts = [sample(k) if scene.sampling.samples else None for k, scene in enumerate(scenes)]
    return Range(whole.checksum, platform.node(), parts)


def merge_ranges(
    frame: FrameTask, ranges: Sequence[Range], cache: FrameCache | None = None
) -> list[str]:
    """Resolves and denoises the ranges' sum, without a renderer. Returns the warnings."""
    snapshot = frame.read(known=cache.arrays if cache else None)
    if any(each.checksum != snapshot.checksum for each in ranges):
        raise OhaoError(f"{frame.snapshot} changed during its render. Run the command again.")

    def render_scene(index: int) -> Status:
        scene = snapshot.scenes[index]
        parts = [(each.host, part) for each in ranges if (part := each.scenes[index])]
        # The denoiser may use the GPU of a range only if that is in this computer.
        gpu = next((part.status.gpu for host, part in parts if host == platform.node()), None)
        warnings = dict.fromkeys(each for _, part in parts for each in part.status.warnings)
        status = replace(parts[0][1].status, gpu=gpu, warnings=tuple(warnings))
        with phase("read-back"):
            noisy, denoising_passes = resolve(merged([part.state for _, part in parts]), scene)
        return finished(status, scene, noisy, denoising_passes)

    return _render_outputs(frame, snapshot, render_scene, ranges)()

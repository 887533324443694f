"""Takes a batch of paths through the stages, and into the film.

A path that ends leaves its slot to the next, so the slots stay full until the batch ends.
"""

from __future__ import annotations

import time
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..device_scene.context import Context
from ..gpu.commands import Commands
from ..gpu.pipelines import ComputeKernel
from ..kernel.features import KernelFeatures
from ..kernel.structs import (
    BIN,
    GROUP_SIZE,
    NONE,
    PATH_RESULTS,
    QUEUE,
    RESULT_RING,
    WAVEFRONT,
    BatchKind,
    QueueId,
)
from ..util.arithmetic import ceil_div
from .path_state import PathState
from .scheduler import RenderScheduler
from .stages import EVAL_MATERIAL, INIT_FROM_CAMERA, ITERATION, SWAP_QUEUES, Stage, StageKernels

_MAX_ITERATIONS_AT_ONCE = 16
MAX_ITERATIONS_FOR_A_PIXEL = 1 << 14  # 16 for each bounce that a path may have


class Batch(NamedTuple):
    """Some samples of each pixel that the film has left."""

    pixel_count: int
    first_sample: int
    sample_count: int
    kind: BatchKind = BatchKind.IMAGE

    @property
    def paths(self) -> int:
        return self.pixel_count * self.sample_count


class Wavefront:
    """An iteration is recorded once. Its launches are indirect, so the host never waits in it."""

    def __init__(self, context: Context) -> None:
        self._context, self._stream = context, context.stream
        self.state = PathState(context)
        self.scheduler = RenderScheduler(context.device)
        self.queues = context.memory.allocate(len(QueueId) * QUEUE.size)
        self.uniforms = np.zeros((), WAVEFRONT.dtype)
        self.kernels = StageKernels({}, ())
        self.rays_traced = 0
        self._result_ring = context.memory.allocate(RESULT_RING.size)
        self._bins = context.array()
        self._iterations = [Commands(context.device)]
        self._expected_iterations = 4

    def reserve(self, paths: int, features: KernelFeatures, memory: int) -> None:
        self.state.reserve(paths, features, memory)
        for name in "slot_states", "sort_keys":
            self._stream.clear(self.state.arrays[name])
        for name, array in self.state.arrays.items():
            self.uniforms[name] = array.address
        self.uniforms["queues"] = self.queues.address
        self.uniforms["result_ring"] = self._result_ring.address
        self.uniforms["capacity"] = self.state.capacity
        self.uniforms["result_capacity"] = self.state.result_capacity
        self.uniforms["result_size"] = PATH_RESULTS.per_path(features)
        self.uniforms["register_count"] = max(features.register_floats, 1)

    def use(self, kernels: StageKernels) -> None:
        """Records an iteration, which waits for the compiles."""
        if kernels == self.kernels:
            return
        self.kernels = kernels
        self.uniforms["bin_count"] = bins = len(kernels.by_graph) + 1
        self.uniforms["bins"] = self._bins.write(BIN.zeros(bins))
        for commands in self._iterations:
            self._record_iteration(commands)

    def launch(self, commands: Commands, stage: Stage) -> None:
        if stage == EVAL_MATERIAL:
            for index, kernel in enumerate(self.kernels.by_graph):
                kernel.launch_indirect(commands, self._bins.buffer_range, index * BIN.size, index)
        elif stage.queue is not None:
            offset = stage.queue * QUEUE.size
            self.kernels.by_stage[stage].launch_indirect(commands, self.queues, offset)
        else:
            kernel = self.kernels.by_stage[stage]
            assert isinstance(kernel, ComputeKernel)
            kernel.launch(commands, 1)
        if not stage.overlaps_next:
            commands.next_stage()
        commands.lap(stage.name)

    def trace(self, batch: Batch, frame: np.ndarray, seconds: float = 0) -> Iterator[float]:
        """Yields the share of the pixels that are done, after each submission.

        `frame` must hold this batch. A caller that must answer soon gives the `seconds` that a
        submission may take, and the GPU is then idle at each yield.
        """
        may_run_on, seconds = not seconds, seconds or self.scheduler.submission_seconds
        scheduler, done, rays, pixels = self.scheduler, 0, np.zeros(2, np.uint32), 0
        paths, rays_before, last_progress, last_look = batch.paths, self.rays_traced, 0, 0.0
        while pixels < batch.pixel_count:
            frame["wavefront"]["slot_limit"] = slots = scheduler.slots(seconds)
            self._context.bind_frame(frame)
            if not done:
                self._start(batch)
            # An iteration on empty queues costs less than a look at them.
            likely = max(self._expected_iterations - done, done // 2, 2)
            at_once = min(paths, slots, self.state.capacity)
            count = min(likely, scheduler.iterations(at_once, seconds), _MAX_ITERATIONS_AT_ONCE)
            has_more = done + count < self._expected_iterations or paths > count * at_once
            start = last_look if done and self._stream.is_running_on else time.perf_counter()
            queues = self._iterate(count, runs_on=may_run_on and has_more)
            traced = (queues["total"] - queues["count"])[: QueueId.BOTH]
            new_rays = int((traced - rays).sum())  # the counters may wrap
            last_look = time.perf_counter()
            scheduler.observe_submission(new_rays, last_look - start)
            self.rays_traced += new_rays
            done, rays = done + count, traced
            finished = int(queues["total"][QueueId.PIXELS] + queues["count"][QueueId.PIXELS])
            if finished > pixels:
                pixels, last_progress = finished, done
            elif done - last_progress > MAX_ITERATIONS_FOR_A_PIXEL:
                self._end_paths()
                last_progress = done
            paths = (batch.pixel_count - pixels) * batch.sample_count
            if queues["taken"][QueueId.SLOTS] == batch.paths:
                paths = int(queues["count"][QueueId.BOTH])
            if pixels == batch.pixel_count:
                self._expected_iterations = int(queues["total"][QueueId.BOTH])
                scheduler.observe_batch(batch.paths, self.rays_traced - rays_before)
            yield pixels / batch.pixel_count

    def _iterate(self, count: int, runs_on: bool) -> np.ndarray:
        """Returns the queues. If the GPU `runs_on`, the last one runs while the host reads them."""
        iterations, before = self._recorded_iterations(count), max(count - runs_on, 1)
        return self._stream.download_after(
            iterations[:before], self.queues, QUEUE.dtype, len(QueueId), then=iterations[before:]
        )

    def _end_paths(self) -> None:
        """With the light that they have, so that no path can keep a render from ending."""
        queues = self._stream.download(self.queues, QUEUE.dtype, len(QueueId))
        queues["count"][[QueueId.PATHS, QueueId.SHADOWS, QueueId.BOTH]] = 0
        self._stream.upload(self.queues, queues)
        self._context.work["endless_paths"] += 1

    def _start(self, batch: Batch) -> None:
        queues, slots = QUEUE.zeros(len(QueueId)), min(batch.paths, self.state.capacity)
        queues["count"][QueueId.SLOTS] = slots
        queues["launch"]["groups"][QueueId.SLOTS] = ceil_div(slots, GROUP_SIZE), 1, 1
        self._stream.upload(self.queues, queues)
        ring = NONE, min(batch.paths, self.state.result_capacity)
        self._stream.upload(self._result_ring, np.array(ring, RESULT_RING.dtype))
        commands = self._stream.work()
        commands.lap("other")
        self.launch(commands, INIT_FROM_CAMERA)
        self.launch(commands, SWAP_QUEUES)

    def _record_iteration(self, commands: Commands) -> None:
        commands.restart()
        for stage in ITERATION:
            if stage == EVAL_MATERIAL or stage in self.kernels.by_stage:
                self.launch(commands, stage)
        commands.end()

    def _recorded_iterations(self, count: int) -> list[Commands]:
        """A timed command buffer holds the timestamps of one run, so it cannot be repeated."""
        if not self._iterations[0].timer:
            return self._iterations * count
        while len(self._iterations) < count:
            self._iterations.append(Commands(self._context.device))
            self._record_iteration(self._iterations[-1])
        return self._iterations[:count]

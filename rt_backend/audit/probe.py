"""Sends given rays through a renderer's own trace stages, or through the exhaustive search."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..integrator.renderer import Renderer
from ..integrator.stages import INTERSECT_CLOSEST, INTERSECT_SHADOW, SWAP_QUEUES
from ..integrator.wavefront import Batch
from ..kernel.structs import (
    GROUP_SIZE,
    HIT,
    NONE,
    PATH,
    QUEUE,
    SHADOW_FEEDBACK,
    VEC4,
    QueueId,
    Visibility,
)
from ..scene import Film, Sampling, Scene
from ..util.arithmetic import ceil_div

_RAYS_AT_ONCE = 1 << 16
_STEPS_AT_ONCE = 1 << 13  # drivers limit how long a shader may loop
_LAUNCHES_AT_ONCE = 16


class Findings(NamedTuple):
    hits: np.ndarray
    """Of camera rays."""
    transmittance: np.ndarray
    """Of shadow rays along the same lines."""


class Probe:
    def __init__(self, renderer: Renderer, scene: Scene) -> None:
        self.renderer, self._context = renderer, renderer.context
        self._wavefront = renderer.path_tracer.wavefront
        self._state = self._wavefront.state
        sampling = Sampling(samples=_RAYS_AT_ONCE, transparent_bounces=1024, clamp_indirect=0)
        sampling = replace(sampling, seed=scene.sampling.seed)
        renderer.update(replace(scene, film=Film(1, 1), sampling=sampling, world=None, lamps={}))
        # Every ray gets the same random numbers, so that it can be sent again from another slot.
        self._put("path_samples", np.zeros(2 * self._state.capacity, np.uint32))
        self._context.bind_frame(renderer.path_tracer.frame(Batch(1, 0, 1)))

    def trace(self, rays: np.ndarray) -> Findings:
        return self._in_batches(rays, self._trace)

    def search(self, rays: np.ndarray) -> Findings:
        return self._in_batches(rays, self._search)

    def _put(self, name: str, values: np.ndarray, first: int = 0) -> None:
        self._context.stream.upload(self._state.arrays[name], values, first * values.itemsize)

    def _in_batches(self, rays: np.ndarray, run: Callable[[int], None]) -> Findings:
        hits, light, capacity = [HIT.zeros(0)], [np.zeros(0, np.float32)], self._state.capacity
        features = self.renderer.plan.features
        for start in range(0, len(rays), capacity):
            batch = rays[start : start + capacity]
            for first, kind in ((0, Visibility.CAMERA), (capacity, Visibility.SHADOW)):
                paths = PATH.zeros(len(batch))
                paths["throughput"], paths["flags"] = 1, kind.value
                self._put("rays", batch, first)
                self._put("paths", paths, first)
                if features.strand_shapes or features.has_self_skipping:
                    self._put("left_strands", np.full(2 * len(batch), NONE, np.uint32), 2 * first)
            run(len(batch))
            hits.append(self._get("hits", HIT.dtype, len(batch)))
            light.append(self._get("radiance", VEC4.dtype, len(batch))[:, 0])
        return Findings(np.concatenate(hits), np.concatenate(light))

    def _get(self, name: str, dtype: np.dtype, count: int) -> np.ndarray:
        return self._context.stream.download(self._state.arrays[name], dtype, count)

    def _trace(self, count: int) -> None:
        stream, capacity = self._context.stream, self._state.capacity
        self._put("radiance", VEC4.zeros(count))
        self._put(
            "shadow_feedback", np.full(count, np.array((NONE, 1, (1, 0)), SHADOW_FEEDBACK.dtype))
        )
        queues = QUEUE.zeros(len(QueueId))
        queues["pushed"], queues["reading"] = count, 1
        stream.upload(self._wavefront.queues, queues)
        for queue in (QueueId.PATHS, QueueId.SHADOWS):
            slots = np.arange(count, dtype=np.uint32) + np.uint32(queue * capacity)
            self._put("queued", slots, 2 * queue * capacity)
        for stage in (SWAP_QUEUES, INTERSECT_CLOSEST, INTERSECT_SHADOW):
            self._wavefront.launch(stream.work(), stage)

    def _search(self, count: int) -> None:
        scene, stream = self.renderer.device_scene, self._context.stream
        hits = HIT.zeros(count)
        hits["distance"], hits["instance"], hits["primitive"] = np.inf, NONE, NONE
        self._put("hits", hits)
        self._put("radiance", VEC4.zeros(count) + 1)
        meshes = scene.meshes.table
        sizes = meshes["primitive_count"][scene.instances.table["mesh"]]
        at_once = _STEPS_AT_ONCE >> int((meshes["step_bits"] - meshes["piece_bits"]).max(initial=0))
        starts = np.concatenate([[0], sizes.cumsum(dtype=np.int64)])
        kernel = self._context.kernel("intersect_exhaustive", self.renderer.plan.features)
        for step, first in enumerate(range(0, starts[-1], at_once)):
            instance = int(np.searchsorted(starts, first, "right")) - 1
            length = min(at_once, starts[-1] - first)
            groups = ceil_div(count, GROUP_SIZE)
            kernel.launch(stream.work(), groups, instance, first - starts[instance], length, count)
            stream.work().next_stage()
            if (step + 1) % stream.device.for_one_submission(_LAUNCHES_AT_ONCE) == 0:
                stream.submit()

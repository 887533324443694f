"""Compute and ray tracing pipelines, compiled in parallel and kept in the driver's cache."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import cached_property, partial
from typing import Any, Protocol

import numpy as np

from ..util import disk_cache
from ..util.arithmetic import round_up
from ..util.profiling import phase
from .api import Handle, fetch, vk
from .bindings import Bindings
from .commands import Commands
from .device import Device
from .memory import BufferRange, Pool
from .pipeline_cache import pipeline_cache
from .shaderc import compile_glsl
from .stream import Stream

_STAGES = {
    "comp": vk.VK_SHADER_STAGE_COMPUTE_BIT,
    "rgen": vk.VK_SHADER_STAGE_RAYGEN_BIT_KHR,
    "rmiss": vk.VK_SHADER_STAGE_MISS_BIT_KHR,
    "rchit": vk.VK_SHADER_STAGE_CLOSEST_HIT_BIT_KHR,
    "rahit": vk.VK_SHADER_STAGE_ANY_HIT_BIT_KHR,
    "rint": vk.VK_SHADER_STAGE_INTERSECTION_BIT_KHR,
}
RAY_STAGES = ("rgen", "rmiss", "rchit", "rahit", "rint")
_FULL_SUBGROUPS = vk.VK_PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT
_UNUSED_SHADER = 0xFFFFFFFF


class Compiler:
    """Pipelines by their source. Asking for one starts its compile and does not wait."""

    def __init__(self, device: Device, bindings: Bindings) -> None:
        self.device, self.bindings = device, bindings
        self.compiled = 0
        self._threads = ThreadPoolExecutor(os.cpu_count(), "ohao-compile")
        self._compute: dict[str, ComputeKernel] = {}
        self._ray_tracing: dict[tuple[str, ...], RayKernel] = {}

    def compute(self, source: str, *, full_subgroups: bool = False) -> ComputeKernel:
        if source not in self._compute:
            flags = _FULL_SUBGROUPS * full_subgroups
            pipeline = self._start(partial(self._build_compute, stage_flags=flags), source)
            self._compute[source] = ComputeKernel(self.bindings, pipeline)
        return self._compute[source]

    def ray_tracing(self, sources: Sequence[str], stream: Stream, pool: Pool) -> RayKernel:
        """`sources` are in the order of RAY_STAGES. Only boxes need the last."""
        if (key := tuple(sources)) not in self._ray_tracing:
            pipeline = self._start(self._build_ray_tracing, *sources)
            hit_groups = 1 + (len(sources) == len(RAY_STAGES))
            self._ray_tracing[key] = RayKernel(self.bindings, pipeline, stream, pool, hit_groups)
        return self._ray_tracing[key]

    def close(self) -> None:
        self._threads.shutdown(cancel_futures=True)
        disk_cache.trim()

    def _start(self, build: Callable[..., Handle], *sources: str) -> Future[Handle]:
        self.compiled += 1
        return self._threads.submit(build, *sources)

    @contextmanager
    def _stages(self, sources: dict[str, str]) -> Iterator[list[dict[str, Any]]]:
        stages = []
        try:
            for stage, source in sources.items():
                spirv = compile_glsl(source, stage)
                module = self.device.create("ShaderModule", codeSize=len(spirv), pCode=spirv)
                stages.append({"stage": _STAGES[stage], "module": module, "pName": "main"})
            yield stages
        finally:
            for each in stages:
                self.device.destroy(each["module"])

    def _build_compute(self, source: str, stage_flags: int) -> Handle:
        device = self.device
        with self._stages({"comp": source}) as (stage,), pipeline_cache(device, [source]) as cache:
            info = {"stage": stage | {"flags": stage_flags}, "layout": self.bindings.layout}
            create = device.api.CreateComputePipelines
            pipeline = fetch("VkPipeline", create, device.handle, cache, 1, info, None)
            return device.own(pipeline, "DestroyPipeline")

    def _build_ray_tracing(self, *sources: str) -> Handle:
        device = self.device
        shaders = ("generalShader", "closestHitShader", "anyHitShader", "intersectionShader")
        empty = dict.fromkeys(shaders, _UNUSED_SHADER)
        triangles = vk.VK_RAY_TRACING_SHADER_GROUP_TYPE_TRIANGLES_HIT_GROUP_KHR
        boxes = vk.VK_RAY_TRACING_SHADER_GROUP_TYPE_PROCEDURAL_HIT_GROUP_KHR
        hit = empty | {"closestHitShader": 2, "anyHitShader": 3}
        groups = [empty | {"generalShader": 0}, empty | {"generalShader": 1}]
        groups.append(hit | {"type": triangles})
        if len(sources) == len(RAY_STAGES):
            groups.append(hit | {"type": boxes, "intersectionShader": 4})
        with (
            self._stages(dict(zip(RAY_STAGES, sources, strict=False))) as stages,
            pipeline_cache(device, sources) as cache,
        ):
            info = {
                "pStages": stages,
                "pGroups": groups,
                "maxPipelineRayRecursionDepth": 1,
                "layout": self.bindings.layout,
            }
            create = device.api.CreateRayTracingPipelinesKHR
            pipeline = fetch("VkPipeline", create, device.handle, None, cache, 1, info, None)
            return device.own(pipeline, "DestroyPipeline")


def _built(pipeline: Future[Handle]) -> Handle:
    with phase("compiling"):
        return pipeline.result()


class Kernel(Protocol):
    def launch_indirect(
        self, commands: Commands, sizes: BufferRange, offset: int, *arguments: int
    ) -> None:
        """Runs on as many items as the `Launch` struct at `offset` says."""


class ComputeKernel:
    def __init__(self, bindings: Bindings, pipeline: Future[Handle]) -> None:
        self._bindings, self._pipeline = bindings, pipeline

    @cached_property
    def _handle(self) -> Handle:
        return _built(self._pipeline)

    def _bind(self, commands: Commands, arguments: tuple[int, ...]) -> None:
        self._bindings.bind(commands, vk.VK_PIPELINE_BIND_POINT_COMPUTE, self._handle)
        self._bindings.push(commands, arguments)

    def launch(self, commands: Commands, groups: int, *arguments: int) -> None:
        self._bind(commands, arguments)
        commands.add("Dispatch", groups, 1, 1)

    def launch_indirect(
        self, commands: Commands, sizes: BufferRange, offset: int, *arguments: int
    ) -> None:
        self._bind(commands, arguments)
        commands.add("DispatchIndirect", sizes.buffer, sizes.offset + offset)


class RayKernel:
    """A ray generation shader, a miss shader, and hit groups for triangles and maybe boxes."""

    _THREADS_OFFSET = 12  # of `threads` in a `Launch`

    def __init__(
        self,
        bindings: Bindings,
        pipeline: Future[Handle],
        stream: Stream,
        pool: Pool,
        hit_groups: int,
    ) -> None:
        self._bindings, self._pipeline, self._hit_groups = bindings, pipeline, hit_groups
        self._stream, self._pool = stream, pool
        self._regions: list[dict[str, int]] = []

    def _store_binding_table(self) -> None:
        device, groups = self._stream.device, 2 + self._hit_groups
        size = device.limits["shaderGroupHandleSize"]
        alignment = device.limits["shaderGroupBaseAlignment"]
        handles = np.empty((groups, size), np.uint8)
        device.api.GetRayTracingShaderGroupHandlesKHR(
            device.handle, _built(self._pipeline), 0, groups, handles.nbytes, handles
        )
        stride = round_up(size, alignment)  # each record starts a region
        table = self._pool.allocate(groups * stride, alignment)
        self._stream.upload(table, np.pad(handles, ((0, 0), (0, stride - size))))
        self._stream.work()
        self._regions = [
            {
                "deviceAddress": table.address + group * stride,
                "stride": stride,
                "size": count * stride,
            }
            for group, count in enumerate((1, 1, self._hit_groups))
        ]

    def launch_indirect(
        self, commands: Commands, sizes: BufferRange, offset: int, *arguments: int
    ) -> None:
        if not self._regions:
            self._store_binding_table()
        bind_point = vk.VK_PIPELINE_BIND_POINT_RAY_TRACING_KHR
        self._bindings.bind(commands, bind_point, self._pipeline.result())
        self._bindings.push(commands, arguments)
        threads = sizes.address + offset + self._THREADS_OFFSET
        commands.add("TraceRaysIndirectKHR", *self._regions, {}, threads)

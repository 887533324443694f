"""Command buffers and barriers."""

from __future__ import annotations

from functools import cache
from typing import Any, NamedTuple

from .api import fetch, ffi, new, vk
from .device import Device
from .timer import GpuTimer


class AccessScope(NamedTuple):
    """One side of a barrier: the stages, and what they do to memory."""

    stages: int
    access: int

    def __or__(self, other: AccessScope) -> AccessScope:
        return AccessScope(self.stages | other.stages, self.access | other.access)


_SHADER_ACCESS = (
    vk.VK_ACCESS_SHADER_READ_BIT | vk.VK_ACCESS_SHADER_WRITE_BIT | vk.VK_ACCESS_UNIFORM_READ_BIT
)
TRANSFER = AccessScope(
    vk.VK_PIPELINE_STAGE_TRANSFER_BIT,
    vk.VK_ACCESS_TRANSFER_READ_BIT | vk.VK_ACCESS_TRANSFER_WRITE_BIT,
)
HOST_READ = AccessScope(vk.VK_PIPELINE_STAGE_HOST_BIT, vk.VK_ACCESS_HOST_READ_BIT)
COMPUTE = AccessScope(vk.VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, _SHADER_ACCESS)
RAY_TRACING = AccessScope(vk.VK_PIPELINE_STAGE_RAY_TRACING_SHADER_BIT_KHR, _SHADER_ACCESS)
INDIRECT = AccessScope(
    vk.VK_PIPELINE_STAGE_DRAW_INDIRECT_BIT, vk.VK_ACCESS_INDIRECT_COMMAND_READ_BIT
)
BUILD = AccessScope(
    vk.VK_PIPELINE_STAGE_ACCELERATION_STRUCTURE_BUILD_BIT_KHR,
    vk.VK_ACCESS_ACCELERATION_STRUCTURE_READ_BIT_KHR
    | vk.VK_ACCESS_ACCELERATION_STRUCTURE_WRITE_BIT_KHR,
)
BUILD_INPUT = AccessScope(BUILD.stages, vk.VK_ACCESS_SHADER_READ_BIT)


@cache
def _memory_barrier(before: int, after: int) -> Any:
    return new("VkMemoryBarrier", srcAccessMask=before, dstAccessMask=after)


class Commands:
    """A command buffer that is recorded once and may be submitted many times."""

    def __init__(self, device: Device) -> None:
        self.device = device
        self.shaders = COMPUTE | RAY_TRACING if device.route == "pipeline" else COMPUTE
        self._stage = self.shaders | INDIRECT
        self._pool = device.create("CommandPool", queueFamilyIndex=device.queue_family)
        info = {"commandPool": self._pool, "commandBufferCount": 1}
        self.handle = fetch(
            "VkCommandBuffer", device.api.AllocateCommandBuffers, device.handle, info
        )
        self.timer = GpuTimer(device, self.handle) if device.is_timed else None
        self.restart()

    def restart(self) -> None:
        self.device.api.ResetCommandPool(self.device.handle, self._pool, 0)
        reusable = vk.VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT
        self.device.api.BeginCommandBuffer(self.handle, {"flags": reusable})
        self.bind_points: set[int] = set()
        """Those that have the descriptor set, which all pipelines share."""
        if self.timer:
            self.timer.start()

    def lap(self, stage: str) -> None:
        """In a profile, what was recorded since the last lap counts towards `stage`."""
        if self.timer:
            self.timer.lap(stage)

    def add(self, command: str, *arguments: Any) -> None:
        """`add("Dispatch", 1, 1, 1)` records vkCmdDispatch."""
        getattr(self.device.api, f"Cmd{command}")(self.handle, *arguments)

    def barrier(self, before: AccessScope, after: AccessScope) -> None:
        memory, none = _memory_barrier(before.access, after.access), ffi.NULL
        self.add("PipelineBarrier", before.stages, after.stages, 0, 1, memory, 0, none, 0, none)

    def next_stage(self) -> None:
        """Makes shader writes visible to later shaders and to indirect launches."""
        self.barrier(self._stage, self._stage)

    def end(self) -> None:
        self.device.api.EndCommandBuffer(self.handle)

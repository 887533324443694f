"""Pools that hand out ranges of a few large allocations."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import accumulate

import numpy as np

from ..errors import OUT_OF_HOST_MEMORY, OhaoError, OutOfMemory
from ..util.arithmetic import round_up
from .api import Extension, Handle, fetch, ffi, new, vk
from .budget import MEBIBYTE, MemoryCategory
from .device import Device
from .free_list import FreeList

_FIRST_BLOCK, _LARGEST_SHARED_BLOCK = 4 * MEBIBYTE, 256 * MEBIBYTE
_BLOCKS_IN_A_BUDGET = 64  # so that half-empty blocks waste little of a small one
ALIGNMENT = 32
_LARGEST_ARRAY = 1 << 32  # shaders compute offsets in 32 bits
# Lavapipe runs a loop's body once more after all threads have left it, and so reads one item past
# an array. That must not be past the buffer.
_END_PADDING = 512

_BUFFER_USAGE = (
    vk.VK_BUFFER_USAGE_TRANSFER_SRC_BIT
    | vk.VK_BUFFER_USAGE_TRANSFER_DST_BIT
    | vk.VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT
    | vk.VK_BUFFER_USAGE_STORAGE_BUFFER_BIT
    | vk.VK_BUFFER_USAGE_INDIRECT_BUFFER_BIT
    | vk.VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT
)
_ACCELERATION_USAGE = (
    vk.VK_BUFFER_USAGE_ACCELERATION_STRUCTURE_BUILD_INPUT_READ_ONLY_BIT_KHR
    | vk.VK_BUFFER_USAGE_ACCELERATION_STRUCTURE_STORAGE_BIT_KHR
)
_ROUTE_USAGE = {
    "pipeline": _ACCELERATION_USAGE | vk.VK_BUFFER_USAGE_SHADER_BINDING_TABLE_BIT_KHR,
    "query": _ACCELERATION_USAGE,
    "compute": 0,
}


@dataclass(eq=False)
class Block:
    memory: Handle
    ranges: FreeList
    account: Counter[MemoryCategory]
    """The budget's `on_gpu` or `on_host`."""
    buffer: Handle = None
    address: int = 0
    mapped: np.ndarray | None = None


@dataclass(frozen=True)
class BufferRange:
    """A range of a pool."""

    pool: Pool
    block: Block
    offset: int
    size: int

    @property
    def buffer(self) -> Handle:
        return self.block.buffer

    @property
    def address(self) -> int:
        return self.block.address + self.offset

    @property
    def mapped(self) -> np.ndarray:
        assert self.block.mapped is not None, "only host memory is mapped"
        return self.block.mapped[self.offset : self.offset + self.size]

    def split(self, sizes: Sequence[int]) -> list[BufferRange]:
        """Into parts that fill it, which are then freed in its place."""
        offsets = accumulate(sizes, initial=self.offset)
        return list(map(partial(BufferRange, self.pool, self.block), offsets, sizes))

    def free(self) -> None:
        self.pool.free(self)


class Pool:
    """Blocks grow with the pool, and go back to the driver when they are empty.

    A block that the budget has no room for lies in the computer's memory, where the GPU reads it.
    """

    _largest_piece: float = _LARGEST_ARRAY

    def __init__(self, device: Device, category: MemoryCategory = MemoryCategory.GEOMETRY) -> None:
        self.device, self._category = device, category
        self._blocks: list[Block] = []

    @property
    def reserved(self) -> int:
        return sum(block.ranges.size for block in self._blocks)

    @property
    def used(self) -> int:
        return self.reserved - sum(block.ranges.free_size for block in self._blocks)

    def allocate(self, size: int, alignment: int = ALIGNMENT) -> BufferRange:
        """Aligns the device address, which need not be as aligned as the offset."""
        size = round_up(max(size, 1), alignment)
        for block in self._blocks:
            if (offset := block.ranges.take(size, alignment, self._base(block))) is not None:
                return BufferRange(self, block, offset, size)
        max_size = min(self.device.limits["maxMemoryAllocationSize"], self._largest_piece)
        if (needed := size + alignment + _END_PADDING) > max_size:
            raise OhaoError(
                f"One mesh, image or list of instances needs {size // MEBIBYTE:,} MiB in one "
                f"piece, and this GPU allows {max_size // MEBIBYTE:,}. Split it or make it smaller."
            )
        budget = self.device.budget
        budget.refresh()
        shared = min(max(self.reserved, _FIRST_BLOCK), _LARGEST_SHARED_BLOCK)
        shared = min(shared, max(budget.size, self.reserved) // _BLOCKS_IN_A_BUDGET)
        block = self._new_block(max(needed, shared))
        block.account[self._category] += block.ranges.size
        self._blocks.append(block)
        return self.allocate(size, alignment)

    def free(self, buffer_range: BufferRange) -> None:
        block = buffer_range.block
        block.ranges.give_back(buffer_range.offset, buffer_range.size)
        is_empty = block.ranges.free_size == block.ranges.size
        is_worth_keeping = block.account is self.device.budget.on_gpu and len(self._blocks) == 1
        if is_empty and not (is_worth_keeping and block.ranges.size <= _FIRST_BLOCK):
            self._blocks.remove(block)
            block.account[self._category] -= block.ranges.size
            for handle in filter(None, (block.buffer, block.memory)):
                self.device.destroy(handle)

    def _base(self, block: Block) -> int:
        return block.address

    def _new_block(self, size: int) -> Block:
        device = self.device
        buffer = device.create(
            "Buffer", size=size, usage=_BUFFER_USAGE | _ROUTE_USAGE[device.route]
        )
        needs = new("VkMemoryRequirements")
        device.api.GetBufferMemoryRequirements(device.handle, buffer, needs)
        memory, account = self._place(needs.size, needs.memoryTypeBits)
        device.api.BindBufferMemory(device.handle, buffer, memory, 0)
        address = device.api.GetBufferDeviceAddress(device.handle, {"buffer": buffer})
        return Block(memory, FreeList(size - _END_PADDING), account, buffer, address)

    def _place(self, size: int, allowed: int) -> tuple[Handle, Counter[MemoryCategory]]:
        adapter, budget = self.device.adapter, self.device.budget
        if size <= budget.room(self._category):
            with suppress(OutOfMemory):
                return self._allocate(size, adapter.gpu_memory_type(allowed)), budget.on_gpu
            budget.was_refused(size)
        kind = adapter.host_memory_type(allowed)
        free = adapter.free_memory(adapter.memory_types[kind]["heapIndex"])
        if free is not None and size > free:  # the system might grant it, and then kill Blender
            raise OutOfMemory(OUT_OF_HOST_MEMORY)
        return self._allocate(size, kind), budget.on_host

    def _allocate(self, size: int, kind: int) -> Handle:
        device, flags = self.device, {"flags": vk.VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT}
        addressable = Extension("VkMemoryAllocateFlagsInfo", flags)
        info = {"pNext": addressable, "allocationSize": size, "memoryTypeIndex": kind}
        memory = fetch("VkDeviceMemory", device.api.AllocateMemory, device.handle, info, None)
        return device.own(memory, "FreeMemory")


class MappedPool(Pool):
    """The computer's memory, for transfers. It is coherent, and outside the budget."""

    def _new_block(self, size: int) -> Block:
        device, block = self.device, super()._new_block(size)
        start = fetch("void*", device.api.MapMemory, device.handle, block.memory, 0, size, 0)
        block.mapped = np.frombuffer(ffi.buffer(start, size), np.uint8)
        return block

    def _place(self, size: int, allowed: int) -> tuple[Handle, Counter[MemoryCategory]]:
        return self._allocate(size, self.device.adapter.mapped_memory_type(allowed)), Counter()


class AccelerationStructurePool(Pool):
    """For acceleration structures, whose offset in the buffer is what must be aligned."""

    _largest_piece = math.inf

    def _base(self, block: Block) -> int:
        return 0


class ImagePool(Pool):
    """Bare memory of the types that some kind of image accepts."""

    _largest_piece = math.inf

    def __init__(self, device: Device, allowed_types: int) -> None:
        super().__init__(device, MemoryCategory.TEXTURES)
        self._allowed_types = allowed_types

    def _new_block(self, size: int) -> Block:
        memory, account = self._place(size, self._allowed_types)
        return Block(memory, FreeList(size), account)

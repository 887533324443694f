"""Pools that hand out ranges of a few large allocations."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum

import numpy as np

from ..errors import OhaoError
from .api import Extension, Handle, fetch, ffi, new, vk
from .device import Device
from .free_list import FreeList, round_up

MEBIBYTE = 1 << 20
_FIRST_BLOCK, _LARGEST_SHARED_BLOCK = 4 * MEBIBYTE, 256 * MEBIBYTE

_LOCAL = vk.VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT
_MAPPED = vk.VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | vk.VK_MEMORY_PROPERTY_HOST_COHERENT_BIT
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


class Placement(Enum):
    """Memory property flags, the preferred ones first. Mapped memory is always coherent."""

    DEVICE = (_LOCAL, 0)
    HOST = (_MAPPED | vk.VK_MEMORY_PROPERTY_HOST_CACHED_BIT, _MAPPED)


@dataclass(eq=False)
class Block:
    memory: Handle
    ranges: FreeList
    buffer: Handle = None
    address: int = 0
    mapped: np.ndarray | None = None


@dataclass(frozen=True)
class Span:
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

    def free(self) -> None:
        self.pool.free(self)


class Pool:
    """Blocks grow with the pool, and go back to the driver when they are empty."""

    def __init__(self, device: Device, placement: Placement = Placement.DEVICE) -> None:
        self.device, self._placement = device, placement
        self._blocks: list[Block] = []

    @property
    def reserved(self) -> int:
        return sum(block.ranges.size for block in self._blocks)

    @property
    def used(self) -> int:
        return self.reserved - sum(block.ranges.free_size for block in self._blocks)

    def allocate(self, size: int, alignment: int = 32) -> Span:
        """Aligns the device address, which need not be as aligned as the offset."""
        size = round_up(max(size, 1), alignment)
        for block in self._blocks:
            if (offset := block.ranges.take(size, alignment, self._base(block))) is not None:
                return Span(self, block, offset, size)
        most = self.device.limits["maxMemoryAllocationSize"]
        if size + alignment > most:
            raise OhaoError(
                f"A mesh or image needs {size // MEBIBYTE} MiB in one piece, and this GPU allows "
                f"{most // MEBIBYTE}. Split it or make it smaller."
            )
        shared = min(max(self.reserved, _FIRST_BLOCK), _LARGEST_SHARED_BLOCK)
        self._blocks.append(self._new_block(max(size + alignment, shared)))
        self.device.allocated += self._blocks[-1].ranges.size
        return self.allocate(size, alignment)

    def free(self, span: Span) -> None:
        block = span.block
        block.ranges.give_back(span.offset, span.size)
        is_empty = block.ranges.free_size == block.ranges.size
        if is_empty and (len(self._blocks) > 1 or block.ranges.size > _FIRST_BLOCK):
            self._blocks.remove(block)
            self.device.allocated -= block.ranges.size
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
        flags = {"flags": vk.VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT}
        addressable = Extension("VkMemoryAllocateFlagsInfo", flags)
        memory = self._allocate_memory(needs.size, needs.memoryTypeBits, addressable)
        device.api.BindBufferMemory(device.handle, buffer, memory, 0)
        address = device.api.GetBufferDeviceAddress(device.handle, {"buffer": buffer})
        block = Block(memory, FreeList(size), buffer, address)
        if self._placement is Placement.HOST:
            start = fetch("void*", device.api.MapMemory, device.handle, memory, 0, size, 0)
            block.mapped = np.frombuffer(ffi.buffer(start, size), np.uint8)
        return block

    def _allocate_memory(self, size: int, allowed: int, extension: Extension | None) -> Handle:
        device = self.device
        index = next(
            index
            for wanted in self._placement.value
            for index, kind in enumerate(device.adapter.memory_types)
            if allowed >> index & 1 and kind["propertyFlags"] & wanted == wanted
        )
        info = {"pNext": extension, "allocationSize": size, "memoryTypeIndex": index}
        memory = fetch("VkDeviceMemory", device.api.AllocateMemory, device.handle, info, None)
        return device.own(memory, "FreeMemory")


class StructurePool(Pool):
    """For acceleration structures, whose offset in the buffer is what must be aligned."""

    def _base(self, block: Block) -> int:
        return 0


class ImagePool(Pool):
    """Bare memory of the types that some kind of image accepts."""

    def __init__(self, device: Device, allowed_types: int) -> None:
        super().__init__(device)
        self._allowed_types = allowed_types

    def _new_block(self, size: int) -> Block:
        return Block(self._allocate_memory(size, self._allowed_types, None), FreeList(size))

"""The arrays that hold the state of paths. kernel/structs/wavefront.py lists them."""

from __future__ import annotations

from ..device_scene.context import Context
from ..device_scene.memory_plan import MAX_ARRAY_BYTES
from ..gpu.memory import BufferRange
from ..kernel.features import KernelFeatures
from ..kernel.structs import GROUP_SIZE, PATH_RESULTS, PATH_STATE

MAX_BYTES = 1 << 30
_MEMORY_SHARE = 1 / 8
_MAX_PATHS_ON_A_CPU, _MAX_PATHS_ON_A_GPU = 1 << 16, 1 << 22
_MIN_PATHS = 1 << 12
# The film takes results in order, so those of short paths wait for the longest one before them.
# A viewport's batches are too short for that, and end sooner with more slots.
_RESULTS_FOR_A_PATH, _RESULTS_IN_A_VIEWPORT = 8, 2
_RAYS_FOR_A_PATH = 2  # which one launch may have to sort


class PathState:
    def __init__(self, context: Context) -> None:
        self._context = context
        self.capacity = 0
        """How many paths can be under way at once."""
        self.is_memory_limited = False
        self.arrays: dict[str, BufferRange] = {}
        self._bytes_per_path: dict[str, int] = {}

    @property
    def _results_for_a_path(self) -> int:
        is_viewport = self._context.sequence == "viewport"
        return _RESULTS_IN_A_VIEWPORT if is_viewport else _RESULTS_FOR_A_PATH

    @property
    def result_capacity(self) -> int:
        return self.capacity * self._results_for_a_path

    def reserve(self, paths: int, features: KernelFeatures, memory: int) -> None:
        """Makes room for as many of `paths` as the device can well hold, within `memory` bytes."""
        sizes = {
            each.name: each.item.size * each.per_path(features) * copies
            for arrays, copies in ((PATH_STATE, 1), ([PATH_RESULTS], self._results_for_a_path))
            for each in arrays
        }
        adapter, total = self._context.device.adapter, sum(sizes.values())
        capacity = min(
            max(paths, _MIN_PATHS),
            _MAX_PATHS_ON_A_CPU if adapter.kind == "CPU" else _MAX_PATHS_ON_A_GPU,
            min(int(adapter.memory_size * _MEMORY_SHARE), MAX_BYTES) // total,
            MAX_ARRAY_BYTES // max(sizes.values()),
            adapter.limits["maxComputeWorkGroupCount"][0] * GROUP_SIZE // _RAYS_FOR_A_PATH,
        )
        affordable = max(memory // total, _MIN_PATHS)
        self.is_memory_limited, capacity = affordable < capacity, min(capacity, affordable)
        is_wide_enough = all(size <= self._bytes_per_path.get(k, 0) for k, size in sizes.items())
        if is_wide_enough and capacity <= self.capacity <= affordable:
            return
        self._context.stream.release(*self.arrays.values())
        self._context.stream.submit()
        allocate = self._context.working_memory.allocate
        self.arrays = {name: allocate(size * capacity) for name, size in sizes.items()}
        self.capacity, self._bytes_per_path = capacity, sizes

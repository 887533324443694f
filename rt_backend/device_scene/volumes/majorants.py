"""Majorant grids: coarse cells over heterogeneous media, which the GPU fills by sampling them."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from ...gpu.memory import BufferRange, Pool
from ...gpu.pipelines import ComputeKernel
from ...kernel.features import KernelFeatures
from ...kernel.structs import BRICK, GROUP_SIZE, MAJORANT_CELL, WORLD_REACH
from ...scene import Grid, Mesh, Object
from ...util.arithmetic import ceil_div
from ..context import Context
from ..materials import GraphKey

_TEXTURE_CELLS, _TEXTURE_SAMPLES = 32, 4  # along the longest side, and along a cell's
_GRID_CELLS = 16, 64
_MAX_CELLS_OF_AN_OBJECT = 1 << 19
_SAMPLES_A_SUBMISSION = 1 << 24


class Layout(NamedTuple):
    low: tuple[float, ...]
    cell_size: tuple[float, ...]
    resolution: tuple[int, ...]
    samples: int

    @property
    def cell_count(self) -> int:
        return math.prod(self.resolution)


_WORLD_SIDE, _WORLD_CELLS = math.asinh(WORLD_REACH), 48
WORLD_LAYOUT = Layout(
    (-_WORLD_SIDE,) * 3, (2 * _WORLD_SIDE / _WORLD_CELLS,) * 3, (_WORLD_CELLS,) * 3, 3
)


def layout_over(bounds: np.ndarray, grids: list[Grid], copies: int) -> Layout:
    """In an object's space, for `copies` of it that each need cells of their own."""
    size = (bounds[1] - bounds[0]).astype(np.float64)
    longest = max(size.max(), 1e-12)
    cells, samples = float(_TEXTURE_CELLS), _TEXTURE_SAMPLES
    if grids:
        voxel = min(np.linalg.norm(each.to_object[:, :3], axis=0).min() for each in grids)
        voxels = longest / max(voxel, 1e-12)
        cells = np.clip(voxels / BRICK, *_GRID_CELLS)
        samples = int(np.clip(np.ceil(voxels / cells) + 1, _TEXTURE_SAMPLES, BRICK + 1))
    cells = min(cells, np.cbrt(_MAX_CELLS_OF_AN_OBJECT / copies))
    resolution = np.ceil(size / longest * int(cells)).clip(1).astype(int)
    cell_size = size.clip(1e-3 * longest) / resolution
    return Layout(
        tuple(bounds[0].tolist()), tuple(cell_size.tolist()), tuple(resolution.tolist()), samples
    )


class MajorantKey(NamedTuple):
    """All that a medium's cells depend on."""

    graph: GraphKey
    is_cubic: bool
    layout: Layout
    mesh: Mesh | None = None
    owner: Object | None = None
    """None in a viewport, if the medium moves along with it."""


class _Job(NamedTuple):
    first_medium: int
    copies: int
    layout: Layout


class MajorantGrids:
    def __init__(self, context: Context, pool: Pool) -> None:
        self._context, self._pool = context, pool
        self._cells: dict[MajorantKey, BufferRange] = {}
        self._wanted: set[MajorantKey] = set()
        self._jobs: list[_Job] = []

    def reserve(self, key: MajorantKey, first_medium: int, copies: int) -> np.ndarray:
        """Returns the addresses of the cells of `copies` consecutive media. `bake` fills them."""
        self._wanted.add(key)
        size = key.layout.cell_count * MAJORANT_CELL.size
        if key not in self._cells:
            self._cells[key] = self._pool.allocate(copies * size)
            self._jobs.append(_Job(first_medium, copies, key.layout))
        offsets = np.arange(copies, dtype=np.uint64) * np.uint64(size)
        return offsets + np.uint64(self._cells[key].address)

    def kernel(self, features: KernelFeatures) -> ComputeKernel:
        """Asking early lets it compile beside other work."""
        return self._context.kernel("bake_majorants", features)

    def bake(self, features: KernelFeatures, frame: np.ndarray) -> None:
        """`frame` must hold the media. Frees the cells that have not been reserved again."""
        for key in self._cells.keys() - self._wanted:
            self._context.stream.release(self._cells.pop(key))
        jobs, self._jobs, self._wanted = self._jobs, [], set()
        for job in jobs:
            self._bake(self.kernel(features), frame.copy(), job)

    def _bake(self, kernel: ComputeKernel, frame: np.ndarray, job: _Job) -> None:
        context, stream = self._context, self._context.stream
        count = job.copies * job.layout.cell_count
        estimates = context.memory.allocate((count + job.copies) * MAJORANT_CELL.size)
        stream.clear(estimates)
        frame["volumes"]["estimates"] = estimates.address
        context.bind_frame(frame)
        step = context.device.for_one_submission(_SAMPLES_A_SUBMISSION) // job.layout.samples**3
        for samples in (job.layout.samples, 0):
            for first in range(0, count, step):
                cells, commands = min(step, count - first), stream.work()
                groups = ceil_div(cells, GROUP_SIZE)
                kernel.launch(commands, groups, job.first_medium, first, cells, samples)
                commands.next_stage()
                stream.submit()
        stream.release(estimates)
        context.work["majorant_bakes"] += 1

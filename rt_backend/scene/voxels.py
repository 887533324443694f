"""Sparse voxel grids: bricks of values wherever they differ from the background."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..kernel.structs import BRICK, NONE
from ..util.arithmetic import ceil_div
from .types import Grid

_SIDE = BRICK + 1
_BLOCK = 16  # bricks along each side of what is held densely at once
_MAX_HALF = 65504

Reader = Callable[[np.ndarray, np.ndarray], np.ndarray]
"""Reads a box, given its first voxel and its size: float32, (x, y, z, channels)."""


def sparse_grid(
    read: Reader,
    low: Sequence[int],
    high: Sequence[int],
    to_object: np.ndarray,
    background: Sequence[float],
    *,
    half: bool,
) -> Grid:
    """Of the voxels from `low` to `high`, which `to_object` (3, 4) places by their indices."""
    origin = np.subtract(low, 1)  # values fade out towards the voxels around them
    size = (np.subtract(high, origin)) // BRICK + 1
    bricks, count = np.full(size, NONE, np.uint32), 0
    found = [np.zeros((0, _SIDE, _SIDE, _SIDE, len(background)), np.float32)]
    for block in np.ndindex(*(ceil_div(side, _BLOCK) for side in size)):
        first = np.multiply(block, _BLOCK)
        part = bricks[tuple(slice(start, start + _BLOCK) for start in first)]
        dense = read(origin + first * BRICK, np.multiply(part.shape, BRICK) + 1)
        if (differs := (dense != np.array(background, np.float32)).any(-1)).any():
            is_used = _windows(differs).any((3, 4, 5))
            found.append(np.moveaxis(_windows(dense)[is_used], 1, -1))
            part[is_used] = np.arange(count, count := count + len(found[-1]))
    values = np.nan_to_num(np.concatenate(found), copy=False, posinf=0, neginf=0)
    if half and np.abs(values).max(initial=0) <= _MAX_HALF:
        values = values.astype(np.float16)
    shifted = np.column_stack([to_object[:, :3], to_object @ (*origin, 1)]).astype(np.float32)
    return Grid(
        shifted,
        bricks,
        np.ascontiguousarray(values),
        tuple(map(float, background)),
        tuple((high - origin + 1).tolist()),
    )


def _windows(dense: np.ndarray) -> np.ndarray:
    return sliding_window_view(dense, (_SIDE,) * 3, (0, 1, 2))[::BRICK, ::BRICK, ::BRICK]


def dense_grid(values: np.ndarray, to_object: np.ndarray, *, half: bool = True) -> Grid:
    """Of an array (x, y, z, channels), with zero around it."""
    padded = np.pad(values.astype(np.float32), [(1, _SIDE)] * 3 + [(0, 0)])

    def read(start: np.ndarray, size: np.ndarray) -> np.ndarray:
        return padded[tuple(map(slice, start + 1, start + 1 + size))]

    is_set = values.any(3)
    used = [np.flatnonzero(is_set.any(others)) for others in ((1, 2), (0, 2), (0, 1))]
    low, high = zip(*((each[0], each[-1]) if len(each) else (0, 0) for each in used), strict=True)
    return sparse_grid(read, low, high, to_object, (0,) * values.shape[3], half=half)


def _outermost(grid: Grid, axis: int, step: int, clipping: float) -> int | None:
    """The first voxel above `clipping`, going along an axis in the direction of `step`."""
    for index in range(grid.bricks.shape[axis])[::step]:
        rows = grid.bricks.take(index, axis)
        is_above = np.abs(grid.values[rows[rows != NONE]]) > np.float32(clipping)
        if len(found := np.flatnonzero(np.moveaxis(is_above, axis + 1, 0).any((1, 2, 3, 4)))):
            return index * BRICK + int(found[::step][0])
    return None


def occupied_box(grid: Grid, clipping: float = 0) -> np.ndarray:
    """The eight corners of the grid's bounds, in object space.

    With `clipping`, of the voxels whose size is above it. There may be none, and then no corners.
    """
    low, high = np.zeros(3), np.array(grid.extent)
    if clipping and not any(grid.background):
        ends = [[_outermost(grid, axis, step, clipping) for axis in range(3)] for step in (1, -1)]
        if None in ends[0]:
            return np.zeros((0, 3))
        low, high = np.array(ends) + np.array([[-1], [1]])
    corners = np.where(list(np.ndindex(2, 2, 2)), high, low)
    return np.column_stack([corners, np.ones(8)]) @ grid.to_object.T

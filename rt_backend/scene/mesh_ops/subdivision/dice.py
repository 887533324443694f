"""Where the vertices of subpatches are: along their sides, and in a grid inside each."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property, partial

import numpy as np

from ....util.threads import in_chunks, in_parallel
from ...limits import TRIANGLES
from .edge_factors import Lines
from .edge_table import EdgeTable
from .patches import Points
from .split import Subpatches

CHUNK = 1 << 17
"""The triangles or vertices that a thread makes at a time."""


def groups(*columns: np.ndarray) -> Iterator[tuple[list[int], np.ndarray]]:
    """Each combination of values, and the indices that have it."""
    if not len(columns[0]):
        return
    keys = np.ravel_multi_index(columns, [int(each.max()) + 1 for each in columns])
    keys = keys.astype(np.min_scalar_type(keys.max()))  # NumPy sorts short integers by radix
    order = np.argsort(keys, kind="stable")
    for group in np.split(order, np.flatnonzero(np.diff(keys[order])) + 1):
        yield [int(each[group[0]]) for each in columns], group


def chunks(group: np.ndarray, size_of_each: int) -> Iterator[np.ndarray]:
    step = max(CHUNK // size_of_each, 1)
    return (group[start : start + step] for start in range(0, len(group), step))


def _fill_lines(lines: Lines, counts: np.ndarray, out: Points, with_ends: bool) -> None:
    """With that many evenly spaced points on each."""
    segments = (counts - 1).clip(1) if with_ends else counts + 1
    steps = (lines.ends - lines.starts) / segments.astype(np.float32)
    owners = np.arange(len(counts)).repeat(counts)
    numbers = np.arange(not with_ends, len(owners) + (not with_ends))
    numbers -= (np.cumsum(counts) - counts)[owners]
    out.patches[:] = lines.patches[owners]
    out.places[:] = lines.starts[owners] + steps[owners] * numbers.astype(np.float32)


class Dicing:
    """Its vertices are the edge table's, and then the grids'.

    For values that differ between faces there are corners: a row for each side of each subpatch,
    and then the grids' vertices again.
    """

    def __init__(self, subpatches: Subpatches, table: EdgeTable) -> None:
        self.subpatches, self.table = subpatches, table
        self.factors = factors = table.factors[subpatches.sides >> 1]
        self.widths, self.heights = np.maximum(factors[:2], factors[2:]) - 1
        """The grids' vertices along sides 0 and 1."""
        sizes = self.widths.astype(np.int64) * self.heights
        self.triangle_counts = 2 * sizes + factors.sum(0) - 2
        TRIANGLES.check(int(self.triangle_counts.sum()))
        self.with_grid = chosen = np.flatnonzero(sizes)
        by_size = groups(self.widths[chosen], self.heights[chosen])
        self.grids = [(width, height, chosen[group]) for (width, height), group in by_size]
        order = np.concatenate([chosen[:0], *(group for *_, group in self.grids)])
        self.grid_firsts = np.zeros(len(sizes), np.int32)
        self.grid_firsts[order] = np.cumsum(sizes[order]) - sizes[order]
        self._grid_vertices = int(sizes.sum())

    def _fill_grids(self, width: int, height: int, chunk: np.ndarray, out: Points) -> None:
        u, v = (np.arange(1, n + 1, dtype=np.float32) / (n + 1) for n in (width, height))
        a, b, c, d = self.subpatches.places[:, chunk, None]
        bottom, top = a + (b - a) * u, d + (c - d) * u
        first = self.grid_firsts[chunk[0]]
        patches, places = out.part(slice(first, first + len(chunk) * width * height))
        patches.reshape(len(chunk), -1)[:] = self.subpatches.patches[chunk, None]
        places = places.reshape(len(chunk), height, width)
        np.multiply((top - bottom)[:, None], v[:, None], out=places)
        places += bottom[:, None]

    def _points(self, lines: Lines, counts: np.ndarray, with_ends: bool) -> Points:
        firsts = np.concatenate([[0], np.cumsum(counts)])
        total = firsts[-1] + self._grid_vertices
        points = Points(np.empty(total, np.int32), np.empty(total, np.complex64))

        def fill(chunk: slice) -> None:
            out = points.part(slice(firsts[chunk.start], firsts[chunk.stop]))
            _fill_lines(lines.part(chunk), counts[chunk], out, with_ends)

        in_chunks(fill, len(counts), CHUNK // 4)
        in_grids = points.part(slice(firsts[-1], None))
        fills = [
            partial(self._fill_grids, width, height, chunk, in_grids)
            for width, height, group in self.grids
            for chunk in chunks(group, width * height)
        ]
        in_parallel(fills, total > CHUNK)
        return points

    @cached_property
    def vertex_points(self) -> Points:
        lines, counts = zip(*self.table.runs, strict=True)
        joined = Lines(*map(np.concatenate, zip(*lines, strict=True)))
        return self._points(joined, np.concatenate(counts), with_ends=False)

    @cached_property
    def corner_points(self) -> Points:
        patches, places, _ = self.subpatches
        lines = Lines(np.tile(patches, 4), places.ravel(), np.roll(places, -1, 0).ravel())
        return self._points(lines, self.factors.ravel() + 1, with_ends=True)

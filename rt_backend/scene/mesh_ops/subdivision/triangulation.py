"""The triangles of diced subpatches: a grid, and four strips that stitch it to the sides.

A subpatch that is one segment wide is a single strip. Grids of one size share a pattern of
triangles, and so do strips.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cached_property, lru_cache, partial
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ....util.threads import in_chunks, in_parallel
from .dice import CHUNK, Dicing, chunks, groups
from .edge_table import POINT

# The kinds of strip: beside a grid, between two sides, and between two that meet at one end.
_INSET, _OPEN, _POINTED_START, _POINTED_END = range(4)
_TIE_BREAK = 1.0001  # so that rounding does not choose the diagonals of a rectangle


class _Rows(NamedTuple):
    """Of vertices. All but the first and the last are evenly numbered."""

    segments: np.ndarray
    first: np.ndarray
    second: np.ndarray
    step: np.ndarray
    last: np.ndarray

    def vertices(self, chosen: np.ndarray) -> np.ndarray:
        """Of rows that are equally long, (vertices, rows)."""
        steps = np.arange(-1, self.segments[chosen[0]], dtype=np.int32)[:, None]
        vertices = self.second[chosen] + self.step[chosen] * steps
        vertices[0], vertices[-1] = self.first[chosen], self.last[chosen]
        return vertices

    def backwards(self) -> _Rows:
        second = self.second + self.step * (self.segments - 2)
        return _Rows(self.segments, self.last, second, -self.step, self.first)


def _even_rows(segments: np.ndarray, first: np.ndarray, step: np.ndarray) -> _Rows:
    return _Rows(segments, first, first + step, step, first + step * segments)


class _Batch(NamedTuple):
    """Grids or strips that have the same pattern of triangles."""

    starts: np.ndarray
    """The number of each one's first triangle."""
    make: Callable[[], np.ndarray]
    """Their vertices, (grids or strips, 3 * triangles)."""

    def write(self, triangles: np.ndarray) -> None:
        vertices = self.make()
        windows = sliding_window_view(triangles.ravel(), vertices.shape[1], writeable=True)
        windows[3 * self.starts] = vertices


def _grid_vertices(width: int, height: int, firsts: np.ndarray) -> np.ndarray:
    cells = np.arange(width * height, dtype=np.int32).reshape(height, width)[:-1, :-1]
    pattern = cells[..., None] + np.array([0, 1, width + 1, 0, width + 1, width], np.int32)
    return firsts[:, None] + pattern.ravel()


@lru_cache(4096)
def _strip_pattern(kind: int, is_flipped: int, inner: int, outer: int) -> np.ndarray:
    """Between rows of that many segments, whose vertices are numbered from the inner row's first.

    Each segment makes a triangle, in the order of their middles along the strip. Of two that
    are level, the inner one comes first unless the strip `is_flipped`.
    """
    inset = int(kind == _INSET)
    of_inner = (2 * (np.arange(inner) + inset) + 1) * outer + is_flipped
    of_outer = (2 * np.arange(outer) + 1) * (inner + 2 * inset)
    if kind == _POINTED_START:
        of_inner[0] = of_outer[0] = -1
    elif kind == _POINTED_END:
        of_inner[-1] = of_outer[-1] = 2 * inner * outer
    is_inner = np.argsort(np.concatenate([of_inner, of_outer]), kind="stable") < inner
    on_inner = np.cumsum(is_inner) - is_inner
    on_outer = inner + 1 + np.arange(len(is_inner)) - on_inner
    triangles = np.column_stack([on_inner, on_outer, np.where(is_inner, on_inner, on_outer) + 1])
    return triangles[int(kind == _POINTED_START) : -1 if kind == _POINTED_END else None].ravel()


def _strip_vertices(
    pattern: np.ndarray, inner: _Rows, outer: _Rows, chosen: np.ndarray
) -> np.ndarray:
    return np.concatenate([inner.vertices(chosen), outer.vertices(chosen)]).take(pattern, 0).T


def _strips(
    starts: np.ndarray, kinds: np.ndarray, is_flipped: np.ndarray, inner: _Rows, outer: _Rows
) -> Iterator[_Batch]:
    for key, group in groups(kinds, is_flipped, inner.segments, outer.segments):
        if len(pattern := _strip_pattern(*key)):
            for chunk in chunks(group, len(pattern) // 3):
                yield _Batch(starts[chunk], partial(_strip_vertices, pattern, inner, outer, chunk))


def _vertex_rows(dicing: Dicing) -> _Rows:
    """Of the sides, (4, subpatches)."""
    table, sides = dicing.table, dicing.subpatches.sides
    backwards, first = sides & 1, table.vertices_of(sides)
    second = table.inner_vertices[sides >> 1] + backwards * (dicing.factors - 2)
    return _Rows(dicing.factors, first, second, 1 - 2 * backwards, np.roll(first, -1, 0))


def _skews(corners: np.ndarray, positions: np.ndarray) -> np.ndarray:
    """Whether each subpatch's diagonal from corner 1 is the shorter, and whether the other is."""
    skews = np.empty((2, corners.shape[1]), bool)

    def measure(chunk: slice) -> None:
        points = positions.take(corners[:, chunk], 0)
        diagonals = points[:2] - points[2:]
        squares = np.einsum("dni,dni->dn", diagonals, diagonals)
        skews[:, chunk] = squares[::-1] * _TIE_BREAK < squares

    in_chunks(measure, corners.shape[1], CHUNK // 4)
    return skews


class Triangulation:
    """Triangles are in the order of their faces.

    So where displacement differs across a seam, all its vertices follow the same face.
    """

    def __init__(self, dicing: Dicing, positions: np.ndarray) -> None:
        self._dicing, sides = dicing, _vertex_rows(dicing)
        self._skews = _skews(sides.first, positions)
        self._starts = np.cumsum(dicing.triangle_counts) - dicing.triangle_counts
        self.triangles = self._triangulate(sides, dicing.table.vertex_count)

    def _narrow_batches(self, sides: _Rows) -> Iterator[_Batch]:
        chosen = np.flatnonzero((self._dicing.widths == 0) | (self._dicing.heights == 0))
        side = (self._dicing.heights[chosen] > 0).astype(int)
        outer, inner = (_Rows(*(each[k, chosen] for each in sides)) for k in (side, side + 2))
        is_pointed = [sides.segments[side + turn, chosen] == POINT for turn in (-1, 1)]
        kinds = np.select(is_pointed, [_POINTED_START, _POINTED_END], _OPEN)
        starts, is_flipped = self._starts[chosen], self._skews[side, chosen]
        yield from _strips(starts, kinds, is_flipped, inner.backwards(), outer)

    def _grid_batches(self, firsts: np.ndarray) -> Iterator[_Batch]:
        """A subpatch's grid comes after its four strips."""
        for width, height, group in self._dicing.grids:
            if count := 2 * (width - 1) * (height - 1):
                for chunk in chunks(group, count):
                    starts = self._starts[chunk] + self._dicing.triangle_counts[chunk] - count
                    yield _Batch(starts, partial(_grid_vertices, width, height, firsts[chunk]))

    def _border_batches(self, sides: _Rows, firsts: np.ndarray, side: int) -> Iterator[_Batch]:
        chosen = self._dicing.with_grid
        width, height = self._dicing.widths[chosen], self._dicing.heights[chosen]
        first = firsts[chosen] + (side in (1, 2)) * (width - 1) + (side > 1) * (height - 1) * width
        lengths, step = (width - 1, height - 1), width if side % 2 else np.ones_like(width)
        inner = _even_rows(lengths[side % 2], first, -step if side > 1 else step)
        outer = _Rows(*(each[side][chosen] for each in sides))
        earlier = (sides.segments[k][chosen] + lengths[k % 2] for k in range(side))
        starts, kinds = sum(earlier, self._starts[chosen]), np.full_like(width, _INSET)
        yield from _strips(starts, kinds, self._skews[side % 2, chosen], inner, outer)

    def _triangulate(self, sides: _Rows, first: int) -> np.ndarray:
        """`first` is the number of the grids' first vertex."""
        firsts, is_large = self._dicing.grid_firsts + np.int32(first), first > CHUNK
        plans = [
            self._grid_batches(firsts),
            *(self._border_batches(sides, firsts, side) for side in range(4)),
            self._narrow_batches(sides),
        ]
        planned = in_parallel([partial(tuple, each) for each in plans], is_large)
        triangles = np.empty((self._dicing.triangle_counts.sum(), 3), np.int32)
        in_parallel([partial(each.write, triangles) for plan in planned for each in plan], is_large)
        return triangles.view(np.uint32)

    @cached_property
    def corners(self) -> np.ndarray:
        """Like `triangles`, for the corner points."""
        factors = self._dicing.factors
        ends = np.cumsum(factors + 1, dtype=np.int32).reshape(4, -1)
        rows = _even_rows(factors, ends - factors - 1, np.ones_like(ends))
        return self._triangulate(rows, ends[-1, -1])

    def on_triangles(self, values: np.ndarray) -> np.ndarray:
        """From a row for each patch."""
        return values[self._dicing.subpatches.patches].repeat(self._dicing.triangle_counts, 0)

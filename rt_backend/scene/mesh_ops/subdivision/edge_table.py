"""The edges of subpatches. Neighbours share an edge and its vertices, so no crack can open.

A side is an edge as one subpatch runs along it: twice the edge's number, plus 1 if backwards.
"""

from __future__ import annotations

import numpy as np

from .edge_factors import NON_UNIFORM, EdgeFactors, Lines

POINT = 0
"""The factor of the side that a triangular subpatch lacks."""

_COLUMNS = {
    "start_vertices": np.int32,
    "end_vertices": np.int32,
    "inner_vertices": np.int32,
    "factors": np.int32,
    "lengths": np.float32,
    "halves": np.int32,
    "patches": np.int32,
    "starts": np.complex64,
    "ends": np.complex64,
}


class EdgeTable:
    """Its columns are longer than the number of edges."""

    start_vertices: np.ndarray
    end_vertices: np.ndarray
    inner_vertices: np.ndarray
    """The first of those between the two, which are consecutive."""
    factors: np.ndarray
    lengths: np.ndarray
    """Or 0 if it was not measured."""
    halves: np.ndarray
    """The first of two, or 0 until the edge is split."""
    patches: np.ndarray
    starts: np.ndarray
    ends: np.ndarray

    def __init__(self, edge_factors: EdgeFactors) -> None:
        self.edge_factors = edge_factors
        self.runs: list[tuple[Lines, np.ndarray]] = []
        """All vertices in order: lines, and how many divide each evenly."""
        self.vertex_count = self._count = 0
        vars(self).update({name: np.empty(0, dtype) for name, dtype in _COLUMNS.items()})

    def add_vertices(self, lines: Lines, counts: np.ndarray | int = 1) -> np.ndarray:
        """Returns the first on each line."""
        counts = np.broadcast_to(counts, lines.patches.shape)
        self.runs.append((lines, counts))
        firsts = self.vertex_count + np.cumsum(counts) - counts
        self.vertex_count += int(counts.sum())
        return firsts

    def add(
        self,
        lines: Lines,
        vertices: tuple[np.ndarray, np.ndarray],
        factors: np.ndarray,
        lengths: np.ndarray | float = 0,
        inner_vertices: np.ndarray | None = None,
    ) -> np.ndarray:
        """Returns the new edges. Without inner vertices, they get new ones."""
        if inner_vertices is None:
            inner_vertices = self.add_vertices(lines, (factors - 1).clip(0))
        first, self._count = self._count, self._count + len(factors)
        new = *vertices, inner_vertices, factors, lengths, 0, *lines
        for (name, dtype), values in zip(_COLUMNS.items(), new, strict=True):
            if len(column := getattr(self, name)) < self._count:
                column, old = np.empty(4 * self._count, dtype), column
                column[:first] = old[:first]
                setattr(self, name, column)
            column[first : self._count] = values
        return np.arange(first, self._count, dtype=np.int32)

    def vertices_of(self, sides: np.ndarray) -> np.ndarray:
        """Where they start."""
        return np.where(sides & 1, self.end_vertices[sides >> 1], self.start_vertices[sides >> 1])

    def halves_of(self, sides: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """As sides, in the order in which they are passed."""
        first, backwards = self.halves[sides >> 1], sides & 1
        return 2 * (first + backwards) + backwards, 2 * (first + 1 - backwards) + backwards

    def _lines(self, edges: np.ndarray) -> Lines:
        return Lines(self.patches[edges], self.starts[edges], self.ends[edges])

    def halved_vertices(self, edges: np.ndarray, cuts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        starts = np.column_stack([self.start_vertices[edges], cuts])
        return starts.ravel(), np.column_stack([cuts, self.end_vertices[edges]]).ravel()

    def split(self, edges: np.ndarray) -> None:
        """Those that have no halves yet get them. A uniform edge is cut at one of its vertices."""
        is_new = np.zeros(self._count, bool)
        is_new[edges[self.halves[edges] == 0]] = True
        edges = np.flatnonzero(is_new)
        is_uniform = self.factors[edges] != NON_UNIFORM
        if len(chosen := edges[~is_uniform]):
            lines = self._lines(chosen)
            vertices = self.halved_vertices(chosen, self.add_vertices(lines))
            halves = self.add(lines.halves(), vertices, *self.edge_factors(lines.halves()))
            self.halves[chosen] = halves[::2]
        if len(chosen := edges[is_uniform]):
            lines, whole, inner = (
                self._lines(chosen),
                self.factors[chosen],
                self.inner_vertices[chosen],
            )
            first = whole // 2
            halves = self.add(
                lines.halves(lines.starts + (lines.ends - lines.starts) * (first / whole)),
                self.halved_vertices(chosen, inner + first - 1),
                np.column_stack([first, whole - first]).ravel(),
                inner_vertices=np.column_stack([inner, inner + first]).ravel(),
            )
            self.halves[chosen] = halves[::2]

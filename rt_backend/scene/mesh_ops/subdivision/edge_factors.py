"""How many segments a line across a patch needs: the test of DiagSplit, with Cycles' constants."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ....util.threads import in_chunks
from .dicing_camera import DicingCamera, transformed
from .patches import Patches, Points, Surface

NON_UNIFORM = -1
"""The factor of an edge that has to be halved, because it is long or unevenly stretched."""
MAX_SEGMENTS = 8
_COARSE_SUBDIVISIONS = 5  # up to here, quads are large enough for their diagonals to show
_CHUNK = 1 << 14


class Lines(NamedTuple):
    patches: np.ndarray
    starts: np.ndarray
    ends: np.ndarray

    def part(self, chosen: slice | np.ndarray) -> Lines:
        return Lines(*(each[chosen] for each in self))

    def halves(self, cuts: np.ndarray | None = None) -> Lines:
        """The two of each line are adjacent."""
        cuts = (self.starts + self.ends) / 2 if cuts is None else cuts
        pairs = (self.starts, cuts), (cuts, self.ends)
        return Lines(self.patches.repeat(2), *(np.column_stack(each).ravel() for each in pairs))


@dataclass(frozen=True)
class EdgeFactors:
    patches: Patches
    surface: Surface
    edge_length: float
    max_subdivisions: int
    view: tuple[DicingCamera, np.ndarray] | None
    """With a camera and the matrix to its space, the edge length is in pixels."""

    def _measure(self, lines: Lines) -> np.ndarray:
        """The segments that each half of a line needs, and the line's length."""
        result = np.empty((3, len(lines.patches)), np.float32)

        def measure(chunk: slice) -> None:
            patches, starts, ends = lines.part(chunk)
            places = np.concatenate([starts, (starts + ends) / 2, ends])
            points = self.surface(Points(np.tile(patches, 3), places))
            points = transformed(self.view[1], points) if self.view else points
            first, second = points[:, : 2 * len(patches)], points[:, len(patches) :]
            lengths = np.linalg.norm(second - first, axis=0)
            result[2, chunk] = lengths.reshape(2, -1).sum(0)
            if self.view:
                lengths /= self.view[0].pixel_sizes((first + second) / 2).clip(1e-20)
            result[:2, chunk] = lengths.reshape(2, -1) / self.edge_length

        in_chunks(measure, len(lines.patches), _CHUNK)
        return np.nan_to_num(result, copy=False, posinf=0)

    def _limits(self, lines: Lines) -> np.ndarray:
        """An n-gon's patches span half of its edges."""
        scales = np.where(self.patches.is_quad[lines.patches], 1, 0.5) * 2**self.max_subdivisions
        return np.floor(scales * abs(lines.ends - lines.starts)).clip(1)

    def __call__(self, lines: Lines) -> tuple[np.ndarray, np.ndarray]:
        """The factors, some of which are NON_UNIFORM, and the lengths."""
        (first, second, lengths), limits = self._measure(lines), self._limits(lines)
        most = np.ceil(2 * np.maximum(first, second)).clip(1)
        must_split = (most - np.ceil(first + second) > 1) | (most > MAX_SEGMENTS)
        must_split &= limits > 1
        if self.max_subdivisions > _COARSE_SUBDIVISIONS:
            # Halving a line whose halves are both at their limit gives the same vertices, slowly.
            must_split &= (limits > MAX_SEGMENTS) | (2 * np.minimum(first, second) < limits)
        return np.where(must_split, NON_UNIFORM, np.minimum(most, limits)).astype(np.int32), lengths

    def uniform(self, lines: Lines) -> tuple[np.ndarray, np.ndarray]:
        """The same, where a line that is unevenly stretched gets the sum of its halves' factors."""
        (first, second, lengths), limits = self._measure(lines), self._limits(lines)
        most = np.ceil(2 * np.maximum(first, second)).clip(1)
        if (is_uneven := (most - np.ceil(first + second) > 1) & (limits > 1)).any():
            halves = self.uniform(lines.part(is_uneven).halves())
            most[is_uneven], lengths[is_uneven] = (each.reshape(-1, 2).sum(1) for each in halves)
        return np.minimum(most, limits).astype(np.int32), lengths

"""Hair and points, as boxes for the hierarchies. shaders/trace/strands.glsl finds what is in one.

A thin diagonal segment fills little of its box, so segments are cut into equal pieces, and each
piece is a primitive. Only the boxes know of the cuts: shaders read the control points.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...kernel.structs import SegmentFlag, Shape
from ...scene import Mesh, Strands

_TUBE_STEP_BITS = 4
_CONE_STEP_BITS = 2  # which are in line, and only serve to cut it
_MAX_PIECE_BITS = 2
_MAX_PIECES = 1 << 23  # beyond which no more cuts are made
_MIN_GAIN = 0.75
_SAMPLED_SEGMENTS = 4096
_VERTEX_BITS = SegmentFlag.STARTS_STRAND.value - 1
# The coefficients of 1, u, u² and u³, from four control points.
_CATMULL_ROM = np.array([[0, 2, 0, 0], [-1, 0, 1, 0], [2, -5, 4, -1], [-1, 3, -3, 1]]) / 2
_LINE = np.array([[0, 1, 0, 0], [0, -1, 1, 0], [0, 0, 0, 0], [0, 0, 0, 0]])


def segments_of(starts: np.ndarray) -> np.ndarray:
    """For each, its first vertex with its `SegmentFlag`, and its strand."""
    counts = np.diff(starts).astype(np.int64)
    strands = np.repeat(np.arange(len(counts)), counts)
    first = np.flatnonzero(strands[1:] == strands[:-1])
    strands = strands[first]
    flags = SegmentFlag.STARTS_STRAND.value * (first == starts[strands])
    flags |= SegmentFlag.ENDS_STRAND.value * (first + 2 == starts[strands + 1])
    return np.stack([first | flags, strands], 1).astype(np.uint32)


def _controls(segments: np.ndarray, spheres: np.ndarray) -> np.ndarray:
    """(4, segments, 4). A strand's ends count twice."""
    words = segments[:, 0]
    first = words & np.uint32(_VERTEX_BITS)
    before = first - (words & np.uint32(SegmentFlag.STARTS_STRAND.value) == 0)
    after = first + 1 + (words & np.uint32(SegmentFlag.ENDS_STRAND.value) == 0)
    return spheres.take(np.stack([before, first, first + 1, after]), 0)


@dataclass(frozen=True, eq=False)
class Pieces:
    shape: Shape
    segments: np.ndarray
    """None at all for spheres, each of which is a primitive."""
    count: int
    step_bits: int = 0
    """A segment is traced as a chain of this power of two of straight steps."""
    piece_bits: int = 0

    def _weights(self, u: np.ndarray, derivative: bool = False) -> np.ndarray:
        """Of the four control points, at places along a segment."""
        zero = np.zeros_like(u)
        powers = [zero, zero + 1, 2 * u, 3 * u**2] if derivative else [zero + 1, u, u**2, u**3]
        return np.stack(powers, -1) @ (_LINE if self.shape == Shape.CONE else _CATMULL_ROM)

    def _hull(self, piece: int) -> np.ndarray:
        """The weights of some points between which a piece stays."""
        ends = np.array([piece, piece + 1]) / (1 << self.piece_bits)
        weights = self._weights(ends)
        if self.piece_bits == self.step_bits:
            return weights
        handles = self._weights(ends, derivative=True) * [[1], [-1]] / (3 << self.piece_bits)
        return np.concatenate([weights, weights + handles])

    def boxes(self, spheres: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The low and the high corner of each primitive. `spheres` has a row for each vertex."""
        if self.shape == Shape.SPHERE:
            return spheres[:, :3] - spheres[:, 3:], spheres[:, :3] + spheres[:, 3:]
        controls = _controls(self.segments, spheres)
        low, high = np.empty((2, len(self.segments), 1 << self.piece_bits, 3), np.float32)
        for piece in range(1 << self.piece_bits):
            hull = np.tensordot(self._hull(piece).astype(np.float32), controls, 1)
            least, most = hull.min(0), hull.max(0)
            radii = most[:, 3:].clip(0)
            low[:, piece], high[:, piece] = least[:, :3] - radii, most[:, :3] + radii
        return low.reshape(-1, 3), high.reshape(-1, 3)

    def outline(self, spheres: np.ndarray) -> np.ndarray:
        """Two corners of a box around all primitives, which is sooner had than their own boxes."""
        axes = np.ascontiguousarray(spheres.T)
        corners = np.stack([(axes[:3] - axes[3]).min(1), (axes[:3] + axes[3]).max(1)])
        if self.shape in (Shape.RIBBON, Shape.TUBE):
            # A spline passes its control points by at most a quarter of the longest segment.
            is_segment = np.zeros(len(spheres) - 1, bool)
            is_segment[self.segments[:, 0] & np.uint32(_VERTEX_BITS)] = True
            longest = (np.abs(np.diff(axes)) * is_segment).max(1, initial=0)
            corners += np.outer([-0.25, 0.25], longest[:3] + longest[3])
        return corners

    def on_axis(self, spheres: np.ndarray, primitives: np.ndarray, u: np.ndarray) -> np.ndarray:
        """The sphere at `u` of each primitive's segment, and its change there: (2, count, 4)."""
        if self.shape == Shape.SPHERE:
            return np.stack([spheres[primitives], np.zeros((len(primitives), 4))])
        steps = 1 << self.step_bits
        step = np.floor(u * steps).clip(0, steps - 1)
        controls = _controls(self.segments[primitives >> self.piece_bits], spheres)
        start, end = np.einsum(
            "enc,cni->eni", self._weights(np.stack([step, step + 1]) / steps), controls
        )
        return np.stack([start + (u * steps - step)[:, None] * (end - start), end - start])


def _area(pieces: Pieces, spheres: np.ndarray) -> float:
    """Of all boxes, with which the number that a ray enters grows."""
    low, high = pieces.boxes(spheres)
    sides = (high - low).astype(np.float64)
    return float((sides * np.roll(sides, 1, 1)).sum())


def cut(strands: Strands, spheres: np.ndarray) -> Pieces:
    """Halves the pieces for as long as that makes their boxes much harder to hit."""
    shape = Shape[strands.shape]
    if strands.starts is None:
        return Pieces(shape, np.zeros((0, 2), np.uint32), len(spheres))
    segments = segments_of(strands.starts)
    fixed = {Shape.TUBE: _TUBE_STEP_BITS, Shape.CONE: _CONE_STEP_BITS}
    step_bits = fixed.get(shape, strands.subdivisions)
    sample = segments[:: len(segments) // _SAMPLED_SEGMENTS + 1]

    def area(piece_bits: int) -> float:
        return _area(Pieces(shape, sample, 0, step_bits, piece_bits), spheres)

    bits, max_bits = 0, min(step_bits, _MAX_PIECE_BITS)
    while (
        bits < max_bits
        and len(segments) << bits + 1 <= _MAX_PIECES
        and area(bits + 1) < _MIN_GAIN * area(bits)
    ):
        bits += 1
    return Pieces(shape, segments, len(segments) << bits, step_bits, bits)


def max_primitives(mesh: Mesh) -> int:
    """That a mesh of any kind can come to."""
    count = mesh.face_count
    if mesh.strands is None or mesh.strands.starts is None:
        return count
    return min(count << _MAX_PIECE_BITS, max(count, _MAX_PIECES))


def has_same_layout(old: Strands | None, new: Strands | None) -> bool:
    """Whether the pieces of one serve the other."""
    if old is None or new is None:
        return old is new
    return (old.shape, old.subdivisions) == (new.shape, new.subdivisions) and (
        old.starts is None or new.starts is None or np.array_equal(old.starts, new.starts)
    )


def drawable(positions: np.ndarray, strands: Strands, farthest: float) -> np.ndarray:
    """A sphere for each vertex. A strand with one that is not finite shrinks to nothing."""
    spheres = np.concatenate([positions, np.abs(strands.radii)[:, None]], 1)
    if spheres.min() > -farthest and spheres.max() < farthest:
        return spheres
    is_good = (np.abs(spheres) < farthest).all(1)
    if strands.starts is not None:
        starts = strands.starts.astype(np.int64)
        faults = np.concatenate([[0], np.cumsum(~is_good)])
        is_good = np.repeat(np.diff(faults[starts]) == 0, np.diff(starts))
    spheres[~is_good, :3] = spheres[is_good.argmax(), :3] if is_good.any() else 0
    spheres[~is_good, 3] = 0
    return spheres

"""A mesh on the GPU, with a class for each kind of primitive."""

from __future__ import annotations

from abc import ABC, abstractmethod

import numpy as np

from ...gpu.memory import BufferRange
from ...scene import Mesh, Strands
from ...scene.mesh_ops.bulk import bounds_of, reach_of
from .strands import cut, drawable, has_same_layout

FARTHEST = 1e18  # the square of such a coordinate still fits a float

Boxes = tuple[np.ndarray, np.ndarray]
"""The low and the high corner of each."""


class ResidentMesh(ABC):
    """`Meshes` gives it its row and its ranges."""

    source: Mesh
    positions: np.ndarray
    row: int
    position_range: BufferRange
    index_range: BufferRange

    def __init__(self, source: Mesh, positions: np.ndarray, indices: np.ndarray) -> None:
        self.shading_arrays: list[np.ndarray] = []
        self.indices = indices
        self._set_shape(source, positions)

    @property
    @abstractmethod
    def primitive_count(self) -> int: ...

    @property
    @abstractmethod
    def layout(self) -> tuple[int, int, int]:
        """The `shape`, `step_bits` and `piece_bits` of its row in the table of meshes."""

    @abstractmethod
    def boxes(self, positions: np.ndarray) -> Boxes:
        """Of its primitives, with its own positions or those of a motion key."""

    @abstractmethod
    def positions_for(self, mesh: Mesh) -> np.ndarray | None:
        """Those of another mesh, if its topology is the same."""

    def _outline(self, positions: np.ndarray) -> np.ndarray:
        """Points whose box holds all primitives."""
        return positions

    def _with_radii(self, keys: np.ndarray) -> np.ndarray:
        return keys

    def deform(self, source: Mesh, positions: np.ndarray) -> bool:
        """Takes what `positions_for` gave. Returns whether the shape has changed."""
        if source.motion or self.source.motion or not np.array_equal(positions, self.positions):
            self._set_shape(source, positions)
            return True
        self.source = source
        return False

    def _set_shape(self, source: Mesh, positions: np.ndarray) -> None:
        self.source, self.positions = source, positions
        self.keyed_positions: np.ndarray | None = None
        self._bounds: np.ndarray | None = None
        if source.motion:
            keys = self._with_radii(source.motion.positions)
            if not is_finite(keys):
                keys = np.where((np.abs(keys) < FARTHEST).all(2, keepdims=True), keys, positions)
            self.keyed_positions = keys

    @property
    def bounds(self) -> np.ndarray:
        """The low and the high corner of all its shapes."""
        if self._bounds is None:
            keys = () if self.keyed_positions is None else self.keyed_positions
            boxes = [bounds_of(self._outline(each)) for each in (self.positions, *keys)]
            self._bounds = bounds_of(np.concatenate(boxes)) if len(keys) else boxes[0]
        return self._bounds


class TriangleMesh(ResidentMesh):
    """A triangle that is not finite is collapsed to a point."""

    def __init__(self, source: Mesh) -> None:
        super().__init__(source, *_finite(source))

    @property
    def primitive_count(self) -> int:
        return len(self.indices)

    @property
    def layout(self) -> tuple[int, int, int]:
        return 0, 0, 0

    def boxes(self, positions: np.ndarray) -> Boxes:
        a, b, c = (positions.take(corner, 0) for corner in self.indices.T)
        return np.minimum(np.minimum(a, b), c), np.maximum(np.maximum(a, b), c)

    def positions_for(self, mesh: Mesh) -> np.ndarray | None:
        if mesh.strands or len(mesh.positions) != len(self.positions):
            return None
        positions, triangles = _finite(mesh)
        return positions if np.array_equal(triangles, self.indices) else None


class StrandMesh(ResidentMesh):
    """Hair or points. A position has the radius as its fourth component."""

    def __init__(self, source: Mesh, strands: Strands) -> None:
        spheres = drawable(source.positions, strands, FARTHEST)
        self.pieces = cut(strands, spheres)
        super().__init__(source, spheres, self.pieces.segments)

    @property
    def primitive_count(self) -> int:
        return self.pieces.count

    @property
    def layout(self) -> tuple[int, int, int]:
        return self.pieces.shape.value, self.pieces.step_bits, self.pieces.piece_bits

    def boxes(self, positions: np.ndarray) -> Boxes:
        return self.pieces.boxes(positions)

    def positions_for(self, mesh: Mesh) -> np.ndarray | None:
        old, new = self.source.strands, mesh.strands
        if new and len(mesh.positions) == len(self.positions) and has_same_layout(old, new):
            return drawable(mesh.positions, new, FARTHEST)
        return None

    def _outline(self, positions: np.ndarray) -> np.ndarray:
        return self.pieces.outline(positions)

    def _with_radii(self, keys: np.ndarray) -> np.ndarray:
        return np.dstack([keys, np.broadcast_to(self.positions[:, 3], keys.shape[:2])])


def resident_mesh(source: Mesh) -> ResidentMesh:
    return StrandMesh(source, source.strands) if source.strands else TriangleMesh(source)


def is_finite(positions: np.ndarray) -> bool:
    return reach_of(positions) < FARTHEST


def _finite(mesh: Mesh) -> tuple[np.ndarray, np.ndarray]:
    positions, triangles = mesh.positions, mesh.triangles
    if is_finite(positions):
        return positions, triangles
    is_good = (np.abs(positions) < FARTHEST).all(1)
    stand_in = positions[is_good.argmax()] if is_good.any() else np.zeros(3, np.float32)
    is_whole = is_good[triangles].all(1, keepdims=True)
    return np.where(is_good[:, None], positions, stand_in), triangles * is_whole

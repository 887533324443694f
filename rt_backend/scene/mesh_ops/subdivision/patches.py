"""Values at any point of a control mesh's patches: linear ones, and those of the limit surface.

As in Ptex, a quad is one patch, and any other face has a patch for each corner. A place in a patch
is the complex number u + iv.
"""

from __future__ import annotations

from typing import NamedTuple, Protocol

import numpy as np

from ..welding import normalized
from .catmull_clark import Quadtrees
from .polygons import Polygons

CORNERS = np.array([0, 1, 1 + 1j, 1j], np.complex64)
_TO_CHILD = np.array([2, -2j, -2, 2j], np.complex64)
_QUADRANTS = np.array([0, 1, 3, 2])
_PARALLEL = 1e-3  # the sine below which two tangents give no normal
_INWARD = np.float32(1 / 32)


class Points(NamedTuple):
    patches: np.ndarray
    places: np.ndarray
    """Complex64."""

    def part(self, chosen: slice | np.ndarray) -> Points:
        return Points(self.patches[chosen], self.places[chosen])


class Patches:
    def __init__(self, polygons: Polygons) -> None:
        self.polygons = polygons
        in_quad = (polygons.face_sizes == 4)[polygons.faces]
        turns = (np.arange(len(in_quad)) - polygons.face_starts[polygons.faces]) * in_quad
        self.first_corners = np.flatnonzero(turns == 0)
        self.is_quad = in_quad[self.first_corners]
        self.faces = polygons.faces[self.first_corners]
        self.corners = Points(np.cumsum(turns == 0, dtype=np.int32) - 1, CORNERS[turns])
        """Where each corner of the mesh is."""


class Surface(Protocol):
    def __call__(self, points: Points) -> np.ndarray:
        """Float32, (channels, points)."""


class LinearSurface:
    def __init__(self, patches: Patches, values: np.ndarray) -> None:
        """`values` are (channels, corners)."""
        polygons, first = patches.polygons, patches.first_corners
        following = polygons.following[first]
        a, b, c, d = (
            values[:, each]
            for each in (first, following, polygons.following[following], polygons.preceding[first])
        )
        if not (is_quad := patches.is_quad).all():
            b, d = (np.where(is_quad, each, (a + each) / 2) for each in (b, d))
            c = np.where(is_quad, c, polygons.face_means(values)[:, patches.faces])
        self._terms = np.array([a, b - a, d - a, (c - d) - (b - a)], np.float32)

    def __call__(self, points: Points) -> np.ndarray:
        u, v = points.places.real.copy(), points.places.imag.copy()
        result, by_u, by_v, by_both = self._terms.take(points.patches, 2)
        by_both *= v
        by_u += by_both
        by_u *= u
        by_v *= v
        by_u += by_v
        result += by_u
        return result


def _descend(places: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Which child of a quad each is in, and where."""
    children = _QUADRANTS[(places.real > 0.5) + 2 * (places.imag > 0.5)]
    return children, (places - CORNERS[children]) * _TO_CHILD[children]


def _bernstein(t: np.ndarray) -> np.ndarray:
    s = 1 - t
    return np.array([s * s * s, 3 * s * s * t, 3 * s * t * t, t * t * t])


def _bernstein_slopes(t: np.ndarray) -> np.ndarray:
    """A third of the derivatives."""
    s = 1 - t
    return np.array([-s * s, s * (s - 2 * t), t * (2 * s - t), t * t])


def _blend(points: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return np.einsum("i...n,in->...n", points, weights)


class LimitSurface:
    def __init__(self, patches: Patches, trees: Quadtrees, channels: slice = slice(None)) -> None:
        self._patches, self._nodes = patches, trees.nodes
        self._origins = trees.origins[channels]
        self._points = np.ascontiguousarray(trees.points[:, channels])

    def _locate(self, points: Points) -> tuple[np.ndarray, np.ndarray]:
        """The Bézier patch of each point, and the place in it."""
        is_quad = self._patches.is_quad[points.patches]
        children, places = _descend(points.places)
        places = np.where(is_quad, places, points.places)
        nodes = self._nodes[self._patches.first_corners[points.patches] + children * is_quad]
        deeper = np.flatnonzero(nodes < 0)
        while len(deeper):
            children, places[deeper] = _descend(places[deeper])
            nodes[deeper] = found = self._nodes[~nodes[deeper] + children]
            deeper = deeper[found < 0]
        return nodes, places

    def _rows(self, leaves: np.ndarray) -> np.ndarray:
        return self._points.take(leaves, 2).reshape(4, 4, len(self._origins), len(leaves))

    def __call__(self, points: Points) -> np.ndarray:
        leaves, places = self._locate(points)
        along_u = _blend(self._rows(leaves), _bernstein(places.imag))
        return _blend(along_u, _bernstein(places.real)) + self._origins.take(leaves, 1)

    def _frames(self, leaves: np.ndarray, places: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Offsets from the origins, and cross products of unit tangents."""
        rows, u, v = self._rows(leaves), places.real, places.imag
        along_u, weights = _blend(rows, _bernstein(v)), _bernstein(u)
        by_u = normalized(_blend(along_u, _bernstein_slopes(u)))
        by_v = normalized(_blend(_blend(rows, _bernstein_slopes(v)), weights))
        return _blend(along_u, weights), np.cross(by_u, by_v, axis=0)

    def with_normals(self, points: Points) -> tuple[np.ndarray, np.ndarray]:
        """Where a patch is degenerate, as at a rounded corner, the normal is from further in."""
        leaves, places = self._locate(points)
        offsets, normals = self._frames(leaves, places)
        if len(lost := np.flatnonzero(np.einsum("in,in->n", normals, normals) < _PARALLEL**2)):
            inward = places[lost] + _INWARD * (CORNERS[2] / 2 - places[lost])
            normals[:, lost] = self._frames(leaves[lost], inward.astype(np.complex64))[1]
        return offsets + self._origins.take(leaves, 1), normalized(normals)

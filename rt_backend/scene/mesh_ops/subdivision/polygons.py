"""The connectivity of a mesh whose faces have any number of corners."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..welding import edge_keys


class Edges(NamedTuple):
    of_corners: np.ndarray
    """The edge that leaves each corner."""
    first_corners: np.ndarray
    ends: np.ndarray
    """Vertices, (2, edges), in the direction of the first corner."""


@dataclass(frozen=True, eq=False)
class Polygons:
    """Arrays have an item for each corner, unless their names say otherwise."""

    face_sizes: np.ndarray
    vertices: np.ndarray

    @cached_property
    def face_starts(self) -> np.ndarray:
        return np.cumsum(self.face_sizes) - self.face_sizes

    @cached_property
    def faces(self) -> np.ndarray:
        return np.arange(len(self.face_sizes)).repeat(self.face_sizes)

    @cached_property
    def following(self) -> np.ndarray:
        corners = np.arange(1, len(self.vertices) + 1)
        corners[self.face_starts + self.face_sizes - 1] = self.face_starts
        return corners

    @cached_property
    def preceding(self) -> np.ndarray:
        corners = np.arange(-1, len(self.vertices) - 1)
        corners[self.face_starts] = self.face_starts + self.face_sizes - 1
        return corners

    @cached_property
    def edges(self) -> Edges:
        ends = np.stack([self.vertices, self.vertices[self.following]])
        _, first, of_corners = np.unique(edge_keys(*ends), return_index=True, return_inverse=True)
        return Edges(of_corners, first, ends[:, first])

    @cached_property
    def is_boundary(self) -> np.ndarray:
        """Whether the edge that leaves a corner has anything but one face on either side."""
        edges = self.edges.of_corners
        rising = np.bincount(edges, self.vertices < self.vertices[self.following])
        return ((np.bincount(edges) != 2) | (rising != 1))[edges]

    def face_means(self, values: np.ndarray) -> np.ndarray:
        """Of values for the corners, (channels, corners)."""
        return np.add.reduceat(values, self.face_starts, 1, np.float64) / self.face_sizes


def totals(indices: np.ndarray, values: np.ndarray, count: int) -> np.ndarray:
    """The sum of the columns of `values` that have each index."""
    return np.array([np.bincount(indices, channel, count) for channel in values], np.float64)

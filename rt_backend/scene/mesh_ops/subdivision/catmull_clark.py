"""The Catmull-Clark limit surface as bicubic Bézier patches, by feature-adaptive subdivision.

Only the quads at extraordinary vertices and semi-sharp creases are subdivided again (Niessner et
al. 2012), by the rules of DeRose et al. (1998). The others are bicubic exactly. The irregular ones
that remain at the end are approximated as by Loop and Schaefer (2008).
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from .polygons import Polygons, totals

INFINITELY_SHARP = 10
_CREASE_LEVELS = 3  # after this many, Cycles treats a semi-sharp crease as smooth
_LEVELS = 5
_MAX_IRREGULAR = 1 << 16  # a mesh with more such quads is fine enough to approximate them
# For each corner of a quad: where its points go among the 4 x 4 of a patch.
_AT_VERTEX, _LEAVING = [0, 3, 15, 12], [1, 7, 14, 8]
_ARRIVING, _INSIDE = [4, 2, 11, 13], [5, 6, 10, 9]


class Quadtrees(NamedTuple):
    """Each corner of the control mesh is a root. Child k starts at its parent's corner k."""

    nodes: np.ndarray
    """A leaf's patch, or the complement of the first of four children."""
    origins: np.ndarray
    """Float32, (channels, patches)."""
    points: np.ndarray
    """Float32, (16, channels, patches). They are relative to the origins, for precise normals."""


@dataclass(frozen=True, eq=False)
class Level:
    polygons: Polygons
    values: np.ndarray
    """(channels, vertices)."""
    edge_sharpness: np.ndarray
    """Of the edge that leaves each corner. Boundaries must be infinitely sharp."""
    vertex_sharpness: np.ndarray

    @cached_property
    def _sharpness_of_edges(self) -> np.ndarray:
        return self.edge_sharpness[self.polygons.edges.first_corners]

    def _count_at_vertices(self, of_edges: np.ndarray) -> np.ndarray:
        ends = self.polygons.edges.ends
        return np.bincount(ends.ravel(), np.tile(of_edges, 2), self.values.shape[1])

    @cached_property
    def _valences(self) -> np.ndarray:
        return self._count_at_vertices(np.ones(len(self._sharpness_of_edges))).clip(1)

    def _neighbour_sums(self, edges: np.ndarray | slice) -> np.ndarray:
        ends = self.polygons.edges.ends[:, edges]
        return totals(ends.ravel(), self.values[:, ends[::-1].ravel()], self.values.shape[1])

    def _by_rule(self, smooth: np.ndarray, weight: int, sharper_than: float) -> np.ndarray:
        """Corners stay, and a crease's vertex has `weight` against 1 for each neighbour on it."""
        is_sharp = self._sharpness_of_edges > sharper_than
        count = self._count_at_vertices(is_sharp)
        on_crease = (weight * self.values + self._neighbour_sums(is_sharp)) / (weight + 2)
        is_corner = (count > 2) | (self.vertex_sharpness > sharper_than)
        return np.where(is_corner, self.values, np.where(count == 2, on_crease, smooth))

    def _vertex_points(self, faces_at_corners: np.ndarray) -> np.ndarray:
        """Where a sharpness runs out, its fraction blends this level's rule with the next one's."""
        valences, edges, vertices = self._valences, self._sharpness_of_edges, self.vertex_sharpness
        around = totals(self.polygons.vertices, faces_at_corners, len(valences))
        around += self._neighbour_sums(slice(None))
        smooth = self.values * (1 - 2 / valences) + around / valences**2
        points = self._by_rule(smooth, 6, 0)
        edges, vertices = (np.where(each <= 1, each, 0) for each in (edges, vertices))
        if not (edges.any() or vertices.any()):
            return points
        count = self._count_at_vertices(edges > 0) + (vertices > 0)
        share = (self._count_at_vertices(edges) + vertices) / count.clip(1)
        return share * points + (1 - share) * self._by_rule(smooth, 6, 1)

    def subdivided(self) -> Level:
        """With a quad for each corner, in their order."""
        polygons, edges, values = self.polygons, self.polygons.edges, self.values
        face_points = polygons.face_means(values[:, polygons.vertices])
        at_corners = face_points[:, polygons.faces]
        middles = values[:, edges.ends].mean(1)
        beside = totals(edges.of_corners, at_corners, middles.shape[1]) / 2
        edge_points = middles + (beside - middles) * (1 - self._sharpness_of_edges.clip(0, 1)) / 2
        points = np.hstack([self._vertex_points(at_corners), edge_points, face_points])

        leaving = values.shape[1] + edges.of_corners
        centres = values.shape[1] + middles.shape[1] + polygons.faces
        quads = np.column_stack([polygons.vertices, leaving, centres, leaving[polygons.preceding]])
        edge_sharpness, vertex_sharpness = np.zeros(quads.shape), np.zeros(points.shape[1])
        edge_sharpness[:, 0] = (self.edge_sharpness - 1).clip(0)
        edge_sharpness[:, 3] = edge_sharpness[polygons.preceding, 0]
        vertex_sharpness[: values.shape[1]] = (self.vertex_sharpness - 1).clip(0)
        return Level(_quads(quads), points, edge_sharpness.ravel(), vertex_sharpness)

    def rounded(self, sharp_above: float) -> Level:
        """Without semi-sharp creases."""
        edges, vertices = (
            np.where(each > sharp_above, np.inf, 0)
            for each in (self.edge_sharpness, self.vertex_sharpness)
        )
        return replace(self, edge_sharpness=edges, vertex_sharpness=vertices)

    def irregular_quads(self) -> np.ndarray:
        """Whether each has a corner that no uniform bicubic B-spline has."""
        polygons, edges, vertices = self.polygons, self._sharpness_of_edges, self.polygons.vertices
        sharp_edges = self._count_at_vertices(edges > 0)
        is_corner = (sharp_edges > 2) | (self.vertex_sharpness > 0)
        faces, valences = np.bincount(vertices, minlength=len(is_corner)), self._valences
        is_sharp = self.edge_sharpness > 0
        sharp_sides = is_sharp.astype(int) + is_sharp[polygons.preceding]
        is_interior = (faces == 4) & (valences == 4)
        is_straight = (sharp_edges == 2) & (is_interior | ((faces == 2) & (valences == 3)))
        regular_sides = np.select(
            [is_corner, is_straight, is_interior & (sharp_edges == 0)], [2, 1, 0], -1
        )
        regular_sides[self._count_at_vertices(_is_semi_sharp(edges)) > 0] = -1
        regular_sides[_is_semi_sharp(self.vertex_sharpness)] = -1
        return (sharp_sides != regular_sides[vertices]).reshape(-1, 4).any(1)

    def bezier_points(self, chosen: np.ndarray) -> np.ndarray:
        """Of some quads, (16, channels, quads)."""
        polygons, edges, vertices = self.polygons, self.polygons.edges, self.polygons.vertices
        following, preceding = polygons.following, polygons.preceding
        is_smooth = self._count_at_vertices(self._sharpness_of_edges > 0) < 2
        weights = np.where(is_smooth & (self.vertex_sharpness == 0), self._valences, 4)[vertices]
        here = self.values[:, vertices]
        ahead, behind = here[:, following], here[:, preceding]
        inside = (weights * here + 2 * (ahead + behind) + ahead[:, following]) / (weights + 5)
        means = totals(vertices, inside, len(is_smooth)) / self._valences
        limits = self._by_rule(means, 4, 0)

        # An edge has a point near each end, halfway between those inside its two faces.
        near = 2 * edges.of_corners + (vertices != edges.ends[0, edges.of_corners])
        far = near[preceding] ^ 1
        count = 2 * len(edges.first_corners)
        on_edges = (totals(near, inside, count) + totals(far, inside, count)) / 2
        is_sharp = (self._sharpness_of_edges > 0).repeat(2)
        own, other = (
            self.values[:, ends.T.ravel()[is_sharp]] for ends in (edges.ends, edges.ends[::-1])
        )
        on_edges[:, is_sharp] = (2 * own + other) / 3

        corners = 4 * np.flatnonzero(chosen) + np.arange(4)[:, None]
        points = np.empty((16, len(here), corners.shape[1]))
        for places, values, columns in (
            (_AT_VERTEX, limits, vertices[corners]),
            (_LEAVING, on_edges, near[corners]),
            (_ARRIVING, on_edges, far[corners]),
            (_INSIDE, inside, corners),
        ):
            points[places] = values[:, columns].swapaxes(0, 1)
        return points

    def around(self, chosen: np.ndarray) -> tuple[Level, np.ndarray]:
        """Some quads with the ring around them, and which among those they are."""
        quads = self.polygons.vertices.reshape(-1, 4)
        is_touched = np.zeros(self.values.shape[1], bool)
        is_touched[quads[chosen]] = True
        kept = is_touched[quads].any(1)
        used, renumbered = np.unique(quads[kept], return_inverse=True)
        sharpness = self.edge_sharpness[kept.repeat(4)], self.vertex_sharpness[used]
        return Level(_quads(renumbered), self.values[:, used], *sharpness), chosen[kept]


def _quads(vertices: np.ndarray) -> Polygons:
    return Polygons(np.full(vertices.size // 4, 4), vertices.ravel())


def _is_semi_sharp(sharpness: np.ndarray) -> np.ndarray:
    return (sharpness > 0) & (sharpness < np.inf)


def limit_patches(level: Level) -> Quadtrees:
    """Of a control mesh."""
    is_node = np.ones(len(level.polygons.vertices), bool)
    nodes, origins, points = [], [], []
    node_count = patch_count = 0
    for depth in range(1, _LEVELS + 1):
        level = level.subdivided()
        if depth == _CREASE_LEVELS:
            level = level.rounded(INFINITELY_SHARP)
        is_parent = is_node & level.irregular_quads()
        if depth == _LEVELS or np.count_nonzero(is_parent) > _MAX_IRREGULAR:
            level, is_parent = level.rounded(1), np.zeros_like(is_node)
        leaves, has_children = level.bezier_points(is_node & ~is_parent), is_parent[is_node]
        node_count += len(has_children)
        children = node_count + 4 * (np.cumsum(has_children) - 1)
        nodes.append(np.where(has_children, ~children, patch_count + np.cumsum(~has_children) - 1))
        origins.append(leaves[0].astype(np.float32))
        points.append((leaves - leaves[0]).astype(np.float32))
        patch_count += leaves.shape[2]
        if not is_parent.any():
            break
        level, is_parent = level.around(is_parent)
        is_node = is_parent.repeat(4)
    return Quadtrees(np.concatenate(nodes), np.hstack(origins), np.concatenate(points, 2))

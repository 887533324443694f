"""A mesh that is still to be subdivided, and the sharpness that its options give it."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

import numpy as np

from ...types import Mesh
from ..welding import fingerprints
from .catmull_clark import INFINITELY_SHARP, Level
from .polygons import Polygons

UvSmoothing = Literal[
    "NONE",
    "PRESERVE_CORNERS",
    "PRESERVE_CORNERS_AND_JUNCTIONS",
    "PRESERVE_CORNERS_JUNCTIONS_AND_CONCAVE",
    "PRESERVE_BOUNDARIES",
    "SMOOTH_ALL",
]


@dataclass(frozen=True, eq=False, kw_only=True)
class ControlMesh(Mesh):
    """Its triangles are those of its faces, in order. The renderer takes only its tessellation."""

    name: str
    face_sizes: np.ndarray
    corner_vertices: np.ndarray
    edge_length: float
    """To aim for, at a dicing rate of 1."""
    to_world: np.ndarray | None = None
    """(3, 4). With it, the edge length is in pixels, and without it in object space."""
    is_linear: bool = False
    flat_faces: np.ndarray | None = None
    edge_creases: np.ndarray | None = None
    """From 0 to 1, of the edge that leaves each corner."""
    vertex_creases: np.ndarray | None = None
    keeps_corners: bool = False
    uv_smoothing: UvSmoothing = "PRESERVE_BOUNDARIES"
    uv_maps: frozenset[str] = frozenset()
    """The keys of the attributes that `uv_smoothing` applies to."""
    byte_colors: frozenset[str] = frozenset()
    """The keys of the attributes that are interpolated with the sRGB curve, as Cycles does."""


def _sharpness(creases: np.ndarray) -> np.ndarray:
    return np.where(creases >= 1, np.inf, INFINITELY_SHARP * creases.clip(0))


def vertex_level(mesh: ControlMesh, polygons: Polygons, values: np.ndarray) -> Level:
    """`values` are (channels, vertices)."""
    count, vertices = len(mesh.positions), polygons.vertices
    edges = np.zeros(len(vertices)) if mesh.edge_creases is None else mesh.edge_creases
    points = np.zeros(count) if mesh.vertex_creases is None else mesh.vertex_creases
    # As in Cycles, a vertex with only two edges is as sharp as both of them are.
    has_two_edges = np.bincount(polygons.edges.ends.ravel(), minlength=count) == 2
    least = np.zeros(count)
    least[vertices] = np.minimum(edges, edges[polygons.preceding])
    points = _sharpness(points + has_two_edges * least)
    if mesh.keeps_corners:
        points[np.bincount(vertices, minlength=count) == 1] = np.inf
    edges = np.where(polygons.is_boundary, np.inf, _sharpness(edges))
    return Level(polygons, values.astype(np.float64), edges, points)


def face_varying_level(mesh: ControlMesh, level: Level, uvs: np.ndarray) -> Level:
    """A UV map as a mesh of its own, whose boundaries are its seams. `uvs` are (corners, 2)."""
    vertices = level.polygons.vertices
    keys = fingerprints(np.column_stack([vertices >> 16, vertices & 0xFFFF, uvs]))
    _, first, points = np.unique(keys, return_index=True, return_inverse=True)
    polygons, vertex_of = Polygons(mesh.face_sizes, points), vertices[first]
    is_boundary = np.bincount(points, polygons.is_boundary) > 0
    is_corner = np.bincount(points) == 1
    islands = np.bincount(vertex_of)[vertex_of]
    is_inner = (np.bincount(vertices, level.polygons.is_boundary) == 0)[vertex_of]
    is_junction = islands > np.where(is_inner, 2, 1)
    is_dart = is_boundary & is_inner & (islands == 1)
    is_concave = (np.bincount(vertex_of, is_corner) > 0)[vertex_of]
    is_pinned = {
        "PRESERVE_CORNERS": is_corner,
        "PRESERVE_CORNERS_AND_JUNCTIONS": is_corner | is_junction,
        "PRESERVE_CORNERS_JUNCTIONS_AND_CONCAVE": is_concave | is_junction | is_dart,
        "PRESERVE_BOUNDARIES": is_boundary,
    }.get(mesh.uv_smoothing, False)
    return Level(
        polygons,
        uvs[first].T.astype(np.float64),
        np.where(polygons.is_boundary, np.inf, level.edge_sharpness),
        np.where(is_pinned, np.inf, level.vertex_sharpness[vertex_of]),
    )

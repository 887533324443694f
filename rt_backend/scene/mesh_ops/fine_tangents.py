"""Tangents of a finely diced mesh, in a fraction of the time and memory that MikkTSpace takes.

Neighbouring triangles hardly differ there, so each counts the same, and no fans are searched for.
"""

from __future__ import annotations

from functools import partial

import numpy as np

from ...util.threads import in_chunks, in_parallel
from ..types import Attribute, Mesh
from .tangents import tangents
from .welding import normalized

_CHUNK = 1 << 15
_SAME_UV = 1e-5


def _of_triangles(mesh: Mesh, corners: np.ndarray, uvs: np.ndarray) -> np.ndarray:
    """The direction in which U grows, and the winding in UV space: (4, triangles)."""
    result = np.empty((4, len(corners)), np.float32)

    def measure(chunk: slice) -> None:
        points, places = (
            np.ascontiguousarray(values.take(indices[chunk], 0).T)
            for values, indices in ((mesh.positions, mesh.triangles), (uvs, corners))
        )
        edges, ((u1, u2), (v1, v2)) = points[:, 1:] - points[:, :1], places[:, 1:] - places[:, :1]
        result[3, chunk] = winding = np.sign(u1 * v2 - v1 * u2)
        result[:3, chunk] = normalized(v2 * edges[:, 0] - v1 * edges[:, 1]) * winding

    in_chunks(measure, len(corners), _CHUNK)
    return result


def _welded(vertices: np.ndarray, uvs: np.ndarray, signs: np.ndarray) -> np.ndarray:
    """For each corner, one of its vertex's corners, unless a seam or a mirror line is between."""
    corners, chosen = np.arange(len(vertices)), np.empty(vertices.max() + 1, int)
    chosen[vertices] = corners
    others = chosen[vertices]
    across, up = abs(uvs - uvs.take(others, 0)).T < _SAME_UV
    return np.where(across & up & (signs == signs[others]), others, corners)


def _with_signs(directions: np.ndarray, windings: np.ndarray) -> np.ndarray:
    directions = np.nan_to_num(normalized(directions), copy=False)
    directions[0, ~directions.any(0)] = 1
    return np.vstack([directions, np.where(windings > 0, np.float32(1), np.float32(-1))]).T


def fine_tangents(mesh: Mesh, uv: Attribute | None) -> Attribute:
    """Like `tangents`, which it leaves creases and meshes without a UV map to."""
    corners, normals = mesh.corners, mesh.normals
    if not uv or uv.domain != "CORNER" or (normals and normals.domain != "VERTEX"):
        return tangents(mesh, uv)
    assert corners is not None
    uvs = np.ascontiguousarray(uv.values[:, :2])
    of_triangles = _of_triangles(mesh, corners, uvs)
    if normals is None:
        values = _with_signs(of_triangles[:3], of_triangles[3])
        return Attribute("TRIANGLE", np.ascontiguousarray(values))

    def total(channel: np.ndarray) -> np.ndarray:
        return np.bincount(corners.ravel(), channel.repeat(3), len(uvs)).astype(np.float32)

    sums = in_parallel([partial(total, each) for each in of_triangles])
    vertices = np.zeros(len(uvs), np.uint32)
    vertices[corners] = mesh.triangles
    groups = _welded(vertices, uvs, np.sign(sums[3]))
    directions = in_parallel([partial(np.bincount, groups, each) for each in sums[:3]])
    values = np.empty((len(uvs), 4), np.float32)

    def finish(chunk: slice) -> None:
        along = np.array([each[groups[chunk]] for each in directions], np.float32)
        up = normals.values.take(vertices[chunk], 0).T
        values[chunk] = _with_signs(along - up * (along * up).sum(0), sums[3][chunk])

    in_chunks(finish, len(uvs), _CHUNK)
    return Attribute("CORNER", values)

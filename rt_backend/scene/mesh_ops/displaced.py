"""A mesh whose vertices have been displaced, with the normals and tangents that Cycles gives it."""

from __future__ import annotations

from collections.abc import Callable, Container, Sequence
from dataclasses import replace

import numpy as np

from ..types import Attribute, Mesh
from .bulk import added
from .fine_tangents import fine_tangents
from .tangents import tangents
from .welding import normalized

NormalsFunction = Callable[[np.ndarray, np.ndarray], np.ndarray]
"""From positions and triangles to the normal of each vertex."""
_SHARP_FACES = "named:sharp_face"


def attributes_for_displacing(read: set[str]) -> set[str]:
    """What a displaced mesh needs, beside the attributes that its materials read."""
    uv_maps = {key.replace("tangent:", "uv:", 1) for key in read if key.startswith("tangent:")}
    return uv_maps | {"normal", _SHARP_FACES}


def face_normals(positions: np.ndarray, triangles: np.ndarray) -> np.ndarray:
    a, b, c = (positions.T.take(corner, 1) for corner in triangles.T)
    return normalized(np.cross(b - a, c - a, axis=0)).T


def _smooth_normals(
    mesh: Mesh,
    normals: np.ndarray,
    after: np.ndarray,
    slots: Sequence[bool],
    vertex_normals: NormalsFunction,
) -> np.ndarray:
    """Recomputes the normals at the vertices of the triangles in these material slots."""
    if all(slots):
        return np.ascontiguousarray(vertex_normals(after, mesh.triangles))
    triangles = mesh.triangles[np.array(slots)[mesh.triangle_slots(len(slots))]]
    is_touched = np.zeros((len(normals), 1), bool)
    is_touched[triangles] = True
    return np.ascontiguousarray(np.where(is_touched, vertex_normals(after, triangles), normals))


def _creased_normals(
    mesh: Mesh,
    normals: np.ndarray,
    before: np.ndarray,
    after: np.ndarray,
    vertex_normals: NormalsFunction,
) -> np.ndarray:
    """Three to a triangle. Creases stay, as each corner's normal changes like its vertex's."""
    triangles, by_corner = mesh.triangles, mesh.normals and mesh.normals.domain == "CORNER"
    old = normals[mesh.corners] if by_corner else normals.reshape(-1, 3, 3)
    change = vertex_normals(after, triangles) - vertex_normals(before, triangles)
    new = normalized((old + change[triangles]).T).T
    if (sharp := mesh.attributes.get(_SHARP_FACES)) and sharp.domain == "TRIANGLE":
        is_flat = (sharp.values[:, 0] != 0) & (old == old[:, :1]).all((1, 2))
        new[is_flat] = face_normals(after, triangles[is_flat])[:, None]
    return np.ascontiguousarray(new).reshape(-1, 3)


def displaced(
    mesh: Mesh,
    offsets: np.ndarray,
    unbumped: Sequence[bool],
    read: Container[str],
    vertex_normals: NormalsFunction,
) -> Mesh:
    """`unbumped` marks the material slots that move without a bump, which would turn their normals.

    The result has those of the undisplaced attributes that are in `read`.
    """
    positions, normals, motion = added(mesh.positions, offsets), mesh.normals, mesh.motion
    has_creases = bool(normals and normals.domain in ("CORNER", "TRIANGLE_CORNER"))

    def turned(normals: np.ndarray, before: np.ndarray) -> np.ndarray:
        after = positions if before is mesh.positions else before + offsets
        if has_creases:
            return _creased_normals(mesh, normals, before, after, vertex_normals)
        return _smooth_normals(mesh, normals, after, unbumped, vertex_normals)

    if normals and (has_creases or (normals.domain == "VERTEX" and any(unbumped))):
        values = turned(normals.values, mesh.positions)
        normals = Attribute("TRIANGLE_CORNER" if has_creases else "VERTEX", values)
        if motion and motion.normals is not None:
            keyed = np.stack(list(map(turned, motion.normals, motion.positions)))
            motion = replace(motion, normals=keyed)
    motion = motion and replace(motion, positions=motion.positions + offsets)
    moved = replace(mesh, positions=positions, normals=normals, motion=motion)

    before = {
        "undisplaced_position": Attribute("VERTEX", mesh.positions),
        "undisplaced_normal": mesh.normals,
    }
    attributes = mesh.attributes | {k: each for k, each in before.items() if each and k in read}
    for key, old in mesh.attributes.items():
        kind, _, name = key.partition(":")
        if kind == "tangent" and key in read:
            recompute = tangents if old.domain == "TRIANGLE_CORNER" else fine_tangents
            attributes[key] = recompute(moved, mesh.attributes.get(f"uv:{name}"))
    return replace(moved, attributes=attributes)

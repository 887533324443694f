"""Mesh objects, read in bulk."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from types import SimpleNamespace
from typing import Any

import numpy as np

from rt_backend.scene import Attribute, Mesh
from rt_backend.scene.mesh_ops.displaced import face_normals
from rt_backend.util.threads import in_chunks

from ..depsgraph.bulk import read
from .attributes import corner_vertices, read_attribute, with_attributes

_CHUNK = 1 << 16


def read_positions(data: Any) -> np.ndarray:
    return read(data.attributes["position"].data, "vector", np.float32, 3)


def read_normals(data: Any) -> Attribute | None:
    """As in Cycles, flat faces ignore custom normals, unless those are on corners."""
    if (domain := data.normals_domain) == "CORNER":
        return Attribute("CORNER", read(data.corner_normals, "vector", np.float32, 3))
    layer = data.attributes.get("sharp_face")
    is_flat = read(layer.data, "value", np.bool_) if layer else np.array([domain == "FACE"])
    if (flat_count := np.count_nonzero(is_flat)) == len(is_flat):
        return None
    normals = read(data.vertex_normals, "vector", np.float32, 3)
    if not flat_count:
        return Attribute("VERTEX", normals)
    triangles = read_triangles(data)
    is_flat = is_flat[read(data.loop_triangle_polygons, "value", np.int32)]
    positions = read_positions(data)
    normals = normals[triangles]
    normals[is_flat] = face_normals(positions, triangles[is_flat])[:, None]
    return Attribute("TRIANGLE_CORNER", normals.reshape(-1, 3))


def read_slots(data: Any) -> np.ndarray | None:
    layer = data.attributes.get("material_index")
    if layer is None or not (by_face := read(layer.data, "value", np.int32)).any():
        return None
    return by_face.clip(0).astype(np.uint32)[read(data.loop_triangle_polygons, "value", np.int32)]


def _with_corners(mesh: Mesh, data: Any) -> Mesh:
    domains = {each.domain for each in (mesh.normals, *mesh.attributes.values()) if each}
    if mesh.corners is not None or "CORNER" not in domains:
        return mesh
    return replace(mesh, corners=read(data.loop_triangles, "loops", np.uint32, 3))


def read_triangles(data: Any) -> np.ndarray:
    """In place and in chunks, because NumPy would first widen all the indices to 64 bits."""
    indices = read(data.loop_triangles, "loops", np.uint32, 3)
    vertices = corner_vertices(data).view(np.uint32)
    in_chunks(
        lambda part: np.copyto(indices[part], vertices.take(indices[part])), len(indices), _CHUNK
    )
    return indices


def _convert(data: Any) -> Mesh | None:
    if not len(data.loop_triangles):
        return None
    triangles = read_triangles(data)
    positions = read_positions(data)
    mesh = Mesh(positions, triangles, slots=read_slots(data), normals=read_normals(data))
    return _with_corners(mesh, data)


@contextmanager
def readable(source: Any) -> Iterator[Any]:
    """The object, or a stand-in for it in Edit Mode, where its mesh's attributes are empty."""
    if not getattr(source.data, "is_editmode", False):  # only meshes have it
        yield source
        return
    try:
        yield SimpleNamespace(
            data=source.to_mesh(), type="MESH", vertex_groups=source.vertex_groups
        )
    finally:
        source.to_mesh_clear()


def convert_mesh(source: Any) -> Mesh | None:
    """Without attributes. None if the mesh has no faces."""
    with readable(source) as each:
        return _convert(each.data)


def with_mesh_attributes(mesh: Mesh, source: Any, keys: Iterable[str]) -> Mesh:
    with readable(source) as each:
        return _with_corners(with_attributes(mesh, each, keys, read_attribute), each.data)


def mesh_topology(data: Any) -> int | None:
    return hash(corner_vertices(data).tobytes()) if len(data.polygons) else None

"""The attributes of a mesh, by the keys that the graph compiler asks for."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from rt_backend.scene import Attribute, Mesh
from rt_backend.scene.mesh_ops.islands import island_roots
from rt_backend.scene.mesh_ops.pointiness import pointiness
from rt_backend.scene.mesh_ops.tangents import tangents

from ..depsgraph.bulk import read
from ..depsgraph.hashes import hash_each
from ..depsgraph.names import find, name_of, property_of

AttributeReader = Callable[[Any, Mesh, str], Attribute | None]

# The field, dtype and width of each type that Cycles reads.
_LAYOUTS: dict[str, tuple[str, type, int]] = {
    "FLOAT": ("value", np.float32, 1),
    "INT": ("value", np.int32, 1),
    "INT8": ("value", np.int8, 1),
    "BOOLEAN": ("value", np.bool_, 1),
    "FLOAT2": ("vector", np.float32, 2),
    "FLOAT_VECTOR": ("vector", np.float32, 3),
    "FLOAT4": ("vector", np.float32, 4),
    "FLOAT_COLOR": ("color", np.float32, 4),
    "BYTE_COLOR": ("color", np.float32, 4),
    "QUATERNION": ("value", np.float32, 4),
}


def read_layer(layer: Any) -> np.ndarray | None:
    """An attribute of Blender's as rows of floats."""
    if layer is None or layer.data_type not in _LAYOUTS:
        return None
    field, dtype, width = _LAYOUTS[layer.data_type]
    return read(layer.data, field, dtype, width).astype(np.float32, copy=False).reshape(-1, width)


def _edges(data: Any) -> np.ndarray:
    return read(data.attributes[".edge_verts"].data, "value", np.int32, 2)


def corner_vertices(data: Any) -> np.ndarray:
    return read(data.attributes[".corner_vert"].data, "value", np.int32)


def face_sizes(data: Any) -> np.ndarray:
    return np.diff(read(data.polygons, "loop_start", np.int32), append=len(data.loops))


def on_vertices(data: Any, layer: Any, values: np.ndarray) -> np.ndarray:
    """The mean of a mesh's attribute around each vertex, rounded as Blender does for its type."""
    if layer.domain == "POINT":
        return values
    if layer.domain == "EDGE":
        ends, values = _edges(data).ravel(), values.repeat(2, axis=0)
    else:
        ends = corner_vertices(data)
        values = values.repeat(face_sizes(data), axis=0) if layer.domain == "FACE" else values
    count = len(data.vertices)
    sums = [np.bincount(ends, column, count) for column in values.T]
    means = (sums / np.bincount(ends, minlength=count).clip(1)).T.astype(np.float32, order="C")
    if layer.data_type == "BOOLEAN":
        return np.floor(means) if layer.domain == "CORNER" else np.ceil(means)
    is_whole = layer.data_type.startswith("INT")
    return np.trunc(means + np.copysign(np.float32(0.5), means)) if is_whole else means


def _vertex_group(source: Any, name: str) -> Attribute | None:
    """Blender offers no weights in bulk."""
    if (group := find(source.vertex_groups, name)) is None:
        return None
    wanted = group.index
    weights = [sum(g.weight for g in v.groups if g.group == wanted) for v in source.data.vertices]
    return Attribute("VERTEX", np.array(weights, np.float32)[:, None])


def _named(source: Any, mesh: Mesh, name: str) -> Attribute | None:
    data = source.data
    layer = find(data.attributes, name)
    if (values := read_layer(layer)) is None:
        return _vertex_group(source, name)
    if layer.domain == "FACE":
        return Attribute("TRIANGLE", values[read(data.loop_triangle_polygons, "value", np.int32)])
    if layer.domain == "EDGE":
        values = on_vertices(data, layer, values)
    return Attribute("CORNER" if layer.domain == "CORNER" else "VERTEX", values)


def _default_uv(data: Any) -> str:
    return next((name_of(layer) for layer in data.uv_layers if layer.active_render), "")


def _default_color(data: Any) -> str:
    return property_of(data.attributes, "default_color_name")


def layer_for(data: Any, key: str) -> Any:
    """Blender's attribute that a key's values come from, if there is one."""
    kind, _, name = key.partition(":")
    if kind in ("uv", "tangent", "undisplaced_tangent"):
        name = name or _default_uv(data)
    return find(data.attributes, _default_color(data) if kind == "color" else name)


def _uv(source: Any, mesh: Mesh, name: str) -> Attribute | None:
    """Any attribute will do by name, as Geometry Nodes often stores UVs as vectors."""
    return _named(source, mesh, name or _default_uv(source.data))


def _color(source: Any, mesh: Mesh, _name: str) -> Attribute | None:
    return _named(source, mesh, _default_color(source.data))


def tangent_uv(source: Any, mesh: Mesh, name: str) -> Attribute | None:
    return _uv(source, mesh, name) if not name or find(source.data.uv_layers, name) else None


def _tangent(source: Any, mesh: Mesh, name: str) -> Attribute | None:
    if not (uv := tangent_uv(source, mesh, name)) and name:
        return None
    if mesh.corners is None:
        mesh = replace(mesh, corners=read(source.data.loop_triangles, "loops", np.uint32, 3))
    return tangents(mesh, uv)


def _generated(source: Any, mesh: Mesh, _name: str) -> Attribute:
    """Where each vertex was before any deformation, within the texture space."""
    data = source.data
    positions = read(data.vertices, "undeformed_co", np.float32, 3)
    centre, half = (np.array(v, np.float32) for v in (data.texspace_location, data.texspace_size))
    return Attribute("VERTEX", (positions - centre) / np.where(half, 2 * half, np.inf) + 0.5)


def texture_space(data: Any) -> Attribute:
    """Its lowest corner and the inverse of its size, which give a volume generated coordinates."""
    centre, half = (np.array(v, np.float32) for v in (data.texspace_location, data.texspace_size))
    return Attribute("MESH", np.stack([centre - half, 1 / np.where(half, 2 * half, np.inf)]))


def _normal(source: Any, mesh: Mesh, _name: str) -> Attribute:
    if mesh.normals and mesh.normals.domain == "VERTEX":
        return mesh.normals
    return Attribute("VERTEX", read(source.data.vertex_normals, "vector", np.float32, 3))


def _pointiness(source: Any, mesh: Mesh, name: str) -> Attribute:
    normals = _normal(source, mesh, name).values
    return Attribute("VERTEX", pointiness(mesh.positions, normals, _edges(source.data))[:, None])


def _island(source: Any, mesh: Mesh, _name: str) -> Attribute:
    roots = island_roots(len(mesh.positions), _edges(source.data))
    return Attribute("TRIANGLE", (hash_each(roots[mesh.triangles[:, :1]]) / 2**32).astype("f4"))


_READERS: dict[str, AttributeReader] = {
    "named": _named,
    "uv": _uv,
    "color": _color,
    "tangent": _tangent,
    "undisplaced_tangent": _tangent,
    "generated": _generated,
    "texture_space": lambda source, *_: texture_space(source.data),
    "normal": _normal,
    "pointiness": _pointiness,
    "island": _island,
}


def read_attribute(source: Any, mesh: Mesh, key: str) -> Attribute | None:
    """From an object and its converted mesh. None too for the keys of object attributes."""
    kind, _, name = key.partition(":")
    return _READERS[kind](source, mesh, name) if kind in _READERS else None


def with_attributes(mesh: Mesh, source: Any, keys: Iterable[str], reader: AttributeReader) -> Mesh:
    """The same `Mesh` if the object has none of them, so that nothing is uploaded again."""
    found = {key: each for key in sorted(keys) if (each := reader(source, mesh, key))}
    return replace(mesh, attributes=mesh.attributes | found) if found else mesh

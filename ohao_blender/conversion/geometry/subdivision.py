"""The control meshes of objects with adaptive subdivision."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import replace
from types import SimpleNamespace
from typing import Any, NamedTuple

import bmesh
import numpy as np

from rt_backend.scene import Attribute, Mesh
from rt_backend.scene.mesh_ops.subdivision.control_mesh import ControlMesh, UvSmoothing
from rt_backend.scene.mesh_ops.subdivision.tessellation import TANGENT_KINDS

from ... import compat
from ..depsgraph.bulk import read
from ..depsgraph.names import name_of
from . import attributes, meshes
from .volumes import smoke_domain


class _Options(NamedTuple):
    """Fields of a `ControlMesh`, but for the last two."""

    edge_length: float
    is_linear: bool
    keeps_corners: bool
    uv_smoothing: UvSmoothing
    uses_creases: bool
    to_world: tuple[tuple[float, ...], ...] | None


def adaptive_options(source: Any, is_viewport: bool) -> _Options | None:
    """Cycles subdivides adaptively only in a mesh object's last modifier.

    It dices all instances for the place where the object itself is.
    """
    if not source.modifiers or (last := source.modifiers[-1]).type != "SUBSURF":
        return None
    is_on = source.type == "MESH" and (last.show_viewport if is_viewport else last.show_render)
    if not is_on or not compat.subdivides_adaptively(source, last):
        return None
    length, in_pixels = compat.adaptive_edge_length(source, last)
    return _Options(
        length,
        last.subdivision_type == "SIMPLE",
        last.boundary_smooth == "PRESERVE_CORNERS",
        last.uv_smooth,
        last.use_creases,
        tuple(row[:] for row in source.matrix_world[:3]) if in_pixels else None,
    )


def _layer(data: Any, name: str, domain: str) -> np.ndarray | None:
    """Its first channel, unless that is zero everywhere."""
    layer = data.attributes.get(name)
    values = attributes.read_layer(layer) if layer and layer.domain == domain else None
    return values[:, 0] if values is not None and values.any() else None


def _creases(data: Any) -> dict[str, Any]:
    if (of_edges := _layer(data, "crease_edge", "EDGE")) is not None:
        of_edges = of_edges[read(data.attributes[".corner_edge"].data, "value", np.int32)]
    return {"edge_creases": of_edges, "vertex_creases": _layer(data, "crease_vert", "POINT")}


def _normals(data: Any) -> Attribute:
    if data.normals_domain == "CORNER":
        return Attribute("CORNER", read(data.corner_normals, "vector", np.float32, 3))
    return Attribute("VERTEX", read(data.vertex_normals, "vector", np.float32, 3))


def _read_attribute(source: Any, mesh: Mesh, key: str) -> Attribute | None:
    """Tangents are computed after dicing, from the UV map that stands in for them here."""
    kind, _, name = key.partition(":")
    if kind not in TANGENT_KINDS:
        return attributes.read_attribute(source, mesh, key)
    uv = attributes.tangent_uv(source, mesh, name)
    return uv or (None if name else Attribute("MESH", np.zeros((1, 2), np.float32)))


def _overwrite(temporary: Any, data: Any) -> None:
    """With a mesh whose attributes Blender hides, because its object is in Edit Mode."""
    copy = bmesh.new()
    copy.from_mesh(data)
    copy.to_mesh(temporary)
    copy.free()


class AdaptiveObject:
    """An evaluated object with adaptive subdivision. Valid only during one update."""

    def __init__(self, owner: Any, shown: Any, options: _Options) -> None:
        """`shown` has the mesh: the owner's own, or one that its Geometry Nodes instance."""
        self._name, self._options, self._is_own = name_of(owner), options, owner.data == shown.data
        self._source = owner if self._is_own else shown
        self.data = owner if self._is_own else shown.data
        """Its address tells who shares the control mesh."""

    @classmethod
    def of(cls, instance: Any, is_viewport: bool) -> AdaptiveObject | None:
        """As in Cycles, instanced meshes are subdivided too, though the modifier leaves them."""
        owner = instance.instance_object if instance.is_instance else instance.object
        options = adaptive_options(owner, is_viewport)
        if not options or instance.object.type != "MESH" or smoke_domain(owner):
            return None
        return cls(owner, instance.object, options)

    @contextmanager
    def control(self) -> Iterator[Any]:
        """Stands in for the object as it is before its last modifier.

        Before Blender 4.5 there is only the modifier's result, which Cycles then dices too.
        """
        has_base = self._is_own and compat.HAS_EVALUATED_GEOMETRY
        geometry = self._source.evaluated_geometry() if has_base else None
        base = geometry and geometry.mesh_base
        with meshes.readable(self._source) as result:
            if base is None or not len(base.polygons):
                yield result
            elif result is not self._source:  # a temporary copy, for Edit Mode
                _overwrite(result.data, base)
                yield result
            else:
                yield SimpleNamespace(data=base, type="MESH", vertex_groups=result.vertex_groups)

    def convert(self) -> Mesh | None:
        """Without attributes. None if the mesh has no faces."""
        fields = self._options._asdict()
        to_world, uses_creases = fields.pop("to_world"), fields.pop("uses_creases")
        with self.control() as source:
            data = source.data
            if not len(data.polygons):
                return None
            flat_faces = _layer(data, "sharp_face", "FACE")
            return ControlMesh(
                meshes.read_positions(data),
                meshes.read_triangles(data),
                slots=meshes.read_slots(data),
                normals=_normals(data) if self._options.is_linear else None,
                name=self._name,
                face_sizes=attributes.face_sizes(data),
                corner_vertices=attributes.corner_vertices(data),
                to_world=to_world and np.array(to_world, np.float32),
                flat_faces=None if flat_faces is None else flat_faces != 0,
                **fields,
                **_creases(data) if uses_creases else {},
            )

    def with_attributes(self, mesh: Mesh, keys: Collection[str]) -> Mesh:
        with self.control() as source:
            result = attributes.with_attributes(mesh, source, keys, _read_attribute)
            layers = {key: attributes.layer_for(source.data, key) for key in result.attributes}
            types = {k: v.data_type for k, v in layers.items() if v and v.domain == "CORNER"}
        assert isinstance(result, ControlMesh)
        return replace(
            result,
            uv_maps=frozenset(key for key in types if types[key] == "FLOAT2"),
            byte_colors=frozenset(key for key in types if types[key] == "BYTE_COLOR"),
        )

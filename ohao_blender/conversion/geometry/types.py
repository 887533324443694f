"""The kinds of geometry that OHAO renders. The rest of the add-on asks this table about them."""

from __future__ import annotations

from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any

from rt_backend.scene import Attribute, Mesh

from . import meshes, strands, volumes
from .attributes import AttributeReader, with_attributes
from .particle_hair import ParticleHair
from .subdivision import AdaptiveObject

_AddAttributes = Callable[[Mesh, Any, Collection[str], volumes.Blur | None], Mesh]


@dataclass(frozen=True, eq=False)
class GeometryType:
    read: Callable[[Any, strands.HairStyle], Mesh | None]
    """Converts an evaluated object, without attributes. None if there is nothing to render."""
    add_attributes: _AddAttributes
    """Adds the attributes or grids with the given keys, from an object that shows the mesh."""
    layer_switch: str | None = None
    """The view layer's property that filters this kind out when it is off."""
    read_topology: Callable[[Any], int | None] | None = None
    """For deformation blur: a hash of the data's connectivity, or None if the data is empty."""
    read_normals: Callable[[Any], Attribute | None] | None = None
    """For deformation blur, if each motion step has normals of its own."""
    has_surface: bool = True
    """Otherwise an object without a material gets the default volume."""
    warning: Callable[[Any], str | None] | None = None
    """About what an object has that is not supported."""

    @property
    def can_deform(self) -> bool:
        return self.read_topology is not None


def _read_each(reader: AttributeReader) -> _AddAttributes:
    return lambda mesh, source, keys, _blur: with_attributes(mesh, source, keys, reader)


GEOMETRY_TYPES = {
    "MESH": GeometryType(
        lambda source, _style: meshes.convert_mesh(source),
        lambda mesh, source, keys, _blur: meshes.with_mesh_attributes(mesh, source, keys),
        layer_switch="use_solid",
        read_topology=meshes.mesh_topology,
        read_normals=meshes.read_normals,
    ),
    "CURVES": GeometryType(
        strands.convert_curves,
        _read_each(strands.read_curve_attribute),
        layer_switch="use_strand",
        read_topology=strands.curves_topology,
    ),
    "POINTCLOUD": GeometryType(
        lambda source, _style: strands.convert_points(source),
        _read_each(strands.read_point_attribute),
        read_topology=strands.points_topology,
        warning=strands.splat_warning,
    ),
    "VOLUME": GeometryType(
        lambda source, _style: volumes.empty_volume(source.data.render.space == "OBJECT"),
        volumes.with_grids,
        layer_switch="use_volumes",
        has_surface=False,
    ),
}
"""By Blender's object type. Text, legacy curves and metaballs arrive as instanced meshes."""

# These belong to mesh objects, so the object type does not identify them.
_SMOKE_DOMAIN = GeometryType(
    lambda _source, _style: volumes.empty_volume(in_object_space=False),
    volumes.with_grids,
    layer_switch="use_volumes",
)
_PARTICLE_HAIR = GeometryType(
    ParticleHair.convert, _read_each(ParticleHair.attribute), layer_switch="use_strand"
)
_ADAPTIVE_MESH = GeometryType(
    lambda source, _style: source.convert(),
    lambda mesh, source, keys, _blur: source.with_attributes(mesh, keys),
    layer_switch="use_solid",
)

LAYER_SWITCHES = {each.layer_switch for each in GEOMETRY_TYPES.values() if each.layer_switch}


def geometry_type(source: Any) -> GeometryType | None:
    """Of an evaluated object, or of a wrapper of one. None for lamps, empties and the like."""
    if type(source) is AdaptiveObject:
        return _ADAPTIVE_MESH
    if type(source) is ParticleHair:
        return _PARTICLE_HAIR
    return _SMOKE_DOMAIN if volumes.smoke_domain(source) else GEOMETRY_TYPES.get(source.type)

"""Instance groups, and their conversion to the fields of the back end's objects and lamps."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Set
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from rt_backend.scene.mesh_ops.displaced import attributes_for_displacing

from ..depsgraph.bulk import key_of
from ..depsgraph.id_properties import property_names
from ..depsgraph.names import name_of
from ..geometry.mesh_library import MeshLibrary
from ..geometry.subdivision import AdaptiveObject
from ..geometry.types import GeometryType, geometry_type
from ..settings.layers import Overrides
from ..shading.attribute_request import AttributeRequest
from ..shading.materials import MaterialLibrary
from .culling import Cullable, cullable
from .lamps import lamp_fields
from .linking import Linking
from .object_attributes import ObjectAttributes
from .objects import object_fields


@dataclass(eq=False, slots=True)
class InstanceGroup:
    """A plain object, or all the instances that one instancer makes of one object's mesh."""

    key: str
    source: str
    owner: str
    """The object in the scene that it depends on: the source itself, or the instancer."""
    mesh: str | None = None
    materials: tuple[str, ...] = ()
    """A lamp has its light's key here, even while it needs no material."""
    fields: dict[str, Any] = field(default_factory=dict)
    """Of its `Object`, or without a mesh of its `Lamp`, until placed. Empty if it shows nothing."""
    is_instanced: bool = False
    cullable: Cullable | None = None
    shared_attributes: Set[str] = frozenset()
    """Those that every mesh needed when this group was converted."""
    placement: bytes | None = None
    """The transforms and random ids that it was last placed with."""
    attributes: dict[str, np.ndarray] = field(default_factory=dict)
    lamp_count: int = 0


class GroupConverter:
    """Converts a group's mesh, materials and settings, and collects the warnings about it."""

    def __init__(
        self,
        materials: MaterialLibrary,
        overrides: Overrides,
        pass_attributes: Set[str],
        work: Counter[str],
        *,
        is_viewport: bool,
        is_bake: bool,
    ) -> None:
        self._is_viewport, self._is_bake = is_viewport, is_bake
        self._materials, self._overrides, self._work = materials, overrides, work
        self.meshes = MeshLibrary(overrides.hair_style, overrides.blur, work)
        self.linking = Linking()
        self.warnings: dict[str, str] = {}
        self.shared_attributes = frozenset(pass_attributes)
        """What every mesh needs, for passes and for Raycast nodes. It only grows."""
        self.properties: list[str] = []
        """The names that materials look up on objects. It only grows."""
        self._wanted: dict[tuple[str, ...], Set[str]] = {}
        """The attributes for each list of materials."""

    def start_update(self, requests: Iterable[AttributeRequest]) -> None:
        """`requests` are those of the edited materials that need more than before."""
        self._wanted = {}
        self._accept(requests)

    def _accept(self, requests: Iterable[AttributeRequest]) -> None:
        """Records the parts of the requests that apply to all objects."""
        for each in requests:
            if not each.distant_attributes <= self.shared_attributes:
                self.shared_attributes |= each.distant_attributes
                self._wanted = {}
            if each.attributes:
                self.properties += sorted(property_names(each.attributes) - set(self.properties))

    def lacks_attributes(self, group: InstanceGroup, requesting: Set[str]) -> bool:
        """`requesting` has the materials that need more than before."""
        return bool(group.fields) and (
            group.shared_attributes is not self.shared_attributes
            or not requesting.isdisjoint(group.materials)
            # Values for each instance can change without an update of the group's objects.
            or ("/" in group.key and bool(group.attributes))
        )

    def geometry_of(self, instance: Any) -> Any:
        """What the mesh of an instance is read from. A bake needs Blender's own triangles."""
        adaptive = None if self._is_bake else AdaptiveObject.of(instance, self._is_viewport)
        return adaptive or instance.object

    def share_mesh(self, group: InstanceGroup, geometry: Any) -> None:
        """Registers an unchanged group's mesh in this update, so that new objects can share it."""
        if group.mesh and (kind := self._shown_type(geometry)):
            self.meshes.key_for(geometry, kind, group.key, group.mesh)

    def convert(
        self, group: InstanceGroup, instance: Any, geometry: Any, attributes: ObjectAttributes
    ) -> None:
        """`geometry` is from `geometry_of`, or the instance's particle hair."""
        source, parent, key = instance.object, instance.parent, group.key
        self._work["visits"] += 1
        old_mesh, group.mesh, group.fields, group.placement = group.mesh, None, {}, None
        if kind := self._shown_type(geometry):
            group.mesh = mesh = self.meshes.key_for(geometry, kind, key, old_mesh)
            if mesh in self.meshes.meshes:
                group.materials = self._materials.used_by(source, has_surface=kind.has_surface)
                if wanted := self._attributes_for(group.materials):
                    self.meshes.add_attributes(mesh, geometry, wanted)
                    attributes.request(key, instance, wanted)
                group.fields = object_fields(source, parent, self._overrides)
                group.fields["mesh"], group.fields["materials"] = mesh, group.materials
        elif source.type == "LIGHT":
            group.materials = (key_of(source.data),)
            if material := self._materials.lamp(source.data):
                attributes.request(key, instance, self._attributes_for(group.materials))
            group.fields = lamp_fields(source, parent)
            group.fields["material"] = material
        group.is_instanced = parent is not None
        group.cullable, group.shared_attributes = cullable(source), self.shared_attributes
        if group.fields:
            group.fields |= self.linking.fields(group.source, group.owner)
        self.warnings.pop(key, None)
        if warning := self._warning(group, source, kind):
            self.warnings[key] = warning

    def _shown_type(self, geometry: Any) -> GeometryType | None:
        kind = geometry_type(geometry)
        return None if kind and kind.layer_switch in self._overrides.switched_off else kind

    def _attributes_for(self, materials: tuple[str, ...]) -> Set[str]:
        if materials not in self._wanted:
            requests = self._materials.requests_of(materials)
            self._accept(requests)
            wanted = set(self.shared_attributes).union(*(each.attributes for each in requests))
            if any(each.displaces for each in requests):
                wanted |= attributes_for_displacing(wanted)
            self._wanted[materials] = wanted
        return self._wanted[materials]

    def _warning(self, group: InstanceGroup, source: Any, kind: GeometryType | None) -> str | None:
        if problem := self.meshes.problems.get(group.mesh or ""):
            return f"Volume {name_of(source)!r} {problem}, so it was left out."
        return kind.warning(source) if kind and kind.warning else None

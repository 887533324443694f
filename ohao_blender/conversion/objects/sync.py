"""Keeps a scene's objects and lamps in step with a depsgraph, as `plan_update` decides."""

from __future__ import annotations

from collections import Counter
from collections.abc import Container, Mapping, Set, Sized
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ..depsgraph.bulk import key_of, read
from ..depsgraph.instances import InstanceIndex, Placed, may_have_instances
from ..depsgraph.updates import Changes
from ..depsgraph.visibility import VisibleObjects, shows, visible_objects
from ..geometry.particle_hair import HAIR_SUFFIX, ParticleHair
from ..geometry.types import GEOMETRY_TYPES
from ..shading.attribute_request import AttributeRequest
from .culling import Cullable
from .groups import GroupConverter, InstanceGroup
from .object_attributes import ObjectAttributes
from .objects import fingerprint
from .placement import PartCache, Placement
from .update_plan import ObjectChanges, Strategy, plan_update

_ONE_ROW = np.zeros(1, np.uint32)
_RENDERED_TYPES = (*GEOMETRY_TYPES, "LIGHT")


class _PlainInstance(NamedTuple):
    """Gives an object that is not instanced the interface of a `DepsgraphObjectInstance`."""

    object: Any
    parent: None = None
    particle_system: None = None
    is_instance: bool = False


class _Update(NamedTuple):
    """Valid during one update. Objects and materials are given by their keys."""

    depsgraph: Any
    space: Any
    attributes: ObjectAttributes
    listed: dict[str, Any]
    moved: Set[str]
    new_geometry: dict[str, Any]
    stale: Set[str]
    requesting: Set[str]
    """The materials that need more attributes than before."""


def _instanced_key(owner: str, name: str, count: int) -> str:
    return f"{owner}/{name}#{count}"


def surface_key(source: Any) -> str:
    """Of an object's own triangles. Text, curves and metaballs are the first that they instance."""
    name = key_of(source)
    return name if source.type == "MESH" else _instanced_key(name, name, 1)


class ObjectSync:
    def __init__(
        self, groups: GroupConverter, interactive: bool, work: Counter[str], parts: PartCache | None
    ) -> None:
        self._groups, self._interactive, self._work = groups, interactive, work
        self.placement = Placement(parts)
        self._shown: dict[str, InstanceGroup] = {}
        self._fingerprints: dict[str, tuple[Any, ...]] = {}
        self._instancing: set[str] = set()
        """The objects that make instances, are instanced or have particles."""
        self._index: InstanceIndex | None = None
        self._visible = VisibleObjects([], [], [])

    def update(
        self, depsgraph: Any, changes: Changes, requests: Mapping[str, AttributeRequest], space: Any
    ) -> None:
        """`requests` are those of the edited materials that need more than before.

        `space` is the 3D view, if there is one, which may leave objects out.
        """
        groups = self._groups
        groups.start_update(requests.values())
        if changes.is_membership_deferred:
            changes = replace(changes, membership_changed=False)
        is_alone = changes.is_scene_alone and not (changes.maybe_changed or changes.is_new_frame)
        if space and is_alone and self._hide_and_show(depsgraph, space, requests):
            return
        update, object_changes = self._read_changes(depsgraph, changes, requests.keys(), space)
        if object_changes.has_new_geometry:
            self._invalidate_meshes(update.new_geometry)
        if changes.membership_changed:
            self.placement.drop_deleted(depsgraph)

        strategy, shared_attributes = plan_update(object_changes), groups.shared_attributes
        if strategy is Strategy.FULL_WALK:
            self._walk(update)
        else:
            self._revisit(update)
            if strategy is Strategy.MOVE:
                self._place_all(update)
        self._supply_shared_attributes(update, shared_attributes)

        if strategy is Strategy.FULL_WALK or update.stale or changes.membership_changed:
            self._drop_unused()

    def _hide_and_show(self, depsgraph: Any, space: Any, requests: Sized) -> bool:
        """Of plain objects. Returns False if more than that may be needed."""
        if not self._index or requests or depsgraph.scene.background_set:
            return False
        visible, objects = visible_objects(depsgraph, space, _RENDERED_TYPES)
        toggled = visible.toggled_since(self._visible, objects)
        if toggled is None or not all(self._can_toggle(each, space) for each in toggled):
            return False
        if not self._groups.linking.is_current(depsgraph):
            return False
        if not toggled:
            if self.placement.drop_deleted(depsgraph):
                self._drop_unused()
            # Counting the instances takes as long as all the rest.
            is_instancer = read(
                depsgraph.view_layer_eval.objects, "is_instancer", bool, count=len(objects)
            )
            is_plain = not (self._instancing or is_instancer.any())
            return is_plain or self._index.has_same_instances(depsgraph)
        self._visible, listed = visible, {key_of(each): each for each in toggled}
        appearing = {key: each for key, each in listed.items() if key not in self._shown}
        if vanishing := listed.keys() - appearing.keys():
            self._hide(vanishing)
        if appearing:
            self._show(depsgraph, space, appearing)
        return True

    def _hide(self, keys: Set[str]) -> None:
        assert self._index
        for key in keys:
            self._groups.warnings.pop(key, None)
            self._fingerprints.pop(key, None)
            self.placement.hide(self._shown.pop(key))
            self._index.count_plain_object(-1)
        self._invalidate_meshes(())

    def _show(self, depsgraph: Any, space: Any, listed: dict[str, Any]) -> None:
        assert self._index
        for key in sorted(listed):
            self._shown[key] = self.placement.hidden.pop(key, InstanceGroup(key, key, key))
            self._fingerprints[key] = fingerprint(listed[key], self._groups.properties)
            self._index.count_plain_object(1)
        attributes, shared_attributes = ObjectAttributes(depsgraph), self._groups.shared_attributes
        update = _Update(depsgraph, space, attributes, listed, set(), {}, listed.keys(), set())
        self._revisit(update)
        self._supply_shared_attributes(update, shared_attributes)
        self._drop_unused()

    def _can_toggle(self, source: Any, space: Any) -> bool:
        """Geometry that is shown for the first time needs a walk, to find who shares its mesh."""
        if (key := key_of(source)) in self._instancing or may_have_instances(source):
            return False
        if key in self._shown:
            return not shows(space, source, None)
        is_known = key in self.placement.hidden or source.type not in GEOMETRY_TYPES
        return is_known and shows(space, source, None)

    def _supply_shared_attributes(self, update: _Update, before: Set[str]) -> None:
        # Materials are compiled at first use. One with a Raycast node can need attributes of meshes
        # that were converted before it, whose instances are only reachable by iterating again.
        if self._groups.shared_attributes != before:
            self._walk(update._replace(stale=set(), requesting=set()))

    def _read_changes(
        self, depsgraph: Any, changes: Changes, requesting: Set[str], space: Any
    ) -> tuple[_Update, ObjectChanges]:
        """Narrows the depsgraph's lists down to the objects that really changed."""
        listed = changes.moved | changes.geometry_changed
        listed |= {key_of(each): each for each in changes.maybe_changed}
        edited, with_new_data = self._compare_fingerprints(listed)
        new_geometry = changes.geometry_changed | {key: listed[key] for key in with_new_data}
        index, relinked = self._index, set[str]()
        if changes.membership_changed or index is None:
            relinked = self._groups.linking.update(depsgraph)
        stale, moved = edited | new_geometry.keys() | relinked, changes.moved.keys()
        attributes = ObjectAttributes(depsgraph)
        update = _Update(
            depsgraph, space, attributes, listed, moved, new_geometry, stale, requesting
        )
        return update, ObjectChanges(
            self._instancing,
            objects_differ=lambda: _visible(update) != self._visible,
            instances_differ=lambda: not (index and index.has_same_instances(depsgraph)),
            is_first=index is None,
            moved=moved,
            stale=stale,
            with_particles={key for key, each in new_geometry.items() if each.particle_systems},
            has_new_geometry=any(each.type != "LIGHT" for each in new_geometry.values()),
            membership_changed=changes.membership_changed,
            affects_unlisted=bool(requesting or relinked),
            has_rows=bool(index and index.has_rows),
        )

    def _compare_fingerprints(self, listed: dict[str, Any]) -> tuple[set[str], set[str]]:
        """Returns the edited objects, and those among them that have new data."""
        known, properties = self._fingerprints, self._groups.properties
        now = {key: fingerprint(listed[key], properties) for key in listed.keys() & known.keys()}
        edited = {key for key, each in now.items() if each != known[key]}
        with_new_data = {key for key in edited if now[key][0] != known[key][0]}
        known.update(now)
        return edited, with_new_data

    def _revisit(self, update: _Update) -> None:
        assert self._index
        places = []
        for key in sorted((update.stale | update.moved) & self._shown.keys()):
            group, source = self._shown[key], update.listed[key]
            if key in update.stale:
                instance = _PlainInstance(source)
                geometry = self._groups.geometry_of(instance)
                self._groups.convert(group, instance, geometry, update.attributes)
            transforms = np.array(source.matrix_world, np.float32)[None, :3]
            places.append(Placed(key, transforms, _ONE_ROW, _ONE_ROW))
        self.placement.place(self._shown, places, update.attributes, self._index)

    def _place_all(self, update: _Update) -> None:
        assert self._index
        places = self._index.placed(update.depsgraph)
        self.placement.place(self._shown, places, update.attributes, self._index)

    def _walk(self, update: _Update) -> None:
        depsgraph, space, stale, groups = update.depsgraph, update.space, update.stale, self._groups
        before, self._shown, self._instancing = self._shown, {}, set()
        counts: dict[tuple[str, str], int] = {}

        def visit(instance: Any) -> list[str]:
            source, parent = instance.object, instance.parent
            if space and not shows(space, source, parent):
                return []
            hair = ParticleHair.of(instance, depsgraph)
            if not instance.show_self and not hair:
                return []
            key = owner = name = key_of(source)
            if parent:
                owner = key_of(parent)
                self._instancing.update((name, owner))
                # Geometry Nodes can give one object many meshes.
                counts[owner, name] = count = counts.get((owner, name), 0) + 1
                key = _instanced_key(owner, name, count)
            shown = []
            if instance.show_self:
                shown.append(show(key, name, owner, instance, groups.geometry_of(instance)))
            if hair:
                self._instancing.add(name)
                shown.append(show(key + HAIR_SUFFIX, name, owner, instance, hair))
            return shown

        def show(key: str, name: str, owner: str, instance: Any, geometry: Any) -> str:
            group = before.pop(key, None)
            is_stale = name in stale or owner in stale
            if group is None or is_stale or groups.lacks_attributes(group, update.requesting):
                group = group or self.placement.hidden.pop(key, None)
                group = group or InstanceGroup(key, name, owner)
                groups.convert(group, instance, geometry, update.attributes)
                if self._interactive:
                    self._store_fingerprints(group, instance)
            else:
                groups.share_mesh(group, geometry)
            self._shown[key] = group
            return key

        self._index = InstanceIndex(depsgraph, visit)
        self._place_all(update)
        for key, group in before.items():
            groups.warnings.pop(key, None)
            if group.owner in update.new_geometry and key != group.owner:
                self.placement.remove(group)
            else:
                self.placement.hide(group)
        if self._interactive:
            self._visible = _visible(update)
            self.placement.drop_deleted(depsgraph)
            self._invalidate_meshes(())
        self._work["walks"] += 1

    def _store_fingerprints(self, group: InstanceGroup, instance: Any) -> None:
        properties, parent = self._groups.properties, instance.parent
        source = instance.instance_object if parent else instance.object
        self._fingerprints[group.source] = fingerprint(source, properties)
        if parent:
            self._fingerprints[group.owner] = fingerprint(parent, properties)

    def _invalidate_meshes(self, new_geometry: Container[str]) -> None:
        """A mesh stays valid only while an object with unchanged geometry shows it."""
        self._groups.meshes.keep_current(
            {
                group.mesh
                for group in self._shown.values()
                if group.mesh
                and group.source not in new_geometry
                and group.owner not in new_geometry
            }
        )

    def _drop_unused(self) -> None:
        groups = [*self._shown.values(), *self.placement.hidden.values()]
        self._groups.meshes.finish({group.mesh for group in groups})
        for key in self._fingerprints.keys() - self._shown.keys() - self._instancing:
            del self._fingerprints[key]

    def rows(self) -> dict[str, np.ndarray]:
        """The rows of each shown group among the depsgraph's instances."""
        return self._index.rows() if self._index else {}

    def cullables(self) -> dict[str, Cullable]:
        return {key: group.cullable for key, group in self._shown.items() if group.cullable}


def _visible(update: _Update) -> VisibleObjects:
    return visible_objects(update.depsgraph, update.space, _RENDERED_TYPES)[0]

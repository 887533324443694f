"""The back end's objects and lamps: converted instance groups with their transforms."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

import bpy
import numpy as np

from rt_backend.scene import Lamp, Object
from rt_backend.scene.reuse import reuse_if_equal

from ..depsgraph.bulk import read
from ..depsgraph.hashes import name_hashes
from ..depsgraph.instances import InstanceIndex, Placed
from .groups import InstanceGroup
from .lamps import placed_lamps
from .object_attributes import ObjectAttributes


def _keys_in(objects: Any) -> set[str]:
    return set(map(str, read(objects, "session_uid", np.int32).tolist()))


def _random(hashes: np.ndarray) -> np.ndarray:
    return (hashes / 2**32).astype(np.float32)


class _Parts(NamedTuple):
    """What a group's `fields` and `placement` were made into."""

    fields: dict[str, Any]
    placement: bytes | None
    object: Object | None
    lamps: list[Lamp]


PartCache = dict[str, _Parts]
"""Of the last frame's plain objects, by group. The same parts spare the renderer comparing them."""


def _make_parts(group: InstanceGroup, transforms: np.ndarray, random: np.ndarray) -> _Parts:
    fields, values, made, lamps = group.fields, group.attributes, None, []
    if not group.is_instanced:  # a view would keep the rows of all instances, frame after frame
        transforms = transforms.copy()
    if fields and group.mesh:
        made = Object(**fields, transforms=transforms, random=random, attributes=values)
    elif fields:
        lamps = placed_lamps(fields, transforms, random, values)
    return _Parts(fields, group.placement, made, lamps)


class Placement:
    def __init__(self, cache: PartCache | None) -> None:
        self._cache, self._last_frame = cache, dict(cache or {})
        if cache:
            cache.clear()
        self._objects: dict[str, Object] = {}
        self._lamps: dict[str, Lamp] = {}
        self.hidden: dict[str, InstanceGroup] = {}
        """The groups that stay among `objects`, invisible to all rays."""

    @cached_property
    def objects(self) -> dict[str, Object]:
        """The same dict until one changes, so that no one compares thousands in vain."""
        return dict(self._objects)

    @cached_property
    def lamps(self) -> dict[str, Lamp]:
        return dict(self._lamps)

    @cached_property
    def _materials_of_objects(self) -> set[str]:
        return set[str]().union(*{each.materials for each in self._objects.values()})

    def _forget(self, cached: str) -> None:
        vars(self).pop(cached, None)

    def place(
        self,
        groups: Mapping[str, InstanceGroup],
        places: Iterable[Placed],
        attributes: ObjectAttributes,
        index: InstanceIndex,
    ) -> None:
        """Makes the parts of those groups that have been converted or moved since the last time."""
        changed = []
        for placed in places:
            group = groups[placed.key]
            placement = placed.transforms.tobytes() + placed.random_ids.tobytes()
            if placement != group.placement:
                if group.placement is None:
                    group.attributes = attributes.values(placed.key, placed.rows, index)
                group.placement = placement
                changed.append(placed)
        parts = {each.key: self._cached(groups[each.key]) for each in changed}
        new = [each for each in changed if not parts[each.key]]
        names = (groups[each.key].fields.get("name", "") for each in new)
        for placed, of_name in zip(new, _random(name_hashes(names))[:, None], strict=True):
            group = groups[placed.key]
            random = _random(placed.random_ids) if group.is_instanced else of_name
            parts[placed.key] = _make_parts(group, placed.transforms, random)
        for key, each in parts.items():
            assert each
            self._set_parts(groups[key], each)

    def _cached(self, group: InstanceGroup) -> _Parts | None:
        last = self._last_frame.get(group.key)
        is_same = last and last.placement == group.placement and last.fields == group.fields
        return last if is_same and not group.attributes else None

    def _set_parts(self, group: InstanceGroup, parts: _Parts) -> None:
        key = group.key
        if self._cache is not None and not (group.is_instanced or group.attributes):
            self._cache[key] = parts
        self._set_object(key, parts.object)
        self._set_lamps(group, parts.lamps)

    def _set_object(self, key: str, made: Object | None) -> None:
        last = self._objects.get(key)
        if reuse_if_equal(last, made) is last:
            return
        self._forget("objects")
        if not (last and made and last.materials == made.materials):
            self._forget("_materials_of_objects")
        if made:
            self._objects[key] = made
        else:
            del self._objects[key]

    def _set_lamps(self, group: InstanceGroup, lamps: list[Lamp]) -> None:
        if lamps or group.lamp_count:
            self._forget("lamps")
        for number in range(len(lamps), group.lamp_count):
            del self._lamps[f"{group.key}/{number}"]
        group.lamp_count = len(lamps)
        for number, lamp in enumerate(lamps):
            key = f"{group.key}/{number}"
            self._lamps[key] = reuse_if_equal(self._lamps.get(key), lamp)

    def remove(self, group: InstanceGroup) -> None:
        self._set_lamps(group, [])
        self._set_object(group.key, None)

    def hide(self, group: InstanceGroup) -> None:
        """A hidden object keeps its rows on the GPU, so that showing it again builds nothing."""
        self._set_lamps(group, [])
        if (key := group.key) in self._objects:
            self._set_object(key, replace(self._objects[key], visibility=0))
            self.hidden[key] = group

    def drop_deleted(self, depsgraph: Any) -> bool:
        """Removes the hidden objects that have left the scene or the file. False if none has."""
        if not (count := len(self.hidden)):
            return False
        in_scene, in_file = _keys_in(depsgraph.scene.objects), _keys_in(bpy.data.objects)
        for key, group in list(self.hidden.items()):
            if group.owner not in in_scene or group.source not in in_file:
                del self.hidden[key]
                self._set_object(key, None)
        return len(self.hidden) < count

    def used_materials(self) -> set[str]:
        of_lamps = {lamp.material for lamp in self._lamps.values() if lamp.material}
        return of_lamps | self._materials_of_objects

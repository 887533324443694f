"""What a 3D view leaves out: by local view, local collections and types of object."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from functools import cache
from itertools import compress
from operator import methodcaller, ne
from typing import Any, NamedTuple

import bpy


def _shows_type(space: Any, kind: str) -> bool:
    name = "surf" if kind == "SURFACE" else kind.lower()
    return getattr(space, f"show_object_viewport_{name}", True)


def filter_of(space: Any) -> Hashable:
    """Equal for views that show the same objects."""
    if space.local_view or space.use_local_collections:
        return hash(space)
    return tuple(getattr(space, name) for name in _type_switches())


@cache
def _type_switches() -> list[str]:
    names = (each.identifier for each in bpy.types.SpaceView3D.bl_rna.properties)
    return [name for name in names if name.startswith("show_object_viewport_")]


def shows(space: Any, source: Any, parent: Any) -> bool:
    """An instance takes the visibility of its instancer, `parent`.

    Its own is unreliable: once Python has accessed the instanced object, it gets that object's.
    """
    if not parent:
        return source.visible_in_viewport_get(space)
    if not _shows_type(space, source.type):
        return False
    if _shows_type(space, parent.type):
        return parent.visible_in_viewport_get(space)
    original = parent.original
    return original.visible_get() and (not space.local_view or original.local_view_get(space))


class VisibleObjects(NamedTuple):
    """Changes whenever an object appears or disappears, or a view's filter of types does."""

    ids: list[int]
    is_visible: list[bool]
    types: list[bool]

    def toggled_since(self, last: VisibleObjects, objects: list[Any]) -> list[Any] | None:
        """Those of its `objects` that have been hidden or shown. None if more has changed."""
        if (self.ids, self.types) != (last.ids, last.types):
            return None
        return list(compress(objects, map(ne, self.is_visible, last.is_visible)))


def visible_objects(
    depsgraph: Any, space: Any, types: Iterable[str]
) -> tuple[VisibleObjects, list[Any]]:
    """With the objects, which last only for this update. `space` is None for a final render."""
    if space is None:
        return VisibleObjects(list(map(hash, depsgraph.objects)), [], []), []
    objects = list(depsgraph.view_layer_eval.objects)
    is_visible = list(map(methodcaller("visible_in_viewport_get", space), objects))
    shown_types = [_shows_type(space, each) for each in types]
    return VisibleObjects(list(map(hash, objects)), is_visible, shown_types), objects

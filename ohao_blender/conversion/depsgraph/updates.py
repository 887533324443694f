"""A depsgraph's list of updates, by kind. It is complete, but often lists unchanged objects."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import compress, repeat
from operator import attrgetter, is_
from typing import Any

import bpy
import numpy as np

from .bulk import key_of, read

_SHADERS = (bpy.types.Material, bpy.types.Light, bpy.types.World)
_CONTAINERS = (bpy.types.Scene, bpy.types.Collection)
_MESHED_DATA = (bpy.types.Curve, bpy.types.MetaBall)  # whose objects' surfaces are other data


@dataclass
class Changes:
    """Holds evaluated data-blocks, so it is valid only during one update."""

    moved: dict[str, Any] = field(default_factory=dict)
    geometry_changed: dict[str, Any] = field(default_factory=dict)
    maybe_changed: list[Any] = field(default_factory=list)
    """Objects that may have changed in other ways. A material's edit lists all its users."""
    shaders: dict[str, Any] = field(default_factory=dict)
    images: set[str] = field(default_factory=set)
    membership_changed: bool = False
    """Whether objects may have been added or removed. The depsgraph does not list those."""
    is_scene_tagged: bool = False
    """Whether the whole scene was tagged, as for Cycles' settings. That lists every object."""
    is_scene_alone: bool = False
    """Whether nothing but the untagged scene is listed, as after selecting or hiding objects."""
    is_new_frame: bool = False
    is_membership_deferred: bool = False
    """Whether the search for added and removed objects is left to the next update."""


def _by_key(blocks: Iterable[Any]) -> dict[str, Any]:
    return {key_of(each): each for each in blocks}


def _are_reshaped(objects: list[Any], shading_only: set[Any], is_new_frame: bool) -> np.ndarray:
    """Blender reports new geometry for every object whose data is listed for any reason.

    Where that data is unchanged, only modifiers can have made any. Those of a mesh give it other
    data. If they have just been turned off, its fingerprint tells, which playback may defer.
    """
    data = list(map(attrgetter("data"), objects))
    meshes = {each for each in shading_only if type(each) is bpy.types.Mesh and not is_new_frame}
    reshaped = ~np.fromiter(map(meshes.__contains__, data), bool)
    for index in np.flatnonzero(reshaped).tolist():
        reshaped[index] = data[index] not in shading_only or bool(objects[index].modifiers)
    return reshaped


def read_changes(depsgraph: Any, *, is_new_frame: bool) -> Changes:
    """Thousands of objects may be listed, so their flags are read in bulk."""
    changes = Changes(membership_changed=is_new_frame, is_new_frame=is_new_frame)
    updates, shading_only = depsgraph.updates, set()
    blocks = list(map(attrgetter("id"), updates))
    has_moved = read(updates, "is_updated_transform", bool, count=len(blocks))
    has_geometry = read(updates, "is_updated_geometry", bool, count=len(blocks))
    is_object = np.fromiter(map(is_, map(type, blocks), repeat(bpy.types.Object)), bool)
    for index in np.flatnonzero(~is_object).tolist():
        block = blocks[index]
        if isinstance(block, _SHADERS):
            changes.shaders[key_of(block)] = block
        elif isinstance(block, bpy.types.Image):
            changes.images.add(key_of(block))
        elif isinstance(block, _CONTAINERS):
            changes.membership_changed = True
            changes.is_scene_tagged |= type(block) is bpy.types.Scene and bool(has_geometry[index])
        elif not (has_geometry[index] or isinstance(block, _MESHED_DATA)):
            shading_only.add(block)
    is_alone = len(blocks) == 1 and type(blocks[0]) is bpy.types.Scene
    changes.is_scene_alone = is_alone and not changes.is_scene_tagged
    if depsgraph.mode == "RENDER":  # Blender lists only some edits of pixels in memory
        held = (each for each in bpy.data.images if each.source == "GENERATED" or each.is_dirty)
        changes.images.update(map(key_of, held))

    has_geometry &= is_object
    if shading_only:
        objects = list(compress(blocks, has_geometry.tolist()))
        has_geometry[has_geometry] = _are_reshaped(objects, shading_only, is_new_frame)
    changes.moved = _by_key(compress(blocks, (is_object & has_moved).tolist()))
    changes.geometry_changed = _by_key(compress(blocks, has_geometry.tolist()))
    changes.maybe_changed = list(compress(blocks, (is_object & ~has_geometry).tolist()))
    return changes

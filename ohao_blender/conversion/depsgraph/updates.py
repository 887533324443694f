"""A depsgraph's list of updates, by kind. It is complete, but often lists unchanged objects."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

import bpy

from .bulk import key_of
from .instances import MESHED_TYPES

_SHADERS = (bpy.types.Material, bpy.types.Light, bpy.types.World)
_CONTAINERS = (bpy.types.Scene, bpy.types.Collection)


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


def _fingerprint_covers_geometry(source: Any) -> bool:
    """Whether changed geometry would arrive as new data, which changes the fingerprint."""
    if source.type in MESHED_TYPES:
        return False
    return not source.modifiers or bool(source.data.session_uid)


def read_changes(depsgraph: Any) -> Changes:
    changes, geometry, shading_only = Changes(), list[Any](), set()
    for index, update in enumerate(depsgraph.updates):
        block = update.id
        changes.is_scene_alone = not index and type(block) is bpy.types.Scene
        if type(block) is bpy.types.Object:
            if update.is_updated_transform:
                changes.moved[key_of(block)] = block
            (geometry if update.is_updated_geometry else changes.maybe_changed).append(block)
        elif isinstance(block, _SHADERS):
            changes.shaders[key_of(block)] = block
        elif isinstance(block, bpy.types.Image):
            changes.images.add(key_of(block))
        elif isinstance(block, _CONTAINERS):
            changes.membership_changed = True
            changes.is_scene_tagged |= type(block) is bpy.types.Scene and update.is_updated_geometry
        elif not update.is_updated_geometry:
            shading_only.add(block)
    changes.is_scene_alone &= not changes.is_scene_tagged
    if depsgraph.mode == "RENDER":  # Blender lists only some edits of pixels in memory
        held = (each for each in bpy.data.images if each.source == "GENERATED" or each.is_dirty)
        changes.images.update(map(key_of, held))
    # Blender reports new geometry for every object whose data is listed for any reason.
    for block in geometry:
        if shading_only and block.data in shading_only and _fingerprint_covers_geometry(block):
            changes.maybe_changed.append(block)
        else:
            changes.geometry_changed[key_of(block)] = block
    return changes

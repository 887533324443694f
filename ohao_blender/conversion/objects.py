"""What one object is, apart from its mesh and its place."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np

from rt_backend.scene import Object

from . import settings
from .bulk import key_of
from .hashes import name_hash
from .object_attributes import first_property

UNPLACED = np.zeros((0, 3, 4), np.float32)
_UNSUPPORTED = {"CURVES": "hair", "POINTCLOUD": "a point cloud", "VOLUME": "a volume"}


def _own_settings(source: Any) -> dict[str, Any]:
    """The fields of an `Object` that come from properties. Each is watched for edits too."""
    own = getattr(source.original, "ohao", None)
    terminator_offset, shading_offset = settings.terminator_offsets(source)
    return {
        "name": source.name,
        "visibility": settings.object_visibility(source),
        "opacity": own.opacity if own else "AUTO",
        "color": source.color[:],
        "pass_index": source.pass_index,
        "terminator_offset": terminator_offset,
        "shading_offset": shading_offset,
    }


def fingerprint(source: Any, properties: Iterable[str]) -> tuple[Any, ...]:
    """Changes with all that is read of an object, except its transform and its data's contents.

    `properties` are the names that materials look up on objects.
    """
    return (
        hash(source.data),
        [slot.material and key_of(slot.material) for slot in source.material_slots],
        source.show_instancer_for_viewport,
        source.show_instancer_for_render,
        *_own_settings(source).values(),
        *(first_property([source, source.data], name).tobytes() for name in properties),
    )


def instancer_visibility(parent: Any) -> int:
    return settings.object_visibility(parent) if parent else -1


def convert_object(source: Any, parent: Any, mesh: str, materials: tuple[str, ...]) -> Object:
    """`parent` is the instancer, if there is one. An instance's random number comes later."""
    fields = _own_settings(source)
    fields["visibility"] &= instancer_visibility(parent)
    random = None if parent else np.array([name_hash(source.name) / 2**32], np.float32)
    return Object(mesh=mesh, materials=materials, transforms=UNPLACED, random=random, **fields)


def warning_about(source: Any) -> str | None:
    what = _UNSUPPORTED.get(source.type)
    return what and f"Object {source.name!r} is {what}, which is not supported."

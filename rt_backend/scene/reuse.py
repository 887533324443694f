"""The renderer detects changes by identity, so an unchanged part must stay the same object."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import fields, is_dataclass, replace
from itertools import compress, repeat
from operator import attrgetter, is_not, not_
from typing import Any, TypeVar, cast

import numpy as np

from .types import Lamp, Object, Scene

Part = TypeVar("Part")
_PLAIN = frozenset({str, int, float, bool, type(None)})
_ABSENT = object()
_SMALL_BYTES = 1 << 16  # up to here, comparing copies beats NumPy's cost for a call


def _getters(kind: type, with_arrays: tuple[str, ...]) -> tuple[Any, Any]:
    others = (each.name for each in fields(kind) if each.name not in with_arrays)
    return attrgetter(*others), attrgetter(*with_arrays)


# A scene has thousands of these, so their fields without arrays are compared as one tuple.
_GETTERS = {
    Object: _getters(Object, ("transforms", "random", "attributes", "motion")),
    Lamp: _getters(Lamp, ("transform", "attributes")),
}


def reuse_if_equal(old: Any, new: Part) -> Part:
    return cast(Part, old) if _same(old, new) else new


def reuse_equal_parts(old: Scene | None, new: Scene) -> Scene:
    """Equal to `new`, and made of the parts of `old` wherever those have the same contents."""
    if old is None or old.color_space != new.color_space:  # equal values would be other colours
        return new
    collections: dict[str, Any] = {
        name: _reused_parts(getattr(old, name), getattr(new, name))
        for name in ("meshes", "objects", "materials", "images", "lamps")
    }
    camera, world = reuse_if_equal(old.camera, new.camera), reuse_if_equal(old.world, new.world)
    return replace(new, camera=camera, world=world, **collections)


def _other_keys(old: dict[Any, Any], new: dict[Any, Any]) -> Iterator[Any]:
    """Of `new`, where `old` does not have the very same value. Thousands take no Python loop."""
    return compress(new, map(is_not, new.values(), map(old.get, new, repeat(_ABSENT))))


def _reused_parts(old: dict[str, Any], new: dict[str, Any]) -> dict[str, Any]:
    return new | {key: reuse_if_equal(old.get(key), new[key]) for key in _other_keys(old, new)}


def differing_fields(old: Part, new: Part) -> set[str]:
    return set(compress(vars(new), map(not_, map(_same, vars(old).values(), vars(new).values()))))


def _same(old: Any, new: Any) -> bool:
    if old is new:
        return True
    if type(old) is not (kind := type(new)):
        return False
    if kind in _PLAIN:
        return bool(old == new)
    if kind is np.ndarray:
        if old.dtype != new.dtype or old.shape != new.shape:
            return False
        if new.nbytes <= _SMALL_BYTES:
            return bool(old.tobytes() == new.tobytes())
        return np.array_equal(old, new)
    if kind in _GETTERS:
        plain, arrays = _GETTERS[kind]
        return plain(old) == plain(new) and all(map(_same, arrays(old), arrays(new)))
    if isinstance(new, tuple | list):
        return len(old) == len(new) and all(map(_same, old, new))
    if isinstance(new, dict):
        if len(old) != len(new) or not new:
            return len(old) == len(new)
        return all(key in old and _same(old[key], new[key]) for key in _other_keys(old, new))
    return _same(vars(old), vars(new)) if is_dataclass(new) else bool(old == new)

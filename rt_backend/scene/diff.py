"""What differs between two scenes. Parts never change, so an unchanged one is the same object."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import compress
from operator import is_not
from typing import NamedTuple

import numpy as np

from .reuse import differing_fields
from .transforms import rank
from .types import Object, Scene

_PLACEMENT = {"transform", "transforms", "random"}


class KeyDiff(NamedTuple):
    added: frozenset[str] = frozenset()
    removed: frozenset[str] = frozenset()
    changed: frozenset[str] = frozenset()

    def __bool__(self) -> bool:
        return any(self)


@dataclass(frozen=True)
class SceneDiff:
    """The camera, the sampling and the size of the film are left out: they are always set anew."""

    meshes: KeyDiff
    objects: KeyDiff
    materials: KeyDiff
    images: KeyDiff
    lamps: KeyDiff
    world: bool
    settings: bool
    """The colour space, the passes, whether there is motion blur, or whether it is a bake."""
    moved_only: bool
    """Whether objects and lamps have new, invertible transforms, and nothing else has changed."""
    toggled_only: bool
    """Whether objects have been hidden or shown, and nothing else has changed."""

    @property
    def has_same_geometry(self) -> bool:
        return not (self.meshes or self.objects or self.settings)

    def __bool__(self) -> bool:
        return any(vars(self).values())


def diff_keys(old: Mapping[str, object], new: Mapping[str, object]) -> KeyDiff:
    if old is new:
        return KeyDiff()
    if list(old) == list(new):  # a viewport's usual case, which must not cost a Python loop
        return KeyDiff(changed=frozenset(compress(new, map(is_not, new.values(), old.values()))))
    changed = (key for key in old.keys() & new.keys() if old[key] is not new[key])
    added, removed = new.keys() - old.keys(), old.keys() - new.keys()
    return KeyDiff(frozenset(added), frozenset(removed), frozenset(changed))


def _have_only_moved(old: Scene, new: Scene, objects: KeyDiff, lamps: KeyDiff) -> bool:
    object_pairs = [(old.objects[key], new.objects[key]) for key in objects.changed]
    lamp_pairs = [(old.lamps[key], new.lamps[key]) for key in lamps.changed]
    transforms = [np.zeros((0, 3, 4), np.float32), *(each.transforms for _, each in object_pairs)]
    return (
        all(differing_fields(*pair) <= _PLACEMENT for pair in [*object_pairs, *lamp_pairs])
        and all(a.transforms.shape == b.transforms.shape for a, b in object_pairs)
        and bool((rank(np.concatenate(transforms)) == 3).all())
    )


def _was_toggled(old: Object, new: Object) -> bool:
    return not (old.visibility and new.visibility) and differing_fields(old, new) <= {"visibility"}


def _settings(scene: Scene) -> tuple[object, ...]:
    return scene.color_space, scene.film.passes, scene.shutter is None, scene.film.bake is None


def diff_scenes(old: Scene | None, new: Scene) -> SceneDiff:
    """Without an old scene, everything is added."""
    meshes, objects, materials, images, lamps = (
        diff_keys(getattr(old, name) if old else {}, getattr(new, name))
        for name in ("meshes", "objects", "materials", "images", "lamps")
    )
    world = old is None or old.world is not new.world
    settings = old is None or _settings(old) != _settings(new)
    moved_only = toggled_only = False
    has_same_keys = not (objects.added or objects.removed or lamps.added or lamps.removed)
    is_rest_same = not (meshes or materials or images or world or settings)
    if old and (objects or lamps) and has_same_keys and is_rest_same:
        moved_only = _have_only_moved(old, new, objects, lamps)
        toggled_only = not lamps and all(
            _was_toggled(old.objects[key], new.objects[key]) for key in objects.changed
        )
    return SceneDiff(
        meshes, objects, materials, images, lamps, world, settings, moved_only, toggled_only
    )

"""What differs between two scenes. Parts never change, so an unchanged one is the same object."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import compress, starmap
from operator import is_not
from typing import NamedTuple

import numpy as np

from .transforms import rank
from .types import Lamp, Object, Scene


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


def _differs_only_in_transform(old: Object | Lamp, new: Object | Lamp) -> bool:
    others = vars(new).keys() - {"transform", "transforms", "random"}
    return all(getattr(old, name) is getattr(new, name) for name in others)


def _have_only_moved(old: Scene, new: Scene, objects: KeyDiff, lamps: KeyDiff) -> bool:
    if objects.added or objects.removed or lamps.added or lamps.removed:
        return False
    object_pairs = [(old.objects[key], new.objects[key]) for key in objects.changed]
    lamp_pairs = [(old.lamps[key], new.lamps[key]) for key in lamps.changed]
    transforms = [np.zeros((0, 3, 4), np.float32), *(each.transforms for _, each in object_pairs)]
    return (
        all(starmap(_differs_only_in_transform, [*object_pairs, *lamp_pairs]))
        and all(a.transforms.shape == b.transforms.shape for a, b in object_pairs)
        and bool((rank(np.concatenate(transforms)) == 3).all())
    )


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
    moved_only = (
        old is not None
        and bool(objects or lamps)
        and not (meshes or materials or images or world or settings)
        and _have_only_moved(old, new, objects, lamps)
    )
    return SceneDiff(meshes, objects, materials, images, lamps, world, settings, moved_only)

"""Spots the commonest edit, which must not cost a look at every object and material."""

from __future__ import annotations

from dataclasses import replace
from itertools import compress
from operator import is_not

import numpy as np

from ..scene import Object, Scene
from .transforms import rank


def _differs_only_in_place(old: Object, new: Object) -> bool:
    others = vars(new).keys() - {"transforms", "random"}
    return old.transforms.shape == new.transforms.shape and all(
        getattr(old, name) is getattr(new, name) for name in others
    )


def moved_objects(old: Scene, new: Scene, resident: dict[str, Object]) -> dict[str, Object]:
    """Empty unless that is the whole edit, and the `resident` ones can simply be replaced."""
    if new.shutter or not replace(new, objects=old.objects).has_contents_of(old):
        return {}
    before, after = old.objects, new.objects
    if list(before) != list(after):
        return {}
    moved = dict(compress(after.items(), map(is_not, after.values(), before.values())))
    is_simple = moved and all(
        resident.get(key) is before[key] and _differs_only_in_place(before[key], each)
        for key, each in moved.items()
    )
    if is_simple and (rank(np.concatenate([o.transforms for o in moved.values()])) == 3).all():
        return moved
    return {}

"""Spreads a long check of objects over many updates of a viewport."""

from __future__ import annotations

from itertools import islice
from typing import Any

import bpy

from .updates import Changes

_AT_ONCE = 128


class DeferredChecks:
    """An edit of a material or the scene lists their objects, as if each had been edited too.

    These objects have rarely changed. If many are listed, they are skipped now, and all objects are
    checked a batch at a time in later updates. The search for added and removed objects waits too.
    """

    def __init__(self) -> None:
        self._next: int | None = None
        self._owes_membership = False

    def __bool__(self) -> bool:
        return self._next is not None

    def throttle(self, depsgraph: Any, changes: Changes) -> None:
        """Empties `changes.maybe_changed` if it is too long, or adds the next deferred batch."""
        if (changes.shaders or changes.is_scene_tagged) and len(changes.maybe_changed) > _AT_ONCE:
            changes.maybe_changed, self._next = [], 0
            changes.membership_changed |= self._owes_membership
            is_urgent = changes.moved or changes.geometry_changed or changes.is_new_frame
            self._owes_membership = changes.membership_changed and not is_urgent
            changes.is_membership_deferred = self._owes_membership
        elif self._owes_membership:
            changes.membership_changed, changes.is_scene_alone = True, False
            self._owes_membership = False
        elif self._next is not None and changes.is_scene_alone:
            self._next = 0  # a batch would turn the hiding of one object into a walk
        elif self._next is not None:
            start = 0 if changes.membership_changed else self._next  # the order may have changed
            blocks = list(islice(depsgraph.ids, start, start + _AT_ONCE))
            changes.maybe_changed += [each for each in blocks if type(each) is bpy.types.Object]
            self._next = start + _AT_ONCE if blocks else None

"""Chooses the cheapest way to bring the converted objects up to date. Reads no Blender data."""

from __future__ import annotations

from collections.abc import Callable, Set
from enum import Enum, auto
from typing import NamedTuple


class Strategy(Enum):
    REVISIT = auto()
    """Convert or place only the objects that the depsgraph lists."""
    MOVE = auto()
    """Do that, and fetch the matrices of all instances in bulk."""
    FULL_WALK = auto()
    """Iterate over every instance."""


class ObjectChanges(NamedTuple):
    """Objects are given by their keys."""

    instancing: Set[str]
    """Those that made instances, were instanced or had particle hair in the last walk."""
    objects_differ: Callable[[], bool]
    """Whether the visible objects differ from the last walk's. Linear in their number."""
    instances_differ: Callable[[], bool]
    """Whether the instances differ from the last walk's. Linear in their number."""
    is_first: bool = False
    moved: Set[str] = frozenset()
    stale: Set[str] = frozenset()
    """Those that must be converted again."""
    with_particles: Set[str] = frozenset()
    """Those with new geometry that have particle systems."""
    has_new_geometry: bool = False
    """Of any object but a lamp. That can add or remove instances."""
    membership_changed: bool = False
    affects_unlisted: bool = False
    """Whether linking or attribute requests changed, for objects that may not be listed."""
    has_rows: bool = True
    """Whether each instance is still in the row where the last walk found it."""


def plan_update(changes: ObjectChanges) -> Strategy:
    """Runs the two linear comparisons only if nothing else decides."""
    may_have_new_instances = changes.membership_changed or changes.has_new_geometry
    needs_walk = (
        changes.is_first
        or changes.affects_unlisted
        or not (changes.has_rows or changes.instancing.isdisjoint(changes.moved))
        or not changes.instancing.isdisjoint(changes.stale)
        or not changes.with_particles <= changes.instancing
        or (changes.membership_changed and changes.objects_differ())
        or (may_have_new_instances and changes.instances_differ())
    )
    if needs_walk:
        return Strategy.FULL_WALK
    return Strategy.REVISIT if changes.instancing.isdisjoint(changes.moved) else Strategy.MOVE

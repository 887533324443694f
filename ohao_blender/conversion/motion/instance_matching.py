"""Matches instances across motion steps, between which some may appear or disappear."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Generic, TypeVar

import bpy
import numpy as np

from ..depsgraph.bulk import key_of
from ..depsgraph.instances import InstanceIndex

Description = TypeVar("Description")
InstancePair = tuple[str, str]
"""The keys of an instancer and of the instanced object."""
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


def _pair_of(instance: Any) -> InstancePair:
    """Persistent ids are unique only among the instances that share this pair."""
    return key_of(instance.parent) if instance.parent else "", key_of(instance.object)


class InstanceSnapshot(Generic[Description]):
    """All instances at one time, by row, and what `describe` returns for each group's first."""

    def __init__(
        self,
        depsgraph: Any,
        describe: Callable[[Any, InstancePair], Description],
        earlier: InstanceSnapshot[Any] | None = None,
    ) -> None:
        """If the instances are still those of an `earlier` snapshot, they keep their groups."""
        self.descriptions: list[Description] = []
        pair_hashes = []

        def visit(instance: Any) -> list[str]:
            pair = _pair_of(instance)
            self.descriptions.append(describe(instance, pair))
            pair_hashes.append(hash(pair))
            return []

        self._index: InstanceIndex
        if earlier and earlier._index.has_same_instances(depsgraph):
            self._index = index = earlier._index
            index.revisit(depsgraph, visit)
        else:
            self._index = index = InstanceIndex(depsgraph, visit)
        self.groups, self.transforms = index.groups, index.transforms(depsgraph)
        self._identities = np.array(pair_hashes, np.int64).view(np.uint64)[self.groups]
        depth = bpy.types.DepsgraphObjectInstance.bl_rna.properties["persistent_id"].array_length  # type: ignore[attr-defined]
        ids = np.empty((len(self.groups), depth), np.int32)  # `len` would iterate over them again
        depsgraph.object_instances.foreach_get("persistent_id", ids.ravel())
        for level in ids.T:
            mixed = (self._identities ^ level.view(np.uint32)) * _MULTIPLIER
            self._identities = mixed ^ mixed >> np.uint64(32)

    def rows_in(self, other: InstanceSnapshot[Any]) -> np.ndarray:
        """Where each of these instances is among the other's, or -1."""
        ours, theirs = self._identities, other._identities
        if np.array_equal(ours, theirs):
            return np.arange(len(ours))
        if not len(theirs):
            return np.full(len(ours), -1)
        order = np.argsort(theirs)
        rows = order[np.searchsorted(theirs, ours, sorter=order).clip(max=len(order) - 1)]
        return np.where(theirs[rows] == ours, rows, -1)

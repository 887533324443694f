"""Iterates over a depsgraph's instances once, and groups them."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from .bulk import read

MESHED_TYPES = ("CURVE", "FONT", "SURFACE", "META")
"""The object types whose surface the depsgraph lists as a separate, instanced mesh."""


def may_have_instances(source: Any) -> bool:
    return bool(
        source.type in MESHED_TYPES
        or source.is_instancer
        or source.particle_systems
        or any(each.type == "NODES" for each in source.modifiers)
    )


class Placed(NamedTuple):
    """Instances that differ in nothing but these arrays."""

    key: str
    transforms: np.ndarray
    random_ids: np.ndarray
    rows: np.ndarray
    """Their indices among the depsgraph's instances."""


class InstanceIndex:
    """Groups instances by instancer, object and data. Can refetch their transforms in bulk."""

    def __init__(self, depsgraph: Any, visit: Callable[[Any], list[str]]) -> None:
        """`visit` gets each group's first instance, valid only for the call, and returns keys."""
        numbers: dict[Any, int] = {}
        self._keys: list[list[str]] = []
        groups, instancers = [], []
        for instance in depsgraph.object_instances:
            source = instance.object
            # Instances share one temporary object, so its address does not identify them.
            if instance.is_instance:
                group = instance.parent, instance.instance_object, source.data
            else:
                group = source
            if (number := numbers.get(group)) is None:
                number = numbers[group] = len(self._keys)
                instancers.append(hash(instance.parent))
                self._keys.append(visit(instance))
            groups.append(number)
        self._instancers = np.array(instancers, np.int64)
        self.groups = np.array(groups, int)
        """For each row, the number of its group. They are numbered in the order of the visits."""
        self._order = np.argsort(self.groups, kind="stable")
        self._ends = np.cumsum(np.bincount(self.groups)).tolist()
        self._random_ids = np.empty(len(groups), np.uint32)
        depsgraph.object_instances.foreach_get("random_id", self._random_ids)
        self._row_count = len(groups)
        self.has_rows = True
        """Whether its rows are still the depsgraph's."""

    def revisit(self, depsgraph: Any, visit: Callable[[Any], object]) -> None:
        """Each group's first instance again, without a Python loop over the others."""
        instances, passed = iter(depsgraph.object_instances), 0
        for row in self._order[[0, *self._ends][:-1]].tolist():
            visit(next(islice(instances, row - passed, None)))
            passed = row + 1

    def count_plain_object(self, change: int) -> None:
        """After one has been shown (1) or hidden (-1), which shifts the rows."""
        self._row_count += change
        self.has_rows = False

    def transforms(self, depsgraph: Any) -> np.ndarray:
        """Of each row."""
        matrices = np.empty((len(self.groups), 4, 4), np.float32)
        depsgraph.object_instances.foreach_get("matrix_world", matrices.ravel())
        return matrices.swapaxes(1, 2)[:, :3]

    def placed(self, depsgraph: Any) -> Iterator[Placed]:
        order = self._order
        transforms, random_ids = self.transforms(depsgraph)[order], self._random_ids[order]
        for keys, start, end in zip(self._keys, [0, *self._ends], self._ends, strict=False):
            for key in keys:
                yield Placed(key, transforms[start:end], random_ids[start:end], order[start:end])

    def rows(self) -> dict[str, np.ndarray]:
        parts = zip(self._keys, [0, *self._ends], self._ends, strict=False)
        return {key: self._order[start:end] for keys, start, end in parts for key in keys}

    def rows_of_instancer(self, row: int) -> np.ndarray:
        """The rows that have the same instancer as this one."""
        instancers = self._instancers[self.groups]
        return np.flatnonzero(instancers == instancers[row])

    def has_same_instances(self, depsgraph: Any) -> bool:
        """Whether there are as many instances as before, with the same instancers."""
        if not self._random_ids.any():
            return len(depsgraph.object_instances) == self._row_count
        random_ids = read(depsgraph.object_instances, "random_id", np.uint32)
        if self.has_rows:
            return np.array_equal(random_ids, self._random_ids)
        now, before = (each[each != 0] for each in (random_ids, self._random_ids))
        return len(random_ids) == self._row_count and np.array_equal(now, before)

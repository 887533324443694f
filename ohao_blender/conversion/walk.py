"""The one walk over a depsgraph, which decides what exists."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import numpy as np

Found = TypeVar("Found")


@dataclass(frozen=True)
class Placed(Generic[Found]):
    """Instances that differ in nothing but these arrays."""

    found: Found
    transforms: np.ndarray
    random_ids: np.ndarray
    rows: np.ndarray
    """Where they are among the depsgraph's instances."""


def walk(depsgraph: Any, visit: Callable[[Any], Found | None]) -> list[Placed[Found]]:
    """Calls `visit` with the first instance of each kind, which is valid only during the call."""
    numbers: dict[Any, int] = {}
    found: list[Found | None] = []
    kinds = []
    for instance in depsgraph.object_instances:
        source = instance.object
        # Instances share one temporary object, so its address says nothing.
        if instance.is_instance:
            kind = instance.parent, instance.instance_object, source.data
        else:
            kind = source, None, None
        if (number := numbers.get(kind)) is None:
            number = numbers[kind] = len(found)
            found.append(visit(instance))
        kinds.append(number)

    matrices, random_ids = np.empty((len(kinds), 4, 4), np.float32), np.empty(len(kinds), np.uint32)
    depsgraph.object_instances.foreach_get("matrix_world", matrices.ravel())
    depsgraph.object_instances.foreach_get("random_id", random_ids)
    order = np.argsort(kinds, kind="stable")
    transforms, random_ids = matrices.swapaxes(1, 2)[order, :3], random_ids[order]
    ends = np.cumsum(np.bincount(kinds)).tolist() if kinds else []
    return [
        Placed(each, transforms[start:end], random_ids[start:end], order[start:end])
        for each, start, end in zip(found, [0, *ends], ends, strict=False)
        if each is not None
    ]

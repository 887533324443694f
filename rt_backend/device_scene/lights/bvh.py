"""The shape of a binary tree, in a form that NumPy can work through level by level."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...kernel.structs import LEAF, NONE


@dataclass(frozen=True)
class Bvh:
    """Leaves have the ids below `leaf_count`. Inner nodes follow, children before parents."""

    leaf_count: int
    children: np.ndarray
    """Of each inner node, (2, leaf_count - 1)."""
    round_ends: list[int]

    def rounds(self) -> list[tuple[slice, np.ndarray, np.ndarray]]:
        """From the bottom up: the ids of some inner nodes, and those of their two children."""
        count, ends, (first, second) = self.leaf_count, self.round_ends, self.children
        return [
            (slice(count + start, count + end), first[start:end], second[start:end])
            for start, end in zip([0, *ends], ends, strict=False)
        ]

    def reduce(self, combine: np.ufunc, leaves: np.ndarray) -> np.ndarray:
        """A value for every id, from those of the leaves."""
        values = np.empty(
            (self.leaf_count + self.children.shape[1], *leaves.shape[1:]), leaves.dtype
        )
        values[: self.leaf_count] = leaves
        for parents, first, second in self.rounds():
            values[parents] = combine(values.take(first, 0), values.take(second, 0))
        return values

    def pairs(self) -> tuple[np.ndarray, np.ndarray]:
        """The ids of each inner node's children, root first, and how the GPU refers to them.

        There is always a root. Where it lacks children, the id is 0 and the reference NONE.
        """
        if self.leaf_count < 2:
            only = LEAF if self.leaf_count else NONE
            return np.zeros((1, 2), int), np.array([[only, NONE]], np.uint32)
        ids = np.ascontiguousarray(self.children.T[::-1])
        root = 2 * self.leaf_count - 2
        return ids, np.where(ids < self.leaf_count, ids | LEAF, root - ids).astype(np.uint32)

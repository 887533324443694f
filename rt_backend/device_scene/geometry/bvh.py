"""Binary hierarchies over boxes, by locally ordered clustering (Meister and Bittner 2018).

The boundaries of volumes are in these, and the light tree shares their form. Boxes are sorted
along a Morton curve. In each round, those that are each other's best neighbour merge. A round is a
few array operations, so Python loops only over rounds.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...kernel.structs import BVH_HEIGHT, BVH_NODE, LEAF, NONE

_SEARCH_RADIUS = 6
_MAX_ROUNDS = 200
_MORTON_SPREADS = (
    (32, 0x001F00000000FFFF),
    (16, 0x001F0000FF0000FF),
    (8, 0x100F00F00F00F00F),
    (4, 0x10C30C30C30C30C3),
    (2, 0x1249249249249249),
)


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


def _morton_codes(centres: np.ndarray) -> np.ndarray:
    """Of points in the unit cube, (3, count)."""
    bits = (centres * (2**21 - 1)).astype(np.int64)
    for shift, mask in _MORTON_SPREADS:
        bits |= bits << shift
        bits &= mask
    return bits[0] << 2 | bits[1] << 1 | bits[2]


def _morton_order(low: np.ndarray, high: np.ndarray) -> np.ndarray:
    centres = np.add(low, high, dtype=np.float64)
    centres -= centres.min(1, keepdims=True)
    return np.argsort(_morton_codes(centres / max(centres.max(), 1e-300)), kind="stable")


def _mutual_neighbours(low: np.ndarray, high: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The pairs of boxes that each prefer the other, by the area of their union."""
    count = low.shape[1]
    index = np.arange(count, dtype=np.uint32)
    best = np.full(count, NONE, np.uint32)
    for step in range(1, min(_SEARCH_RADIUS + 1, count)):
        x, y, z = np.maximum(high[:, step:], high[:, :-step]) - np.minimum(
            low[:, step:], low[:, :-step]
        )
        # The low bits name the pair: its step, and a parity that tells a box's two sides apart.
        # They also break ties, in an order that all boxes agree on.
        code = (
            (x * (y + z) + y * z).view(np.uint32) >> 4 << 4 | step << 1 | index[:-step] // step & 1
        )
        np.minimum(best[:-step], code, out=best[:-step])
        np.minimum(best[step:], code, out=best[step:])
    steps = best >> 1 & 7
    first = np.flatnonzero((best ^ index // steps) & 1 == 0)
    second = first + steps[first]
    is_mutual = best[first] == best[second]
    return first[is_mutual], second[is_mutual]


def build(low: np.ndarray, high: np.ndarray) -> Bvh:
    """From finite boxes, each corner of shape (count, 3). It is at most BVH_HEIGHT high."""
    count = len(low)
    if count < 2:
        return Bvh(count, np.empty((2, 0), np.int64), [])
    children = np.empty((2, count - 1), np.int64)
    low, high = (np.ascontiguousarray(corner.T, np.float32) for corner in (low, high))
    ids = _morton_order(low, high)
    low, high = low.take(ids, 1), high.take(ids, 1)
    heights, made, ends = np.zeros(count, np.uint8), 0, list[int]()
    while len(ids) > 1:
        room = BVH_HEIGHT - int(heights.max()) - len(ids).bit_length()
        if room > 0 and len(ends) < _MAX_ROUNDS:
            with np.errstate(over="ignore", invalid="ignore"):
                first, second = _mutual_neighbours(low, high)
        else:  # halving always finishes in time
            second = np.arange(1, len(ids), 2)
            first = second - 1
        children[:, made : made + len(first)] = ids[first], ids[second]
        ids[first] = count + made + np.arange(len(first))
        heights[first] = np.maximum(heights[first], heights[second]) + 1
        low[:, first] = np.minimum(low.take(first, 1), low.take(second, 1))
        high[:, first] = np.maximum(high.take(first, 1), high.take(second, 1))
        kept = np.delete(np.arange(len(ids)), second)
        ids, heights = ids[kept], heights[kept]
        low, high = low.take(kept, 1), high.take(kept, 1)
        made += len(first)
        ends.append(made)
    return Bvh(count, children, ends)


def fit(tree: Bvh, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """The GPU's nodes, around the boxes that the leaves have now."""
    ids, references = tree.pairs()
    nodes = BVH_NODE.zeros(len(ids))
    # A node is four VEC4s. NumPy moves a short row several times as fast if it is a single item.
    corners, padded = nodes[:, None].view("V16"), np.zeros((tree.leaf_count, 4), np.float32)
    for end, combine in enumerate((np.minimum, np.maximum) if tree.leaf_count else ()):
        padded[:, :3].view("V12")[:] = np.ascontiguousarray((low, high)[end], "f4").view("V12")
        corners[:, end::2] = tree.reduce(combine, padded).view("V16").take(ids)
    nodes["child0"], nodes["child1"] = references.T
    return nodes

"""Builds and refits the trees of the software BVH on the GPU, many at a time.

Primitives are sorted along a Morton curve, and neighbours merge round by round until each tree is
one cluster. The host then learns the sizes and allocates. Wide nodes are laid out from the roots
down, and fitted from the leaves up. No kernel waits for another work group.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np

from ...errors import OhaoError
from ...gpu.bindings import address_words
from ...gpu.memory import BufferRange, Pool
from ...kernel.features import KernelFeatures
from ...kernel.layout import UINT
from ...kernel.source import assemble
from ...kernel.structs import BVH_HEIGHT, GROUP_SIZE, NONE, WIDE_NODE
from ...kernel.structs.bvh import (
    BVH_BUILD,
    BVH_CLUSTER,
    BVH_MERGE,
    BVH_ROOT,
    BVH_VISIT,
    declare_build,
)
from ...util.arithmetic import ceil_div
from ...util.batches import batches
from ..context import Context

_KERNELS = "start", "sort_count", "sort_place", "search", "merge", "compact", "descend", "fit"
_BATCH_LEAVES = 1 << 21  # with 64 bytes of scratch each. A larger tree is a batch of its own
_ITEMS_A_SUBMISSION = 1 << 26
_DIGIT_BITS, _MORTON_PASSES = 7, 9
_MAX_ROUNDS = 200  # after which clusters pair up in their order, which always finishes in time
_ROUNDS_A_DOUBLING, _FURTHER_ROUNDS = 3, 12  # before the host first looks, and then each time
_WIDTH = 4


class Hierarchy(NamedTuple):
    nodes: BufferRange
    key_count: int
    levels: int


class BvhBuilder:
    """A tree is described by a row of BVH_TREE, whose `nodes` and `first_leaf` are filled here."""

    def __init__(self, context: Context, memory: Pool) -> None:
        self._context, self._stream, self._memory = context, context.stream, memory
        macros, generated = KernelFeatures().macros(), {"generated/bvh.glsl": declare_build()}
        self._kernels = {
            name: context.compiler.compute(assemble(f"kernels/bvh_{name}.comp", macros, generated))
            for name in _KERNELS
        }
        self._arguments: list[int] = []
        self._items = 0
        """Launched since the builder last submitted."""

    def build(self, trees: np.ndarray) -> list[Hierarchy]:
        built: dict[int, Hierarchy] = {}
        for index, batch in enumerate(_batches(trees)):
            if index:
                self._stream.submit()  # frees the last one's scratch
            built.update(zip(batch, self._build_batch(trees[batch]), strict=True))
        return [
            built.get(index) or self._empty(key_count)
            for index, key_count in enumerate(trees["key_count"].tolist())
        ]

    def refit(self, trees: np.ndarray, hierarchies: Sequence[Hierarchy]) -> None:
        """Around the leaves as they are now. This takes no round trip."""
        for index, batch in enumerate(_batches(trees)):
            if index:
                self._stream.submit()
            sizes = {"visits": BVH_VISIT.size * int(trees["leaf_count"][batch].sum())}
            with self._scratch(trees[batch], sizes) as arrays:
                merges = np.full(len(batch), NONE)
                self._fit(trees[batch], arrays, merges, [hierarchies[each] for each in batch])

    def _empty(self, key_count: int) -> Hierarchy:
        nodes = WIDE_NODE.zeros(key_count)
        nodes["children"] = NONE
        return Hierarchy(self._stream.store(self._memory, nodes), key_count, 0)

    def _build_batch(self, trees: np.ndarray) -> list[Hierarchy]:
        count = int(trees["leaf_count"].sum())
        trees["first_leaf"] = trees["leaf_count"].cumsum() - trees["leaf_count"]
        sizes = {
            "clusters": BVH_CLUSTER.size * count,
            "merges": BVH_MERGE.size * count,
            "order": UINT.size * 2 * count,
            "notes": UINT.size * count,
            "tallies": UINT.size * GROUP_SIZE * _groups_for(count),
            "list_lengths": UINT.size * 2 + BVH_ROOT.size * len(trees),  # and then the roots
        }
        with self._scratch(trees, sizes) as arrays:
            self._stream.upload(arrays["trees"], trees)
            self._stream.clear(arrays["list_lengths"])
            self._launch("start", count, 0)
            passes = _MORTON_PASSES + ceil_div((len(trees) - 1).bit_length(), _DIGIT_BITS)
            for stage in range(passes):
                self._launch("sort_count", count, stage)
                self._launch("sort_place", count, stage)
            roots = self._cluster(trees, arrays["list_lengths"], passes)
            hierarchies = self._allocate(roots, trees["key_count"])
            self._fit(trees, arrays, roots["reference"], hierarchies)
        return hierarchies

    @contextmanager
    def _scratch(
        self, trees: np.ndarray, sizes: dict[str, int]
    ) -> Iterator[dict[str, BufferRange]]:
        """Arrays of BVH_BUILD, for the kernels that are launched meanwhile."""
        memory, build = self._context.working_memory, BVH_BUILD.zeros(1)
        sizes = sizes | {"trees": trees.nbytes, "level_sizes": UINT.size * (BVH_HEIGHT + 1)}
        arrays = {name: memory.allocate(size) for name, size in sizes.items()}
        owned = list(arrays.values())
        if "clusters" in arrays:  # which have served by the time of the first visit
            arrays["visits"] = arrays["clusters"]
        for name, each in arrays.items():
            build[name] = each.address
        build["roots"] = build["list_lengths"] + np.uint64(2 * UINT.size)
        build["tree_count"], build["leaf_count"] = len(trees), trees["leaf_count"].sum()
        build["max_tree_size"] = trees["leaf_count"].max()
        stored = self._stream.store(memory, build)
        self._arguments = address_words(stored.address)
        try:
            yield arrays
        finally:
            self._stream.release(stored, *owned)

    def _launch(self, name: str, items: int, stage: int, is_halving: bool = False) -> None:
        """`items` is at least as many as the kernel will find."""
        commands = self._stream.work()
        self._kernels[name].launch(
            commands, _groups_for(items), *self._arguments, stage, is_halving
        )
        commands.next_stage()
        self._items += items
        if self._items > self._context.device.for_one_submission(_ITEMS_A_SUBMISSION):
            self._stream.submit()
            self._items = 0

    def _cluster(self, trees: np.ndarray, report: BufferRange, first_stage: int) -> np.ndarray:
        """Returns each tree's BVH_ROOT."""
        count, stage, is_halving = int(trees["leaf_count"].sum()), first_stage, False
        largest = int(trees["leaf_count"].max())
        rounds = min(_ROUNDS_A_DOUBLING * largest.bit_length(), largest)
        while True:
            for _ in range(rounds):
                for name in ("search", "merge", "compact"):
                    self._launch(name, count, stage, is_halving)
                stage += 1
            words = self._stream.download(report, UINT.dtype, report.size // UINT.size)
            left = int(words[stage % 2])
            if left <= len(trees):
                return words[2:].view(np.uint8)[: BVH_ROOT.size * len(trees)].view(BVH_ROOT.dtype)
            if is_halving and left >= count:
                raise OhaoError("The GPU failed to build a BVH. Update its driver.")
            is_halving |= left >= count or stage - first_stage >= _MAX_ROUNDS
            count, rounds = left, min(_FURTHER_ROUNDS, left - len(trees))

    def _allocate(self, roots: np.ndarray, key_counts: np.ndarray) -> list[Hierarchy]:
        sizes = roots["slots"].clip(1).astype(np.int64) * key_counts * WIDE_NODE.size
        parts = self._memory.allocate(int(sizes.sum()), WIDE_NODE.size).split(sizes.tolist())
        return list(map(Hierarchy, parts, key_counts.tolist(), roots["levels"].tolist()))

    def _fit(
        self,
        trees: np.ndarray,
        arrays: dict[str, BufferRange],
        merges: np.ndarray,
        hierarchies: Sequence[Hierarchy],
    ) -> None:
        """`merges` are the roots of the binary trees, or NONE where the nodes have children."""
        trees["nodes"] = [each.nodes.address for each in hierarchies]
        visits, level_sizes = BVH_VISIT.zeros(len(trees)), UINT.zeros(BVH_HEIGHT + 1)
        visits["tree"], visits["merge"], visits["next_slot"] = np.arange(len(trees)), merges, 1
        level_sizes[0] = len(trees)
        for name, values in {"trees": trees, "visits": visits, "level_sizes": level_sizes}.items():
            self._stream.upload(arrays[name], values)
        count, levels = int(trees["leaf_count"].sum()), max(each.levels for each in hierarchies)
        widths = [min(len(trees) * _WIDTH**level, count) for level in range(levels)]
        for level in range(levels):
            self._launch("descend", widths[level], level)
        for level in reversed(range(levels)):
            self._launch("fit", widths[level], level)


def _batches(trees: np.ndarray) -> Iterator[list[int]]:
    """The indices of those that have leaves."""
    sizes = trees["leaf_count"].astype(np.int64) * trees["key_count"]
    return batches(np.flatnonzero(sizes).tolist(), sizes.tolist().__getitem__, _BATCH_LEAVES)


def _groups_for(items: int) -> int:
    """Each work group reads the tallies of all, so their number grows slowly."""
    return min(ceil_div(items, GROUP_SIZE), math.isqrt(items) // 3 + 1)

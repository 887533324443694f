"""The shape of the light tree, from the top down. Python loops only over its levels.

Lamps and whole meshes are split by the surface area orientation heuristic (Conty and Kulla 2018),
as in Cycles, because the clamps depend on the tree's shape: see shaders/lights/cycles_pdf.glsl.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from itertools import pairwise

import numpy as np

from .bvh import Bvh

_BUCKETS = 12
_MAX_ITEMS_FOR_HEURISTIC = 1 << 14  # it takes about 30 microseconds for each

# Takes the items of one level, sorted by node, the node of each, and where each node starts.
# Returns which items go to the second child.
_Split = Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]


def _within_nodes(
    centres: np.ndarray, nodes: np.ndarray, starts: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each centre within its node's box of centres, from 0 to 1, and the sizes of those boxes."""
    low = np.minimum.reduceat(centres, starts)
    extents = np.maximum.reduceat(centres, starts) - low
    return (centres - low[nodes]) / extents.clip(1e-30)[nodes], extents


def _split_in_middle(
    centres: np.ndarray, items: np.ndarray, nodes: np.ndarray, starts: np.ndarray
) -> np.ndarray:
    places, extents = _within_nodes(centres[items], nodes, starts)
    return places[np.arange(len(items)), extents.argmax(1)[nodes]] > 0.5


def _summaries(emitters: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Columns whose maxima, and columns whose sums, describe any set of these CYCLES_NODEs."""
    spread, emission = (np.arccos(emitters[n].clip(-1, 1)) for n in ("cos_spread", "cos_emission"))
    maxima = np.column_stack([-emitters["low"], emitters["high"], spread, emission])
    sums = np.column_stack([np.ones_like(spread), emitters["energy"], spread, emitters["axis"]])
    return maxima, sums


def _spread(maxima: np.ndarray, sums: np.ndarray) -> np.ndarray:
    """About that of the cone around a set's cones. It is exact for two."""
    count, mean_axis = sums[..., 0], np.linalg.norm(sums[..., 3:], axis=-1)
    between = np.arccos((mean_axis / count).clip(0, 1))
    return np.maximum(between + sums[..., 2] / count, maxima[..., 6]).clip(0, np.pi)


def _cost(maxima: np.ndarray, sums: np.ndarray) -> np.ndarray:
    """Energy times area times the paper's measure of orientation. NaN for an empty set."""
    x, y, z = np.moveaxis(maxima[..., :3] + maxima[..., 3:6], -1, 0)
    area = 2 * (x * (y + z) + y * z)
    area = np.where(area == 0, np.sqrt(x * x + y * y + z * z), area)
    spread = _spread(maxima, sums)
    reach = np.minimum(spread + maxima[..., 7], np.pi)
    rim = 2 * (reach - spread) * np.sin(spread) - np.cos(spread - 2 * reach) + np.cos(spread)
    return sums[..., 1] * area * (2 * np.pi * (1 - np.cos(spread)) + np.pi / 2 * rim)


def _accumulated(combine: np.ufunc, table: np.ndarray, is_reversed: bool = False) -> np.ndarray:
    """Over the buckets, whose rows follow each other. `ufunc.accumulate` is many times slower."""
    result = table.copy()
    for last, bucket in pairwise(result.reshape(_BUCKETS, -1)[:: -1 if is_reversed else 1]):
        combine(last, bucket, out=bucket)
    return result


def _split_by_heuristic(
    maxima: np.ndarray, sums: np.ndarray, items: np.ndarray, nodes: np.ndarray, starts: np.ndarray
) -> np.ndarray:
    places, extents = _within_nodes((maxima[items, 3:6] - maxima[items, :3]) / 2, nodes, starts)
    buckets = (places * _BUCKETS).astype(np.intp).clip(0, _BUCKETS - 1)
    keys = ((buckets * len(starts) + nodes[:, None]) * 3 + np.arange(3)).ravel()
    order = np.argsort(keys)
    firsts = np.flatnonzero(np.diff(keys[order], prepend=-1))
    filled, sources, sides = keys[order[firsts]], items[order // 3], []
    # A split after an empty bucket is no other than the one before it.
    splits = filled[filled < (_BUCKETS - 1) * extents.size]
    for combine, columns, empty in (np.maximum, maxima, -np.inf), (np.add, sums, 0):
        table = np.full((_BUCKETS * extents.size, columns.shape[1]), empty, np.float32)
        table[filled] = combine.reduceat(columns.take(sources, 0), firsts)
        below, above = _accumulated(combine, table), _accumulated(combine, table, is_reversed=True)
        sides.append([below.take(splits, 0), above.take(splits + extents.size, 0)])
    costs = np.full((_BUCKETS - 1, *extents.shape), np.inf, np.float32)
    with np.errstate(all="ignore"):
        costs.flat[splits] = sum(map(_cost, *sides))
        costs *= extents.max(1, keepdims=True) / extents
    costs = np.where(np.isnan(costs), np.inf, costs).transpose(1, 2, 0).reshape(len(starts), -1)
    axis, last_of_first = np.divmod(costs.argmin(1), _BUCKETS - 1)
    return buckets[np.arange(len(items)), axis[nodes]] > last_of_first[nodes]


def _descend(
    split: _Split, items: np.ndarray, sizes: np.ndarray, item_ids: np.ndarray, next_id: int
) -> list[np.ndarray]:
    """Splits runs of `items` down to single ones. Returns the children's ids for each level.

    New inner nodes are numbered downwards from `next_id`.
    """
    levels = []
    while len(sizes):
        nodes, starts = np.repeat(np.arange(len(sizes)), sizes), sizes.cumsum() - sizes
        is_second = split(items, nodes, starts)
        is_undecided = np.add.reduceat(is_second, starts) % sizes == 0
        in_second_half = 2 * (np.arange(len(items)) - starts[nodes]) >= sizes[nodes]
        keys = 2 * nodes + np.where(is_undecided[nodes], in_second_half, is_second)
        items, sizes = items[np.argsort(keys, kind="stable")], np.bincount(keys)
        is_inner = sizes > 1
        last_items = item_ids[items[sizes.cumsum() - 1]]
        levels.append(np.where(is_inner, next_id + 1 - is_inner.cumsum(), last_items))
        next_id -= int(is_inner.sum())
        items, sizes = items[np.repeat(is_inner, sizes)], sizes[is_inner]
    return levels


def light_bvh(emitters: np.ndarray, object_sizes: np.ndarray, is_preview: bool) -> Bvh:
    """Over CYCLES_NODEs, which come in runs of `object_sizes`. Each run gets a subtree.

    A preview's is split in the middle throughout, which is faster.
    """
    count, objects = len(emitters), len(object_sizes)
    starts, is_mesh = object_sizes.cumsum() - object_sizes, object_sizes > 1
    maxima, sums = _summaries(emitters)
    maxima, sums = np.maximum.reduceat(maxima, starts), np.add.reduceat(sums, starts)
    split: _Split = partial(_split_in_middle, (maxima[:, 3:6] - maxima[:, :3]) / 2)
    if not is_preview and objects <= _MAX_ITEMS_FOR_HEURISTIC:
        # From here on an object counts once, however many triangles it has.
        maxima[:, 6] = _spread(maxima, sums)
        axes = sums[:, 3:] / np.linalg.norm(sums[:, 3:], axis=1, keepdims=True).clip(1e-30)
        sums = np.column_stack([np.ones(objects, np.float32), sums[:, 1], maxima[:, 6], axes])
        split = partial(_split_by_heuristic, maxima, sums)

    root = 2 * count - 2
    first_mesh = root - (objects - 1)
    object_ids = np.where(is_mesh, first_mesh + 1 - is_mesh.cumsum(), starts)
    top = np.array([objects] if objects > 1 else [], np.intp)
    levels = _descend(split, np.arange(objects), top, object_ids, root - 1)
    levels += _descend(
        partial(_split_in_middle, (emitters["low"] + emitters["high"]) / 2),
        np.flatnonzero(np.repeat(is_mesh, object_sizes)),
        object_sizes[is_mesh],
        np.arange(count),
        first_mesh - int(is_mesh.sum()),
    )
    children = np.concatenate([np.zeros(0, np.intp), *levels]).reshape(-1, 2)[::-1].T
    return Bvh(count, children, np.cumsum([len(each) // 2 for each in levels[::-1]]).tolist())

"""Which light has which entry in a cell of the visibility cache, and which it had before."""

from __future__ import annotations

from itertools import accumulate

import numpy as np

from ..device_scene.context import Context
from ..gpu.bindings import address_words
from ..kernel.structs import (
    CACHED_NODES,
    CACHED_SUNS,
    GROUP_SIZE,
    NONE,
    VISIBILITY_CACHE,
    WORLD_REGIONS,
    new_frame,
)
from ..util.arithmetic import ceil_div, round_up

MAX_ENTRIES = WORLD_REGIONS + 4 + CACHED_SUNS + CACHED_NODES
_STARTS = "portals_entry", "sun_discs_entry", "first_sun_entry", "first_node_entry"
_OUTLINE = np.dtype([("box", "f4", (2, 3)), ("power", "f4")])  # of kernels/outline_lights.comp
_MAX_SHIFT = 0.05  # of its size, by which a light may move and still be the same
_MAX_POWER_RATIO = 1.5


def _entry_counts(lights: np.ndarray) -> list[int]:
    """Of the world's regions, and then of the kinds that have `_STARTS`."""
    suns, nodes = int(lights["sun_count"]), int(lights["node_count"])
    return [int(lights["region_count"]), 1, 1, min(suns, CACHED_SUNS), min(nodes, CACHED_NODES)]


def visibility_cache_for(lights: np.ndarray) -> np.ndarray:
    """The struct, without its arrays. It has no entries unless there is a choice of lights."""
    cache, counts = np.zeros((), VISIBILITY_CACHE.dtype), _entry_counts(lights)
    for name, start in zip(_STARTS, accumulate(counts), strict=False):
        cache[name] = start
    kinds = "region", "sun", "emitter", "portal", "sun_disc"
    if sum(int(lights[f"{kind}_count"]) for kind in kinds) > 1:
        cache["entry_count"] = round_up(sum(counts), 4)
    return cache


def same_layout(first: np.ndarray, second: np.ndarray) -> bool:
    return all(first[name] == second[name] for name in ("entry_count", *_STARTS))


class LightEntries:
    """A new light tree may number its nodes otherwise, so lights are known by where they are."""

    def __init__(self, context: Context) -> None:
        self._context, self._array = context, context.array()
        self._kernel = context.kernel("outline_lights")
        self._outlines, self._kinds = np.zeros(0, _OUTLINE), np.zeros(0, int)

    def follow(self, lights: np.ndarray) -> tuple[np.ndarray, bool]:
        """The entry that each had at the last call, or NONE, and whether the light has changed."""
        old, old_kinds, counts = self._outlines, self._kinds, _entry_counts(lights)
        new = self._outlines = self._read_outlines(lights, sum(counts))
        self._kinds = np.arange(len(counts)).repeat(counts)
        sources = np.arange(round_up(len(new), 4), dtype=np.uint32)
        has_same_kinds = np.array_equal(old_kinds, self._kinds)
        if has_same_kinds and old.tobytes() == new.tobytes():
            return sources, False
        if not has_same_kinds:  # else the padding stays, so that nothing is copied in vain
            sources[:] = NONE
        if not len(old):
            return sources, True
        with np.errstate(all="ignore"):  # an absent node has no bounds
            boxes = new["box"].astype(np.float64)
            shifts = np.nan_to_num(np.abs(boxes[:, None] - old["box"]).max((2, 3)), nan=np.inf)
            shifts[self._kinds[:, None] != old_kinds] = np.inf
            sizes = np.linalg.norm(boxes[:, 1] - boxes[:, 0], axis=1)
            is_near = shifts <= _MAX_SHIFT * np.nan_to_num(sizes, posinf=0)[:, None]
            gains = np.abs(np.log((new["power"][:, None] + 1e-20) / (old["power"] + 1e-20)))
        # A node and its child may have one box, and then their powers tell them apart.
        best = np.where(is_near, shifts / (sizes[:, None] + 1e-20) + gains, np.inf).argmin(1)
        pairs = np.arange(len(new)), best
        sources[: len(new)] = np.where(is_near[pairs], best, NONE)
        is_same = is_near[pairs] & (gains[pairs] < np.log(_MAX_POWER_RATIO))
        return sources, len(new) != len(old) or not (is_same | (new["power"] == 0)).all()

    def _read_outlines(self, lights: np.ndarray, count: int) -> np.ndarray:
        context, array = self._context, self._array
        array.reserve(count * _OUTLINE.itemsize)
        context.bind_frame(new_frame(lights=lights, visibility_cache=visibility_cache_for(lights)))
        groups = ceil_div(count, GROUP_SIZE)
        self._kernel.launch(context.stream.work(), groups, *address_words(array.address), count)
        return context.stream.download(array.buffer_range, _OUTLINE, count)

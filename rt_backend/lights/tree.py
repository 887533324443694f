"""The light tree: a hierarchy over emitters, with the power and the directions of each branch."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from ..geometry import bvh
from ..structs import LEAF, LIGHT_NODE, NONE


def _merge_cones(nodes: np.ndarray, hierarchy: bvh.Hierarchy) -> None:
    """Gives each inner node a cone around those of its children."""
    axis, two_sided = nodes["axis"], nodes["two_sided"].astype(bool)
    spread = np.arccos(nodes["cos_spread"].astype(np.float64))
    for parents, first, second in hierarchy.rounds():
        a, b = axis[first].astype(np.float64), axis[second].astype(np.float64)
        b[two_sided[parents] & (np.einsum("ni,ni->n", a, b) < 0)] *= -1
        between = 2 * np.arcsin((np.linalg.norm(a - b, axis=1) / 2).clip(0, 1))
        # Measured along the arc from a to b, the two cones reach from `start` to `end`.
        start = np.minimum(-spread[first], between - spread[second])
        end = np.maximum(spread[first], between + spread[second])
        turn = ((start + end) / 2)[:, None]
        across = b - a * np.cos(between)[:, None]
        size = np.linalg.norm(across, axis=1, keepdims=True)
        has_arc = size > 1e-6
        axis[parents] = np.where(
            has_arc, a * np.cos(turn) + across / size.clip(1e-6) * np.sin(turn), a
        )
        spread[parents] = np.where(has_arc[:, 0], (end - start) / 2, np.maximum(-start, end)).clip(
            0, np.pi
        )
    nodes["cos_spread"] = np.cos(spread)


def build_tree(
    leaves: np.ndarray, subsets: Iterable[np.ndarray] = ()
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """From a LIGHT_NODE for each emitter. Returns the GPU's nodes, and where each emitter is.

    The third result has the nodes' powers again for each of `subsets`, which are masks of emitters.
    """
    count = len(leaves)
    if not count:
        return leaves, np.zeros(0, int), leaves["power"]
    hierarchy = bvh.build(leaves["low"], leaves["high"])
    by_id = np.concatenate([leaves, LIGHT_NODE.zeros(count - 1)])
    for name, combine in {
        "low": np.minimum,
        "high": np.maximum,
        "power": np.add,
        "cos_emission": np.minimum,
        "two_sided": np.maximum,
        "has_lamps": np.maximum,
    }.items():
        by_id[name] = hierarchy.reduce(combine, leaves[name])
    _merge_cones(by_id, hierarchy)

    ids, references = (each.ravel() for each in hierarchy.pairs())
    nodes = by_id[ids]
    nodes["power"][references == NONE] = nodes["has_lamps"][references == NONE] = 0
    inner, is_leaf = np.flatnonzero(references < LEAF), (references >= LEAF) & (references != NONE)
    nodes["child"], nodes["parent"] = references, NONE
    nodes["child"][inner] *= 2
    for side in (0, 1):
        nodes["parent"][nodes["child"][inner] + side] = inner
    places = np.empty(count, int)
    places[ids[is_leaf]] = np.flatnonzero(is_leaf)
    powers = [hierarchy.reduce(np.add, leaves["power"] * each[:, None])[ids] for each in subsets]
    stacked = np.array(powers, np.float32).reshape(-1, len(nodes), 3)
    return nodes, places, (stacked * (references != NONE)[:, None]).reshape(-1, 3)

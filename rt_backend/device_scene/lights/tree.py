"""The light tree: a hierarchy over emitters, with the power and the directions of each branch."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from ...kernel.structs import LEAF, NONE
from .bvh import Bvh
from .splits import light_bvh

_COMBINED = {
    "low": np.minimum,
    "high": np.maximum,
    "power": np.add,
    "energy": np.add,
    "cos_emission": np.minimum,
    "two_sided": np.maximum,
    "has_lamps": np.maximum,
}

_Levels = list[tuple[np.ndarray, np.ndarray]]
"""From the bottom up: some nodes, and the first of each one's two children."""


class Leaves(NamedTuple):
    """Emitters as OHAO picks them, and as Cycles would."""

    nodes: np.ndarray
    """LIGHT_NODEs."""
    cycles: np.ndarray
    """CYCLES_NODEs."""


class LightTree(NamedTuple):
    nodes: np.ndarray
    cycles_nodes: np.ndarray
    """In the same order, and then the root."""
    places: np.ndarray
    """The node of each emitter."""
    linked_powers: np.ndarray
    """The nodes' powers again, for each subset of the emitters."""


def joined(parts: Iterable[Leaves]) -> Leaves:
    return Leaves(*map(np.concatenate, zip(*parts, strict=True)))


def cones_around(
    a: np.ndarray, a_spread: np.ndarray, b: np.ndarray, b_spread: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The axis and the half angle of a cone around each pair of cones."""
    a, b = a.astype(np.float64), b.astype(np.float64)
    between = 2 * np.arcsin((np.linalg.norm(a - b, axis=1) / 2).clip(0, 1))
    # Measured along the arc from a to b, the two cones reach from `start` to `end`.
    start = np.minimum(-a_spread, between - b_spread)
    end = np.maximum(a_spread, between + b_spread)
    turn = ((start + end) / 2)[:, None]
    across = b - a * np.cos(between)[:, None]
    size = np.linalg.norm(across, axis=1, keepdims=True)
    has_arc = size > 1e-6
    axis = np.where(has_arc, a * np.cos(turn) + across / size.clip(1e-6) * np.sin(turn), a)
    spread = np.where(has_arc[:, 0], (end - start) / 2, np.maximum(-start, end))
    return axis, spread.clip(0, np.pi)


def _merged_cones(
    nodes: np.ndarray,
    spread: np.ndarray,
    parents: slice | np.ndarray,
    first: np.ndarray,
    second: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """`spread` has the half angle of each node."""
    a, b = nodes["axis"][first], nodes["axis"][second]
    if "two_sided" in (nodes.dtype.names or ()):
        b[(nodes["two_sided"][parents] > 0) & (np.einsum("ni,ni->n", a, b) < 0)] *= -1
    return cones_around(a, spread[first], b, spread[second])


def _bounded(leaves: np.ndarray, tree: Bvh) -> np.ndarray:
    """A node for each id of the hierarchy, which bounds the leaves below it."""
    nodes = np.concatenate([leaves, np.zeros(len(leaves) - 1, leaves.dtype)])
    names = leaves.dtype.names or ()
    for name in _COMBINED.keys() & names:
        nodes[name] = tree.reduce(_COMBINED[name], leaves[name])
    spread = np.arccos(nodes["cos_spread"].astype(np.float64))
    for parents, *children in tree.rounds():
        nodes["axis"][parents], spread[parents] = _merged_cones(nodes, spread, parents, *children)
    nodes["cos_spread"] = np.cos(spread)
    return nodes


def build_tree(
    leaves: Leaves,
    object_sizes: np.ndarray,
    subsets: Iterable[np.ndarray] = (),
    is_preview: bool = False,
) -> LightTree:
    """The leaves of each object are together. `subsets` are masks of them."""
    count = len(leaves.nodes)
    if not count:
        return LightTree(*leaves, np.zeros(0, int), leaves.nodes["power"])
    tree = light_bvh(leaves.cycles, object_sizes, is_preview)
    ids, references = (each.ravel() for each in tree.pairs())
    is_absent = references == NONE
    nodes = _bounded(leaves.nodes, tree)[ids]
    nodes["power"][is_absent] = nodes["has_lamps"][is_absent] = 0
    inner, is_leaf = np.flatnonzero(references < LEAF), (references >= LEAF) & ~is_absent
    nodes["child"], nodes["parent"] = references, NONE
    nodes["child"][inner] *= 2
    for side in (0, 1):
        nodes["parent"][nodes["child"][inner] + side] = inner

    cycles_nodes = _bounded(leaves.cycles, tree)
    cycles_nodes["lamp"][count:] = NONE
    cycles_nodes = cycles_nodes[np.append(ids, -1)]
    cycles_nodes["energy"][:-1][is_absent] = 0

    places = np.empty(count, int)
    places[ids[is_leaf]] = np.flatnonzero(is_leaf)
    power = leaves.nodes["power"]
    powers = [tree.reduce(np.add, power * each[:, None])[ids] for each in subsets]
    stacked = np.array(powers, np.float32).reshape(-1, len(nodes), 3) * ~is_absent[:, None]
    return LightTree(nodes, cycles_nodes, places, stacked.reshape(-1, 3))


def _refit(nodes: np.ndarray, places: np.ndarray, leaves: np.ndarray, levels: _Levels) -> None:
    """A drag changes few fields, and the cones, which take longest, only if it turns a lamp."""
    names = {*_COMBINED, "axis", "cos_spread"}.intersection(nodes.dtype.names or ())
    changed = {name for name in names if not np.array_equal(nodes[name][places], leaves[name])}
    for name in changed:
        nodes[name][places] = leaves[name]
    for name in changed & _COMBINED.keys():
        values = nodes[name]
        for parents, first in levels:
            values[parents] = _COMBINED[name](values[first], values[first + 1])
    if changed.isdisjoint(("axis", "cos_spread", "two_sided")):
        return
    spread = np.arccos(nodes["cos_spread"].astype(np.float64))
    for parents, first in levels:
        nodes["axis"][parents], spread[parents] = _merged_cones(
            nodes, spread, parents, first, first + 1
        )
        nodes["cos_spread"][parents] = np.cos(spread[parents])


def refit_tree(tree: LightTree, emitters: np.ndarray, leaves: Leaves) -> np.ndarray:
    """Gives some emitters new leaves, in place, in a tree of two or more that has no subsets.

    Returns the nodes that have changed, beside the root.
    """
    changed = [places := tree.places[emitters]]
    levels: _Levels = []
    while True:
        first = np.unique(changed[-1] // 2 * 2)
        parents = tree.nodes["parent"][first]
        if not (is_inner := parents != NONE).any():
            break
        changed.append(parents[is_inner].astype(int))
        levels.append((changed[-1], first[is_inner]))
    _refit(tree.nodes, places, leaves.nodes, levels)
    root = np.array([len(tree.nodes)]), np.zeros(1, int)
    _refit(tree.cycles_nodes, places, leaves.cycles, [*levels, root])
    return np.unique(np.concatenate(changed))

"""Splits patches until each part can be diced as a grid: DiagSplit (Fisher et al. 2009).

All subpatches of one depth are split at once. Where to cut follows Cycles, so that coarse dicing
looks alike in both.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ...limits import TRIANGLES
from .edge_factors import MAX_SEGMENTS, NON_UNIFORM, EdgeFactors, Lines
from .edge_table import POINT, EdgeTable
from .patches import CORNERS, Patches

_MAX_DEPTH = 64
_TIE_BREAK = 1.0001  # so that rounding does not choose the axis of a square
_TYPICAL_TRIANGLES = 32  # that come of a subpatch which is still being split


class Subpatches(NamedTuple):
    patches: np.ndarray
    places: np.ndarray
    """Of the corners, (4, subpatches)."""
    sides: np.ndarray
    """That leave the corners."""

    def part(self, chosen: np.ndarray) -> Subpatches:
        return Subpatches(*(each.compress(chosen, -1) for each in self))

    def turned(self, chosen: np.ndarray, steps: int) -> Subpatches:
        """The same, where the chosen ones start at another corner."""
        order = (np.arange(4) - steps) % 4
        return Subpatches(self.patches, *(np.where(chosen, a[order], a) for a in self[1:]))


def _joined(parts: list[Subpatches]) -> Subpatches:
    return Subpatches(*(np.concatenate(each, -1) for each in zip(*parts, strict=True)))


def _where(chosen: np.ndarray, lines: Lines, otherwise: Lines) -> Lines:
    return Lines(*(np.where(chosen, *pair) for pair in zip(lines, otherwise, strict=True)))


def _backwards(lines: Lines) -> Lines:
    return Lines(lines.patches, lines.ends, lines.starts)


def _control_sides(patches: Patches, table: EdgeTable) -> np.ndarray:
    """The side that leaves each corner. All are halved, so that quads and n-gons fit together.

    The first face at a vertex or an edge evaluates it for all.
    """
    polygons, (patch_of, places) = patches.polygons, patches.corners
    _, first, vertices = np.unique(polygons.vertices, return_index=True, return_inverse=True)
    table.add_vertices(Lines(patch_of[first], places[first], places[first]))

    starts = polygons.edges.first_corners
    ends, in_quad = polygons.following[starts], patches.is_quad[patch_of[starts]]
    middles = (places[starts] + places[ends]) / 2
    leaving = Lines(patch_of[starts], places[starts], np.where(in_quad, middles, CORNERS[1]))
    arriving = Lines(patch_of[ends], np.where(in_quad, middles, CORNERS[3]), places[ends])
    cuts = table.add_vertices(leaving._replace(starts=leaving.ends))
    rises = vertices[starts] < vertices[ends]
    low, high = (
        _where(rises, leaving, _backwards(arriving)),
        _where(rises, arriving, _backwards(leaving)),
    )
    halves = Lines(*(np.column_stack(pair).ravel() for pair in zip(low, high, strict=True)))

    factors, lengths = np.empty(len(halves.patches), np.int32), np.empty(len(halves.patches))
    in_quad, edge_factors = in_quad.repeat(2), table.edge_factors
    factors[in_quad], lengths[in_quad] = edge_factors(halves.part(in_quad))
    factors[~in_quad], lengths[~in_quad] = edge_factors.uniform(halves.part(~in_quad))
    ordered = (
        np.minimum(vertices[starts], vertices[ends]),
        np.maximum(vertices[starts], vertices[ends]),
    )
    edges = table.add(low, ordered, np.full(len(starts), NON_UNIFORM))
    added = table.add(halves, table.halved_vertices(edges, cuts), factors, lengths)
    table.halves[edges] = added[::2]
    return 2 * edges[polygons.edges.of_corners] + (vertices > vertices[polygons.following])


def _whole_patches(patches: Patches, table: EdgeTable) -> Subpatches:
    polygons, of_corners = patches.polygons, _control_sides(patches, table)
    sides = np.empty((4, len(patches.faces)), np.int32)
    sides[:, patches.is_quad] = of_corners[
        patches.first_corners[patches.is_quad] + np.arange(4)[:, None]
    ]

    if len(in_ngons := np.flatnonzero(~patches.is_quad)):
        corners = patches.first_corners[in_ngons]
        spokes = Lines(in_ngons, *(np.full(len(corners), place) for place in CORNERS[1:3]))
        _, first, ngons = np.unique(patches.faces[in_ngons], return_index=True, return_inverse=True)
        centres = table.add_vertices(spokes._replace(starts=spokes.ends).part(first))[ngons]
        leaving, arriving = table.halves_of(of_corners[corners])
        vertices = table.vertices_of(arriving), centres
        inward = 2 * table.add(spokes, vertices, *table.edge_factors.uniform(spokes))
        before = corners.searchsorted(polygons.preceding[corners])
        sides[:, in_ngons] = leaving, inward, inward[before] + 1, arriving[before]
    count = sides.shape[1]
    return Subpatches(np.arange(count, dtype=np.int32), CORNERS[:, None].repeat(count, 1), sides)


def _axes_to_split(subpatches: Subpatches, table: EdgeTable) -> np.ndarray:
    """Whether each has to be cut through its sides 0 and 2, and through 1 and 3."""
    factors = table.factors[subpatches.sides >> 1]
    least, most = np.minimum(factors[:2], factors[2:]), np.maximum(factors[:2], factors[2:])
    is_tapered = (least > MAX_SEGMENTS) & (most >= 2 * least)
    return (least == NON_UNIFORM) | ((least >= 2) & is_tapered[::-1])


class _Cut(NamedTuple):
    """Through one side of each subpatch."""

    before: np.ndarray
    after: np.ndarray
    places: np.ndarray


def _cut(subpatches: Subpatches, side: int, table: EdgeTable) -> _Cut:
    """A side of one segment is cut at an end, which leaves a triangle there."""
    sides = subpatches.sides[side]
    factors, (before, after) = table.factors[sides >> 1], table.halves_of(sides)
    shares = np.where(factors > 1, (factors + (sides & 1)) // 2 / factors.clip(1), 0.5)
    if len(short := np.flatnonzero((factors == POINT) | (factors == 1))):
        whole = sides[short]
        at_end = table.factors[subpatches.sides[side - 1, short] >> 1] == POINT
        vertices, nowhere = table.vertices_of(whole ^ at_end), np.zeros(len(short), np.int32)
        lines = Lines(nowhere, nowhere, nowhere)
        points = 2 * table.add(lines, (vertices, vertices), nowhere + POINT, 0, vertices)
        before[short], after[short] = np.where(at_end, (whole, points), (points, whole))
        shares[short] = at_end
    start, end = subpatches.places[side : side + 2]
    return _Cut(before, after, start + (end - start) * shares.astype(np.float32))


def _halves(subpatches: Subpatches, table: EdgeTable, is_last: bool) -> list[Subpatches]:
    """On either side of a new edge from side 0 to side 2."""
    patches, places, sides = subpatches
    crossed = sides[::2].ravel() >> 1
    table.split(crossed[(table.factors[crossed] == NON_UNIFORM) | (table.factors[crossed] > 1)])
    near, far = _cut(subpatches, 0, table), _cut(subpatches, 2, table)
    start, end = table.vertices_of(near.after), table.vertices_of(far.after)
    is_backwards, lines = start > end, Lines(patches, near.places, far.places)
    lines = _where(is_backwards, _backwards(lines), lines)
    factors, lengths = (table.edge_factors.uniform if is_last else table.edge_factors)(lines)
    # A line across a whole quad will be cut again, as the quad's own edges are.
    is_whole = table.edge_factors.patches.is_quad[patches] & (abs(far.places - near.places) >= 1)
    factors[is_whole & (factors == 1)] = 2
    vertices = np.minimum(start, end), np.maximum(start, end)
    new = 2 * table.add(lines, vertices, factors, lengths) + is_backwards
    return [
        Subpatches(
            patches,
            np.array([places[0], near.places, far.places, places[3]]),
            np.array([near.before, new, far.after, sides[3]]),
        ),
        Subpatches(
            patches,
            np.array([near.places, places[1], places[2], far.places]),
            np.array([near.after, sides[1], far.before, new ^ 1]),
        ),
    ]


def split(edge_factors: EdgeFactors) -> tuple[Subpatches, EdgeTable]:
    """The result is in the order of the patches, and all its edges are uniform."""
    table, done, depth, finished = EdgeTable(edge_factors), [], 0, 0
    subpatches = _whole_patches(edge_factors.patches, table)
    while True:
        along_u, along_v = _axes_to_split(subpatches, table)
        is_split = along_u | along_v
        done.append(subpatches.part(~is_split))
        if not is_split.any():
            result = _joined(done)
            order = np.argsort(result.patches, kind="stable")
            return Subpatches(*(each.take(order, -1) for each in result)), table
        finished, depth = finished + len(done[-1].patches), depth + 1
        if depth > 2:  # the first two cut every quad, however small
            TRIANGLES.check(2 * finished + _TYPICAL_TRIANGLES * int(is_split.sum()))
        subpatches, along_u, along_v = (
            subpatches.part(is_split),
            along_u[is_split],
            along_v[is_split],
        )
        lengths = table.lengths[subpatches.sides >> 1]
        is_wide = (lengths[0] + lengths[2]) * _TIE_BREAK >= lengths[1] + lengths[3]
        along_v &= ~(along_u & is_wide)
        halves = _halves(subpatches.turned(along_v, 1), table, depth >= _MAX_DEPTH)
        subpatches = _joined([each.turned(along_v, -1) for each in halves])

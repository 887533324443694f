"""Decides for each ray whether a route agrees with the search, and if not, why.

Rounding moves a ray by a known, tiny distance. A difference is excused only when it is shown to
come from that: the surfaces are in one place, the hit is on an edge, or a ray moved that far
finds the same, as on the outline of a cutout.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable

import numpy as np

from ..structs import NONE
from .probe import Findings
from .rays import Surfaces, unit

EXCUSED = ("shared edge", "outline", "coincident surfaces")
FAULTS = (
    "WRONG hit or miss",
    "WRONG instance",
    "WRONG primitive",
    "WRONG distance",
    "WRONG barycentrics",
    "WRONG shadow",
)
_ROUNDING = 32 * 2.0**-24  # relative to the size of the coordinates
_FILTER_ROUNDING = 0.02  # samplers weigh texels with eight bits
_NEIGHBOURS = 16


class _Hits:
    """Hits, with what the scene's true geometry says of them."""

    def __init__(self, rays: np.ndarray, hits: np.ndarray, surfaces: Surfaces) -> None:
        self.is_hit = hits["instance"] != NONE
        self.distance = np.where(self.is_hit, hits["distance"], 0).astype(np.float64)
        corners = surfaces.corners(hits["instance"], hits["primitive"])
        u, v = hits["barycentrics"].T.astype(np.float64)
        weights = np.stack([1 - u - v, u, v], 1)
        self.point = np.einsum("nc,nci->ni", weights, corners)
        edges = np.roll(corners, -1, 1) - np.roll(corners, 1, 1)
        normal = np.cross(edges[:, 0], edges[:, 1])
        self.cosine = np.abs(np.sum(unit(normal) * rays["direction"], 1))
        heights = np.linalg.norm(normal, axis=1)[:, None] / np.linalg.norm(edges, axis=2).clip(
            1e-300
        )
        self.from_edge = (weights * heights).min(1) * self.cosine
        on_ray = rays["origin"] + self.distance[:, None] * rays["direction"]
        self.off_ray = np.linalg.norm(self.point - on_ray, axis=1) * self.cosine
        self.width = heights.min(1) * self.cosine
        self.length = np.linalg.norm(edges, axis=2).max(1)
        self.size = self.distance + np.nan_to_num(np.abs(corners).max((1, 2)))


def _same_triangle(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return (a["instance"] == b["instance"]) & (a["primitive"] == b["primitive"])


def _neighbours(rays: np.ndarray, slack: np.ndarray) -> np.ndarray:
    """Copies of each ray, moved by its slack in all directions."""
    steps = np.arange(_NEIGHBOURS) + 0.5
    height, angle = 1 - 2 * steps / _NEIGHBOURS, steps * np.pi * (3 - np.sqrt(5))
    ring = np.sqrt(1 - height**2)
    around = np.stack([ring * np.cos(angle), ring * np.sin(angle), height], 1)
    moved = np.repeat(rays[:, None], _NEIGHBOURS, 1)
    moved["origin"] += slack[:, None, None] * around
    return moved.ravel()


def judge(
    rays: np.ndarray,
    found: Findings,
    expected: Findings,
    surfaces: Surfaces,
    search: Callable[[np.ndarray], Findings],
) -> Counter[str]:
    ours, theirs = _Hits(rays, found.hits, surfaces), _Hits(rays, expected.hits, surfaces)
    slack = _ROUNDING * (np.abs(rays["origin"]).max(1) + np.maximum(ours.size, theirs.size))
    same = _same_triangle(found.hits, expected.hits)
    apart = np.abs(ours.distance - theirs.distance) * np.minimum(ours.cosine, theirs.cosine)
    is_sliver = ours.width <= slack  # all edge, so that its barycentrics say nothing
    is_real = ours.off_ray <= slack + np.where(is_sliver, ours.length, 0)
    in_one_place = ~same & is_real & (apart <= slack)
    shadow_differs = np.abs(found.transmittance - expected.transmittance) > _FILTER_ROUNDING

    on_outline, shadow_on_outline = np.zeros((2, len(rays)), bool)
    if len(doubtful := np.flatnonzero(~same & ~in_one_place | shadow_differs)):
        hits, light = (
            each.reshape(-1, _NEIGHBOURS)
            for each in search(_neighbours(rays[doubtful], slack[doubtful]))
        )
        on_outline[doubtful] = _same_triangle(hits, found.hits[doubtful, None]).any(1)
        shadow_on_outline[doubtful] = (
            np.ptp(np.c_[light, expected.transmittance[doubtful]], axis=1) > 0
        )
    # Where the nearer hit is on an edge, the other ray may have slipped past it.
    at_an_edge = [each.from_edge <= slack for each in (ours, theirs)]
    ours_is_nearer = ours.is_hit & (~theirs.is_hit | (ours.distance < theirs.distance))
    on_outline |= np.where(ours_is_nearer, *at_an_edge)
    on_outline &= is_real | ~ours.is_hit
    points_differ = np.linalg.norm(ours.point - theirs.point, axis=1) * theirs.cosine > slack

    verdicts = {
        "WRONG distance": same & (apart > slack),
        "WRONG barycentrics": same & points_differ & ~is_sliver,
        "WRONG shadow": shadow_differs
        & ~shadow_on_outline
        & ~at_an_edge[1]
        & (same | in_one_place),
        "shared edge": in_one_place & at_an_edge[0] & at_an_edge[1],
        "coincident surfaces": in_one_place,
        "outline": ~same & on_outline | same & (shadow_differs | points_differ),
        "same hit": same & ours.is_hit,
        "same miss": same,
        "WRONG hit or miss": ours.is_hit != theirs.is_hit,
        "WRONG instance": found.hits["instance"] != expected.hits["instance"],
        "WRONG primitive": ~same,
    }
    first_that_holds = np.argmax(list(verdicts.values()), 0)
    counts = np.bincount(first_that_holds, minlength=len(verdicts)).tolist()
    return Counter(dict(zip(verdicts, counts, strict=True)))

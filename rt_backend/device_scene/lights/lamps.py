"""Lamps in Cycles' units, as rows for the GPU and as leaves of the light tree."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...kernel.structs import (
    CYCLES_NODE,
    LAMP,
    LAMP_OBJECT,
    LIGHT_NODE,
    LightFlag,
    LightKind,
    Visibility,
)
from ...scene import Lamp
from .tree import Leaves, cones_around

_NARROWEST_SPREAD = 1e-3
_STEEPEST = 1e12
# A narrow beam is as wide as its lamp, so only from very far does its intensity tell its
# irradiance. Unbounded, it would take every light sample around it from the other lights.
_MAX_SPREAD_GAIN = 16


def _column(lamps: Sequence[Lamp], name: str) -> np.ndarray:
    return np.array([getattr(lamp, name) for lamp in lamps], np.float64)


def _normalized(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def _fill_points(rows: np.ndarray, lamps: Sequence[Lamp]) -> np.ndarray:
    radius = _column(lamps, "radius")
    is_sphere = (radius > 0) & (_column(lamps, "soft_falloff") == 0)
    rows["kind"] = np.where(is_sphere, LightKind.SPHERE, LightKind.DISC)
    rows["radius"] = radius
    rows["axis"] = 0, 0, 1
    rows["multiple_importance"] *= radius > 0
    return np.where(radius > 0, 4 * np.pi * radius**2, 4) * np.array([[1], [np.pi]])


def _fill_spots(rows: np.ndarray, lamps: Sequence[Lamp]) -> np.ndarray:
    sizes = _fill_points(rows, lamps)
    x, y, z = np.moveaxis(_column(lamps, "transform")[:, :, :3], 2, 0)
    depth = np.linalg.norm(z, axis=1, keepdims=True)
    rows["axis"] = -z / depth
    rows["side_u"], rows["side_v"] = (
        v * depth / np.square(v).sum(1, keepdims=True) for v in (x, y)
    )
    cone = np.cos(_column(lamps, "angle") / 2)
    rows["cone"] = cone
    rows["falloff"] = np.minimum(1 / ((1 - cone) * _column(lamps, "blend")), _STEEPEST)
    return sizes


def _fill_areas(rows: np.ndarray, lamps: Sequence[Lamp]) -> np.ndarray:
    x, y, z = np.moveaxis(_column(lamps, "transform")[:, :, :3], 2, 0)
    size, is_elliptic = _column(lamps, "size"), _column(lamps, "elliptic") > 0
    u, v = x * size[:, :1] / 2, y * size[:, 1:] / 2
    normal = _normalized(np.cross(u, v))
    rows["kind"] = np.where(is_elliptic, LightKind.ELLIPSE, LightKind.RECTANGLE)
    rows["axis"] = np.where(np.sum(normal * z, 1, keepdims=True) < 0, normal, -normal)
    lengths = np.linalg.norm([u, v], axis=2)
    rows["side_u"] = u
    rows["side_v"] = np.cross(normal, _normalized(u)) * lengths[1, :, None]  # without shear
    # A spread is a grid of slats, which dims by the tangent. The power stays the same.
    half = np.maximum(_column(lamps, "angle"), _NARROWEST_SPREAD) / 2
    has_slats = half < np.pi / 2 - 1e-4
    rows["cone"] = np.tan(half) * has_slats
    rows["falloff"] = has_slats / (np.tan(half) - half)
    return lengths.prod(0) * np.where(is_elliptic, np.pi, 4) * np.array([[1], [np.pi]])


def _fill_suns(rows: np.ndarray, lamps: Sequence[Lamp]) -> np.ndarray:
    half = np.minimum(_column(lamps, "angle"), np.pi) / 2
    has_disc = half > 1e-6
    rows["kind"] = LightKind.SUN
    rows["axis"] = -_normalized(_column(lamps, "transform")[:, :, 2])
    rows["cone"] = 2 * np.sin(half / 2) ** 2 * has_disc
    rows["multiple_importance"] *= has_disc
    return np.where(has_disc, np.pi * np.sin(half) ** 2, 1) * np.ones((2, 1))


# Each returns the lamps' areas, and what their power is divided by to give their radiance.
_FILLERS = {"SUN": _fill_suns, "POINT": _fill_points, "SPOT": _fill_spots, "AREA": _fill_areas}


def lamp_rows(lamps: Sequence[Lamp], colors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rows of those that can shine, suns first, and the index of each among `lamps`.

    `colors` multiply the lamps' powers.
    """
    kinds = np.array([lamp.kind for lamp in lamps])
    groups, sources = [LAMP.zeros(0)], [np.zeros(0, int)]
    for kind, fill in _FILLERS.items():
        indices = [index for index, each in enumerate(kinds) if each == kind]
        if not (group := [lamps[index] for index in indices]):
            continue
        rows = LAMP.zeros(len(group))
        for name in (
            "visibility",
            "casts_shadows",
            "multiple_importance",
            "max_bounces",
            "light_group_id",
        ):
            rows[name] = _column(group, name)
        rows["visibility"][_column(group, "makes_caustics") > 0] |= LightFlag.MAKES_CAUSTICS.value
        rows["position"] = _column(group, "transform")[:, :, 3]
        with np.errstate(all="ignore"):
            area, divisor = fill(rows, group)
            scale = np.where(_column(group, "normalize"), 1, area) / divisor
            rows["radiance"] = _column(group, "power") * colors[indices] * scale[:, None]
            power = _column(group, "power") * colors[indices] * (scale * area)[:, None]
            rows["energy"] = np.abs(power.mean(1)) / (4 if kind in ("POINT", "SPOT") else 1)
        vectors = [rows[name] for name in ("position", "axis", "side_u", "side_v", "radiance")]
        shines = np.isfinite(vectors).all((0, 2)) & rows["radiance"].any(1)
        groups.append(rows[shines])
        sources.append(np.array(indices)[shines])
    return np.concatenate(groups), np.concatenate(sources)


def portal_rows(portals: Sequence[Lamp]) -> np.ndarray:
    openings = [replace(each, kind="AREA", power=(1, 1, 1), angle=np.pi) for each in portals]
    return lamp_rows(openings, np.ones((len(openings), 3)))[0]


def lamp_objects(lamps: Sequence[Lamp]) -> np.ndarray:
    rows = LAMP_OBJECT.zeros(len(lamps))
    if lamps:
        for name in ("color", "pass_index", "random"):
            rows[name] = _column(lamps, name)
        rows["to_world"] = transforms = _column(lamps, "transform")
        back = np.linalg.pinv(np.nan_to_num(transforms[:, :, :3], posinf=0, neginf=0))
        rows["to_object"] = np.concatenate([back, -back @ transforms[:, :, 3:]], 2)
    return rows


def cone_of_suns(suns: np.ndarray) -> tuple[float, ...]:
    """The axis and the cosine of a cone that holds their discs, as Cycles bounds them."""
    axis, spread = -suns["axis"][:1], np.zeros(1)
    for each in suns["axis"][1:]:
        axis, spread = cones_around(axis, spread, -each[None], np.zeros(1))
    return *axis[0], np.cos(min(spread[0] + np.arccos(1 - suns["cone"].max()), np.pi))


def lamp_leaves(rows: np.ndarray, first: int, guesses: np.ndarray) -> Leaves:
    """Of the lamps from `first` on, which are not suns. A leaf's power is its greatest intensity.

    `guesses` are what their materials will multiply them by.
    """
    rows, guesses = rows[first:], guesses[first:]
    leaves = LIGHT_NODE.zeros(len(rows))
    is_area = np.isin(rows["kind"], [LightKind.RECTANGLE, LightKind.ELLIPSE])
    has_cone, radius, cone = rows["falloff"] > 0, rows["radius"], rows["cone"].astype(np.float64)
    u, v = (np.linalg.norm(rows[side], axis=1) for side in ("side_u", "side_v"))
    reach = np.where(
        is_area[:, None], np.abs(rows["side_u"]) + np.abs(rows["side_v"]), radius[:, None]
    )
    leaves["low"], leaves["high"] = rows["position"] - reach, rows["position"] + reach

    flat = u * v * np.where(rows["kind"] == LightKind.ELLIPSE, np.pi, 4)
    flat *= np.where(has_cone, np.minimum(cone * rows["falloff"], _MAX_SPREAD_GAIN), 1)
    round_area = np.where(radius > 0, np.pi * radius**2, 1)
    leaves["power"] = np.abs(rows["radiance"]) * np.where(is_area, flat, round_area)[:, None]
    leaves["power"] *= guesses

    leaves["axis"] = rows["axis"]
    leaves["cos_spread"] = np.where(is_area | has_cone, 1, -1)
    squeeze = np.minimum(u, v) * cone  # a stretched spot's cone is widest along one axis
    spot = squeeze / np.sqrt(squeeze**2 + (1 - cone**2).clip(1e-30))
    leaves["cos_emission"] = np.where(is_area, 1 / np.sqrt(1 + cone**2), spot) * has_cone - 1e-6
    is_seen = (rows["multiple_importance"] > 0) | (rows["visibility"] & Visibility.CAMERA.value > 0)
    leaves["has_lamps"] = is_seen & (is_area | (radius > 0))

    cycles = CYCLES_NODE.zeros(len(rows))
    for name in ("low", "high", "axis", "cos_spread", "cos_emission"):
        cycles[name] = leaves[name]
    cycles["energy"], cycles["lamp"] = rows["energy"], first + np.arange(len(rows))
    return Leaves(leaves, cycles)

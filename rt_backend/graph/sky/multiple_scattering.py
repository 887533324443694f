"""Fernando García Liñán's spectral sky, with Cycles' atmosphere and step counts. In kilometres.

Spectra are four samples, at 630, 560, 490 and 430 nm. Higher orders of scattering are his fit.
"""

from __future__ import annotations

from functools import cache, partial

import numpy as np

from ...util.threads import in_chunks
from .atmosphere import (
    TABLE_SIZE,
    Atmosphere,
    ViewRays,
    at_azimuths,
    distance_to_shell,
    henyey_greenstein_phase,
    midpoints,
    radius_after,
    rayleigh_phase,
    row_elevations,
)

_GROUND, _THICKNESS = 6371.0, 100.0
_SHELL = _GROUND + _THICKNESS
_STEPS = 64
_HEIGHTS, _COSINES = 64, 256  # of the table of transmittance
_ROWS_AT_ONCE = 32
_ANISOTROPY = 0.8
_GROUND_ALBEDO = 0.3

_SUNLIGHT = np.array([1.679, 1.828, 1.986, 1.307])
_TO_XYZ = np.array(
    [
        [53.386918, 22.981338, 0],
        [43.904844, 71.347796, 0.10250687],
        [1.6137278, 18.422961, 31.742921],
        [20.762669, 2.3614214, 110.48010],
    ]
)
_AIR = np.array([6.605e-3, 1.067e-2, 1.842e-2, 3.156e-2])
_AEROSOL = 1.3681e-2 * np.array([1.5908, 1.7711, 2.0942, 2.4033])
_SOOT = 1.3681e-4 * np.array([2.8722, 4.6168, 7.9706, 13.578])
_OZONE = 334.5 * 3.785474e-5 * np.array([3.472, 3.914, 1.349, 0.1103])
_EXTINCTION = np.array([_AIR, _AEROSOL + _SOOT, _OZONE])
_HIGHER_ORDERS = 0.02 * np.array([0.217, 0.347, 0.594, 1])


def _viewer_radius(atmosphere: Atmosphere) -> float:
    return _GROUND + min(max(atmosphere.altitude, 1), 99999) / 1000


def _densities(radii: np.ndarray) -> np.ndarray:
    heights = np.maximum(radii - _GROUND, 1e-4).astype(np.float32)
    air = np.exp(-0.07771971 * heights**1.16364243)
    ozone = np.exp(-np.square(np.log(heights) - 3.22261) / 0.18) / heights
    return np.stack([air, np.exp(heights / -0.73), ozone], -1)


def _columns(radii: np.ndarray, cosines: np.ndarray) -> np.ndarray:
    """How much of each constituent lies on the way out. Below the ground, air stays as dense."""
    radii, cosines = radii[..., None], cosines[..., None]
    lengths = distance_to_shell(radii, cosines, _SHELL)
    densities = _densities(radius_after(radii, cosines, lengths * midpoints(_STEPS)))
    return np.full(_STEPS, 1 / _STEPS, np.float32) @ densities * lengths


@cache
def _column_table() -> np.ndarray:
    radii, cosines = np.linspace(_GROUND, _SHELL, _HEIGHTS)[:, None], np.linspace(-1, 1, _COSINES)
    return np.concatenate(in_chunks(lambda rows: _columns(radii[rows], cosines), _HEIGHTS, 8))


def _cells(positions: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Of positions in 0..1 on a table: the entry below, and the way on to the next."""
    at = positions.clip(0, 1) * (count - 1)
    below = np.minimum(np.floor(at), count - 2)
    return below.astype(np.int32), (at - below)[..., None].astype(np.float32)


def _between(rows: np.ndarray, index: np.ndarray, share: np.ndarray) -> np.ndarray:
    return rows.take(index, 0) + share * np.diff(rows, axis=0).take(index, 0)


def sun_irradiance(atmosphere: Atmosphere, elevations: np.ndarray) -> np.ndarray:
    """From a sun at each elevation."""
    columns = _columns(np.array(_viewer_radius(atmosphere)), np.sin(elevations))
    return np.exp(-(columns * atmosphere.densities) @ _EXTINCTION) * _SUNLIGHT @ _TO_XYZ


def _view_rays(radius: float, sun_elevation: float, rows: slice) -> tuple[ViewRays, np.ndarray]:
    """With the length of each row's steps."""
    elevations = row_elevations(np.arange(TABLE_SIZE)[rows] + 0.5)
    sines = np.sin(elevations)
    meets_ground = (sines < 0) & (radius * np.cos(elevations) < _GROUND)
    to_ground = -distance_to_shell(radius, -sines, _GROUND)
    lengths = np.where(meets_ground, to_ground, distance_to_shell(radius, sines, _SHELL))[:, None]
    rays = ViewRays(radius, elevations, lengths * midpoints(_STEPS), sun_elevation)
    return rays, lengths[..., None] / _STEPS


def _illumination(rays: ViewRays, transmittance: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The share of sunlight that reaches each point directly, and the rest as uniform radiance."""
    level, rise = _cells((rays.radii - _GROUND) / _THICKNESS, _HEIGHTS)
    column, turn = _cells(rays.sun_cosines / 2 + 0.5, _COSINES)
    flat = transmittance.reshape(-1, 4).astype(np.float32)
    entry = level[..., None] * _COSINES + column
    lower, upper = (_between(flat, entry + row, turn) for row in (0, _COSINES))
    direct = lower + rise[..., None] * (upper - lower)

    from_ground = transmittance[0, -1] / _between(transmittance[:, -1], level, rise).clip(1e-300)
    ground_share = (1 - np.sqrt(np.maximum(1 - (_GROUND / rays.radii) ** 2, 0))) / 2
    bounce = from_ground * ground_share[..., None] * _GROUND_ALBEDO / np.pi
    cosines = rays.sun_cosines[..., None]
    ambient = _between(flat, column, turn) * cosines * bounce[:, :, None].astype(np.float32)
    ambient += _HIGHER_ORDERS.astype(np.float32) / (1 + 5 * np.exp(-17.92 * cosines))
    return direct, ambient


def sky_table(atmosphere: Atmosphere, sun_elevation: float) -> np.ndarray:
    transmittance = np.exp(-(_column_table() * atmosphere.densities) @ _EXTINCTION)
    make_rows = partial(_table_rows, atmosphere, sun_elevation, transmittance)
    return np.concatenate(in_chunks(make_rows, TABLE_SIZE, _ROWS_AT_ONCE))


def _table_rows(
    atmosphere: Atmosphere, sun_elevation: float, transmittance: np.ndarray, rows: slice
) -> np.ndarray:
    rays, steps = _view_rays(_viewer_radius(atmosphere), sun_elevation, rows)
    direct, ambient = _illumination(rays, transmittance)

    densities = _densities(rays.radii) * atmosphere.densities
    extinction = densities @ _EXTINCTION
    depths = extinction * steps
    # Within a step the air is homogeneous, so what it scatters and lets through integrates exactly.
    reach = np.exp(depths - depths.cumsum(1)) * -np.expm1(-depths) / extinction.clip(1e-7)
    air, aerosol = (reach * densities[..., k, None] * x for k, x in enumerate((_AIR, _AEROSOL)))

    azimuths = midpoints(TABLE_SIZE) * np.pi
    cosines = rays.angle_cosines(azimuths)

    def scattered(weights: np.ndarray, light: np.ndarray) -> np.ndarray:
        by_wavelength = weights.astype(np.float32).swapaxes(1, 2)[:, :, None]
        spectra = (by_wavelength @ light.transpose(0, 3, 1, 2))[:, :, 0].swapaxes(1, 2)
        return at_azimuths(spectra * _SUNLIGHT @ _TO_XYZ, azimuths)

    return (
        scattered(air, direct) * rayleigh_phase(cosines)
        + scattered(aerosol, direct) * henyey_greenstein_phase(cosines, _ANISOTROPY)
        + scattered(air + aerosol, ambient)
    )

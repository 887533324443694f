"""The camera as the GPU sees it."""

from __future__ import annotations

import math

import numpy as np

from .scene import Aperture, Camera, Eye, Panorama
from .structs import CAMERA, Projection

_LEAST_FOCUS_DISTANCE = 1e-5
_ENDLESS = 3e38

# From Cycles' camera spaces, which shader nodes expose, to Blender's.
_FLAT_AXES = ((1, 0, 0), (0, 1, 0), (0, 0, -1))
_MIRROR_BALL_AXES = ((1, 0, 0), (0, 0, 1), (0, 1, 0))
_PANORAMA_AXES = ((0, -1, 0), (0, 0, 1), (-1, 0, 0))


def _to_world(camera: Camera) -> np.ndarray:
    square = np.eye(4)
    square[:3] = camera.transform
    if not isinstance(camera.kind, Panorama):
        axes = _FLAT_AXES
    else:
        axes = _MIRROR_BALL_AXES if camera.kind.kind == "MIRRORBALL" else _PANORAMA_AXES
    square[:3, :3] = square[:3, :3] @ axes
    return square


def _aperture(aperture: Aperture) -> tuple[object, ...]:
    radii = aperture.radius / aperture.ratio, aperture.radius
    focus_distance = max(aperture.focus_distance, _LEAST_FOCUS_DISTANCE)
    return radii, focus_distance, aperture.blades, aperture.rotation, aperture.radius > 0


def _panorama(panorama: Panorama) -> tuple[object, ...]:
    bias, *polynomial = panorama.polynomial
    return panorama.span, panorama.field_of_view / 2, panorama.focal_length, bias, polynomial


def _eye(eye: Eye, to_world: np.ndarray, is_panoramic: bool) -> tuple[object, ...]:
    """A panorama's eyes turn about its own Z, and others about the world's."""
    up = (0, 0, 1) if is_panoramic else to_world[2, :3]
    handedness = 1 if is_panoramic else np.sign(np.linalg.det(to_world))
    inverse_convergence = 1 / eye.convergence if eye.convergence else 0
    return up, handedness * eye.offset, inverse_convergence, eye.pole_merge or (math.pi, math.pi)


def camera_row(camera: Camera) -> np.ndarray:
    row = np.zeros((), CAMERA.dtype)
    to_world = _to_world(camera)
    row["to_world"], row["to_camera"] = to_world[:3], _inverse(to_world)
    row["window"], row["clip"] = camera.window, camera.clip
    if isinstance(camera.kind, Panorama):
        row["projection"], row["panorama"] = Projection[camera.kind.kind], _panorama(camera.kind)
    else:
        row["projection"] = Projection[camera.kind]
    if camera.aperture:
        row["aperture"] = _aperture(camera.aperture)
    if camera.eye and camera.kind != "ORTHOGRAPHIC":
        row["eye"] = _eye(camera.eye, to_world, isinstance(camera.kind, Panorama))
    return row


def _inverse(to_world: np.ndarray) -> np.ndarray:
    """A camera that is scaled to nothing has none, and sees nothing."""
    linear = np.linalg.pinv(np.nan_to_num(to_world[:3, :3]))
    return np.column_stack([linear, -linear @ to_world[:3, 3]])


def world_map_row(axes: np.ndarray, angles: tuple[float, float]) -> np.ndarray:
    """A panorama that spans `angles` around the first of the three `axes`."""
    row = np.zeros((), CAMERA.dtype)
    row["to_world"][:, :3], row["to_camera"][:, :3] = axes.T, axes
    reach = np.divide(angles, (4 * np.pi, 2 * np.pi))
    row["window"], row["clip"] = (*(0.5 - reach), *(0.5 + reach)), (0, _ENDLESS)
    row["projection"] = Projection.WORLD_MAP
    row["panorama"] = _panorama(Panorama("EQUIRECTANGULAR"))
    return row

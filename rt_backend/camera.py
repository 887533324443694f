"""The camera as the GPU sees it."""

from __future__ import annotations

import numpy as np

from .scene import Camera
from .structs import CAMERA, Projection


def camera_row(camera: Camera) -> np.ndarray:
    row = np.zeros((), CAMERA.dtype)
    row["to_world"], row["window"], row["clip"] = camera.transform, camera.window, camera.clip
    row["projection"] = Projection[camera.kind]
    return row


def world_map_row() -> np.ndarray:
    row = np.zeros((), CAMERA.dtype)
    row["to_world"], row["projection"] = np.eye(3, 4), Projection.WORLD_MAP
    return row

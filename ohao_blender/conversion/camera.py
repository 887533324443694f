"""Cameras."""

from __future__ import annotations

from typing import Any

import numpy as np

from rt_backend.errors import OhaoError
from rt_backend.scene import Camera

NO_CAMERA = "The scene has no camera. Add one, or choose one in the Scene properties."


def rigid(matrix: Any) -> np.ndarray:
    """Cycles ignores a camera's scale, but not its mirroring."""
    transform = np.array(matrix, np.float64)[:3]
    transform[:, :3] /= np.linalg.norm(transform[:, :3], axis=0).clip(1e-30)
    return transform.astype(np.float32)


def camera_window(data: Any, aspect: float) -> tuple[float, float, float, float]:
    """The frame at distance 1, for a picture whose width over its height is `aspect`."""
    sensor = data.sensor_height if data.sensor_fit == "VERTICAL" else data.sensor_width
    size = data.ortho_scale if data.type == "ORTHO" else sensor / data.lens
    fits_width = aspect >= 1 if data.sensor_fit == "AUTO" else data.sensor_fit == "HORIZONTAL"
    width, height = (size, size / aspect) if fits_width else (size * aspect, size)
    x, y = data.shift_x * size, data.shift_y * size
    return x - width / 2, y - height / 2, x + width / 2, y + height / 2


def scene_camera(scene: Any, aspect: float, warnings: list[str]) -> Camera:
    source = scene.camera
    if source is None or source.type != "CAMERA":
        raise OhaoError(NO_CAMERA)
    data, render = source.data, scene.render
    if data.type not in ("PERSP", "ORTHO"):
        warnings.append(
            f"Camera {source.name!r} renders in perspective: its type is not supported."
        )
    if data.dof.use_dof:
        warnings.append(f"Camera {source.name!r}: depth of field is not supported.")
    return Camera(
        rigid(source.matrix_world),
        camera_window(data, aspect * render.pixel_aspect_x / render.pixel_aspect_y),
        "ORTHOGRAPHIC" if data.type == "ORTHO" else "PERSPECTIVE",
        (data.clip_start, data.clip_end),
    )

"""Where the pixels of a view were in earlier ones. See shaders/denoising/history.glsl."""

from __future__ import annotations

import numpy as np

from ...kernel.structs import REPROJECTION
from ...scene import Camera, Film

# From Blender's camera space to (x, y, 1, nearness) in the camera's window, up to a factor.
_PROJECTIONS = {
    "PERSPECTIVE": np.diag([1.0, 1, -1, 1]),
    "ORTHOGRAPHIC": np.eye(4)[[0, 1, 3, 2]],
}


def square(transforms: np.ndarray) -> np.ndarray:
    """(..., 3, 4) to (..., 4, 4), in double precision."""
    made = np.zeros((*transforms.shape[:-2], 4, 4))
    made[..., :3, :], made[..., 3, 3] = transforms, 1
    return made


def world_to_pixels(camera: Camera, film: Film) -> np.ndarray | None:
    """None for a panorama, and for a camera that sees nothing."""
    to_world, (low, high) = square(camera.transform), np.reshape(camera.window, (2, 2))
    is_degenerate = not (abs(np.linalg.det(to_world)) > 0 and (high - low).all())
    if not isinstance(camera.kind, str) or is_degenerate:
        return None
    scale, to_pixels = (film.width, film.height) / (high - low), np.eye(4)
    to_pixels[:2, :3] = np.column_stack([np.diag(scale), -low * scale - film.region[:2]])
    return to_pixels @ _PROJECTIONS[camera.kind] @ np.linalg.inv(to_world)


def reprojections(views: np.ndarray, transforms: np.ndarray) -> np.ndarray:
    """By motion and age. Takes `world_to_pixels` by age, and transforms by instance and age."""
    still = np.broadcast_to(np.eye(4), (1, *views.shape))
    to_pixels = views @ np.concatenate([still, square(transforms)])
    from_pixels = np.linalg.inv(to_pixels)
    made = np.zeros(to_pixels.shape[:2], REPROJECTION.dtype)
    made["to_past"] = to_pixels @ from_pixels[:, :1]
    made["to_present"] = to_pixels[:, :1] @ from_pixels
    eyes, points = from_pixels[..., 3:], from_pixels[:, :1]  # both homogeneous
    made["to_eye"] = eyes[..., :3, :] * points[..., 3:, :] - points[..., :3, :] * eyes[..., 3:, :]
    return made

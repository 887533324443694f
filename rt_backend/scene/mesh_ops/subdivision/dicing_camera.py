"""How large a pixel is at any point, by Cycles' measure."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from ...types import Camera, Panorama


def _lengths(vectors: np.ndarray) -> np.ndarray:
    return np.sqrt(np.einsum("i...,i...->...", vectors, vectors))


def transformed(matrix: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Of points that are (3, count). BLAS would start threads of its own."""
    matrix = matrix.astype(np.float32)
    return np.einsum("ij,jn->in", matrix[:, :3], points) + matrix[:, 3:]


def _angles_per_unit(panorama: Panorama) -> tuple[float, float]:
    """Across and up, in the middle of its span."""
    height = (panorama.span[1] + panorama.span[3]) / 2
    match panorama.kind:
        case "EQUIRECTANGULAR":
            return abs(math.cos(height)), 1
        case "CENTRAL_CYLINDRICAL":
            return 1 / math.hypot(1, height), 1 / (1 + height**2)
        case "MIRRORBALL":
            angle = 2.0
        case "FISHEYE_EQUIDISTANT":
            angle = panorama.field_of_view / 2
        case "FISHEYE_EQUISOLID":
            angle = 1 / panorama.focal_length
        case "FISHEYE_LENS_POLYNOMIAL":
            angle = abs(panorama.polynomial[1])
        case _:
            angle = 1
    return angle, angle


@dataclass(frozen=True, eq=False)
class DicingCamera:
    camera: Camera
    resolution: tuple[int, int]
    offscreen_scale: float = 1.0
    """Pixels grow with the distance from the view, and by this factor behind the camera."""

    def from_object(self, to_world: np.ndarray) -> np.ndarray:
        """The matrix to camera space, which has the world's lengths."""
        relative = to_world.astype(np.float64)
        relative[:, 3] -= self.camera.transform[:, 3]
        return np.linalg.pinv(self.camera.transform[:, :3]) @ relative

    def pixel_sizes(self, points: np.ndarray) -> np.ndarray:
        """At points in camera space, (3, count)."""
        low, high = np.reshape(self.camera.window, (2, 2))
        pixel, kind = (high - low) / self.resolution, self.camera.kind
        if isinstance(kind, Panorama):
            span = abs(np.subtract(kind.span[2:], kind.span[:2]))
            angle = float(np.mean(pixel * span * _angles_per_unit(kind)))
            return angle * (_lengths(points) + self.camera.clip[0])
        growth = self.offscreen_scale - 1
        if kind == "ORTHOGRAPHIC":
            box = np.array([[*low, -np.inf], [*high, 0]], np.float32)[..., None]
            outside = _lengths(points - points.clip(*box)) / math.sqrt(high @ high / 2 or 1)
            return float(pixel.min()) * (1 + growth * outside)
        centre = np.append((low + high) / 2, 1)
        beside = centre + np.eye(3)[int(pixel[1] <= pixel[0])] * pixel.min()
        angle = float(_lengths(np.cross(centre, beside)) / _lengths(centre) / _lengths(beside))
        distances = _lengths(points)
        if growth > 0:
            distances += growth * self._outside_frustum(points, distances)
        return angle * distances

    def _outside_frustum(self, points: np.ndarray, distances: np.ndarray) -> np.ndarray:
        """The distance from the farthest of its sides, or behind all of those from its apex."""
        depths, farthest = -points[2], np.zeros_like(distances)
        sides_passed = np.zeros(len(depths), np.uint8)
        for side, slope in enumerate(map(float, self.camera.window)):
            aside, scale = points[side % 2], 1 / math.hypot(1, slope)
            beyond = (aside - slope * depths) * (scale if side >= 2 else -scale)
            sides_passed += beyond > 0
            np.maximum(farthest, beyond * (slope * aside + depths >= 0), out=farthest)
        is_behind = (sides_passed == 4) | ((sides_passed > 0) & (farthest == 0))
        return np.where(is_behind, distances, farthest)

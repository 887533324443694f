"""Cameras."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from rt_backend.errors import OhaoError
from rt_backend.scene import Aperture, Camera, Eye, Panorama

from ..depsgraph.names import find, name_of, property_of

NO_CAMERA = "The scene has no camera. Add one, or choose one in the Scene properties."

_Box = tuple[float, float, float, float]


def rigid(matrix: Any) -> np.ndarray:
    """Cycles ignores a camera's scale, but not its mirroring."""
    transform = np.array(matrix, np.float64)[:3]
    transform[:, :3] /= np.linalg.norm(transform[:, :3], axis=0).clip(1e-30)
    return transform.astype(np.float32)


def _frame_size(data: Any, aspect: float) -> tuple[float, float]:
    """The frame's width and height, where the side that the sensor is fitted to is 1."""
    fits_width = aspect >= 1 if data.sensor_fit == "AUTO" else data.sensor_fit == "HORIZONTAL"
    return (1, 1 / aspect) if fits_width else (aspect, 1)


def _sensor_size(data: Any) -> float:
    return float(data.sensor_height if data.sensor_fit == "VERTICAL" else data.sensor_width)


def camera_window(data: Any, aspect: float, shift_x: float | None = None) -> _Box:
    """The frame at distance 1, for an image whose width over its height is `aspect`."""
    x, y = data.shift_x if shift_x is None else shift_x, data.shift_y
    if data.type == "PANO":
        return x, y, x + 1, y + 1
    size = data.ortho_scale if data.type == "ORTHO" else _sensor_size(data) / data.lens
    width, height = _frame_size(data, aspect)
    left, bottom = (x - width / 2) * size, (y - height / 2) * size
    return left, bottom, left + width * size, bottom + height * size


def _panorama_span(data: Any, aspect: float) -> _Box:
    match data.panorama_type:
        case "EQUIRECTANGULAR":
            return data.longitude_min, data.latitude_min, data.longitude_max, data.latitude_max
        case "CENTRAL_CYLINDRICAL":
            return (
                data.central_cylindrical_range_u_min,
                data.central_cylindrical_range_v_min / data.central_cylindrical_radius,
                data.central_cylindrical_range_u_max,
                data.central_cylindrical_range_v_max / data.central_cylindrical_radius,
            )
        case "EQUIANGULAR_CUBEMAP_FACE":
            x = y = math.pi / 4
        case "FISHEYE_EQUISOLID" | "FISHEYE_LENS_POLYNOMIAL":
            x, y = (side * _sensor_size(data) / 2 for side in _frame_size(data, aspect))
        case _:
            x = y = 1
    return -x, -y, x, y


def _panorama(data: Any, aspect: float) -> Panorama:
    k0, k1, k2, k3, k4 = (getattr(data, f"fisheye_polynomial_k{power}") for power in range(5))
    span = _panorama_span(data, aspect)
    return Panorama(
        data.panorama_type, span, data.fisheye_fov, data.fisheye_lens, (k0, k1, k2, k3, k4)
    )


def _focus_distance(dof: Any, transform: np.ndarray) -> float:
    target = dof.focus_object
    if target is None:
        return float(dof.focus_distance)
    bone_name = property_of(dof, "focus_subtarget")
    bone = find(target.pose.bones, bone_name) if target.pose else None
    focus = (target.matrix_world @ bone.matrix if bone else target.matrix_world).translation
    return abs(float(transform[:, 2] @ (transform[:, 3] - np.array(focus))))


def _aperture(data: Any, transform: np.ndarray) -> Aperture | None:
    dof = data.dof
    if not dof.use_dof:
        return None
    focal_length = 1 if data.type == "ORTHO" else data.lens / 1000
    return Aperture(
        focal_length / (2 * max(dof.aperture_fstop, 1e-5)),
        _focus_distance(dof, transform),
        dof.aperture_blades,
        dof.aperture_rotation,
        max(dof.aperture_ratio, 1e-5),
    )


def _eye(stereo: Any, view: str) -> Eye | None:
    if view not in ("left", "right"):
        return None
    pole_merge = stereo.pole_merge_angle_from, stereo.pole_merge_angle_to
    return Eye(
        stereo.interocular_distance * (-0.5 if view == "left" else 0.5),
        None if stereo.convergence_mode == "PARALLEL" else stereo.convergence_distance,
        pole_merge if stereo.use_pole_merge and pole_merge[1] > 0 else None,
    )


def object_camera(source: Any, aspect: float, engine: Any = None) -> Camera:
    """The camera of an evaluated object. With an engine, for its active stereo view."""
    if source.type != "CAMERA":
        return _default_camera(source, aspect)
    data, matrix, shift_x, eye = source.data, source.matrix_world, None, None
    if engine is not None:
        is_spherical = engine.use_spherical_stereo(source)
        matrix = engine.camera_model_matrix(source, use_spherical_stereo=is_spherical)
        shift_x = engine.camera_shift_x(source, use_spherical_stereo=is_spherical)
        eye = _eye(data.stereo, engine.active_view_get()) if is_spherical else None
    transform = rigid(matrix)
    flat: Any = "ORTHOGRAPHIC" if data.type == "ORTHO" else "PERSPECTIVE"
    return Camera(
        transform,
        camera_window(data, aspect, shift_x),
        _panorama(data, aspect) if data.type == "PANO" else flat,
        (data.clip_start, data.clip_end),
        _aperture(data, transform),
        eye,
    )


def _default_camera(source: Any, aspect: float) -> Camera:
    """Any object can be the scene's camera. A spot lamp's view roughly matches its cone."""
    is_spot = source.type == "LIGHT" and source.data.type == "SPOT"
    half = 18 / 16 * math.tan(source.data.spot_size / 2) if is_spot else 18 / 50
    x, y = half * min(aspect, 1), half / max(aspect, 1)
    return Camera(rigid(source.matrix_world), (-x, -y, x, y), clip=(1e-5, 1e5))


def bake_camera(scene: Any, aspect: float, warnings: list[str]) -> Camera:
    """A bake needs none, though nodes may read it."""
    if scene.camera is None:
        return Camera(np.eye(3, 4, dtype=np.float32), (-0.5, -0.5, 0.5, 0.5))
    return scene_camera(scene, aspect, warnings)


def active_camera(scene: Any, engine: Any) -> Any:
    """Each view of a multi-view render may have its own."""
    if (source := (engine and engine.camera_override) or scene.camera) is None:
        raise OhaoError(NO_CAMERA)
    return source


def scene_camera(scene: Any, aspect: float, warnings: list[str], engine: Any = None) -> Camera:
    source, render = active_camera(scene, engine), (engine or scene).render
    if source.type == "CAMERA" and source.data.type == "CUSTOM":
        warnings.append(
            f"Camera {name_of(source)!r} renders in perspective: OSL cameras are not supported."
        )
    return object_camera(source, aspect * render.pixel_aspect_x / render.pixel_aspect_y, engine)

"""What moves, for motion blur and the Vector pass. Only other frames can tell."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from rt_backend.scene import Scene

from .camera import CameraKeys
from .interval import Interval
from .objects import ObjectKeys


def with_motion(
    scene: Scene, depsgraph: Any, engine: Any, rows: Callable[[], Mapping[str, np.ndarray]]
) -> Scene:
    """`rows` tells where each object's and lamp's instances are among the depsgraph's."""
    if (interval := Interval.of(depsgraph)) is None:
        return scene
    camera = CameraKeys(scene, depsgraph, engine, interval)
    objects = ObjectKeys(scene, depsgraph, rows(), interval)
    interval.visit(depsgraph, engine, [camera, objects])
    return replace(objects.moving_scene(), camera=camera.moving_camera(), shutter=interval.shutter)


def with_camera_motion(scene: Scene, depsgraph: Any, engine: Any) -> Scene:
    """For another view of a scene that has its motion already."""
    if (interval := Interval.of(depsgraph)) is None:
        return scene
    camera = CameraKeys(scene, depsgraph, engine, interval)
    interval.visit(depsgraph, engine, [camera])
    return replace(scene, camera=camera.moving_camera())

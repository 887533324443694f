"""Replaces the control meshes of adaptive subdivision with their tessellations."""

from __future__ import annotations

from collections import Counter
from dataclasses import replace
from typing import Any, NamedTuple

from rt_backend.errors import OhaoError
from rt_backend.scene import Mesh, Scene
from rt_backend.scene.mesh_ops.subdivision.control_mesh import ControlMesh
from rt_backend.scene.mesh_ops.subdivision.dicing_camera import DicingCamera
from rt_backend.scene.mesh_ops.subdivision.tessellation import DicingSettings, tessellate
from rt_backend.scene.reuse import reuse_if_equal

from ..settings.camera import object_camera


class _Diced(NamedTuple):
    inputs: tuple[Any, ...]
    mesh: Mesh


def _settings(scene: Scene, depsgraph: Any) -> DicingSettings:
    cycles, render, film = depsgraph.scene_eval.cycles, depsgraph.scene_eval.render, scene.film
    camera = replace(scene.camera, motion=None)
    if source := cycles.dicing_camera:
        aspect = film.width * render.pixel_aspect_x / (film.height * render.pixel_aspect_y)
        camera = object_camera(source.evaluated_get(depsgraph), aspect)
    return DicingSettings(
        cycles.preview_dicing_rate if depsgraph.mode == "VIEWPORT" else cycles.dicing_rate,
        cycles.max_subdivisions,
        DicingCamera(camera, (film.width, film.height), cycles.offscreen_dicing_scale),
    )


class Dicer:
    def __init__(self, work: Counter[str]) -> None:
        self._work = work
        self._diced: dict[str, _Diced] = {}

    def apply(self, scene: Scene, depsgraph: Any, *, is_navigable: bool) -> Scene:
        """As in Cycles, moving a view that `is_navigable` does not dice anything again."""
        controls = {key: each for key, each in scene.meshes.items() if type(each) is ControlMesh}
        before, self._diced = self._diced, {}
        if not controls:
            return scene
        settings = _settings(scene, depsgraph)
        follows_camera = not is_navigable or depsgraph.scene_eval.cycles.dicing_camera
        for key, mesh in controls.items():
            uses_camera = follows_camera and mesh.to_world is not None
            inputs = mesh, settings if uses_camera else replace(settings, camera=None)
            last = before.pop(key, None)
            if last and reuse_if_equal(last.inputs, inputs) is last.inputs:
                self._diced[key] = _Diced(inputs, last.mesh)
            else:
                self._diced[key] = _Diced(inputs, self._tessellate(mesh, settings))
        return replace(scene, meshes=scene.meshes | {k: v.mesh for k, v in self._diced.items()})

    def _tessellate(self, mesh: ControlMesh, settings: DicingSettings) -> Mesh:
        self._work["dicings"] += 1
        try:
            return tessellate(mesh, settings)
        except OhaoError as error:
            raise OhaoError(
                f"Adaptive subdivision makes too many triangles of object {mesh.name!r}. "
                "Raise its dicing rate, or lower Max Subdivisions."
            ) from error

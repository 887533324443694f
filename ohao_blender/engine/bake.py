"""Baking. Blender makes an engine for each object, and calls it for each image and UDIM tile."""

from __future__ import annotations

from functools import reduce
from operator import or_
from typing import Any

import bpy
import numpy as np

from rt_backend.jobs.background import Job
from rt_backend.jobs.group_cache import FinalCache
from rt_backend.jobs.status import Status, WarningKind
from rt_backend.kernel.structs import BakeFilter, BakeKind
from rt_backend.scene import Bake, Scene, Texels
from rt_backend.scene.bake import BakeFilm, baked_pixels, filters_for, for_baking, texels_of
from rt_backend.util.profiling import phase, profiled

from ..conversion.converter import Converter
from ..conversion.depsgraph.names import name_of
from ..conversion.objects.sync import surface_key
from ..preferences import devices_and_route
from ..reports import explain, publish, unreported
from .shared_state import close_when_idle, state_for

_POLL_SECONDS = 0.1


class ObjectBaker:
    """Converts the scene once, for all the images of one object."""

    def __init__(self) -> None:
        self._scene: Scene | None = None
        self._image_count = 0
        self._warnings: set[str] = set()

    def bake_image(
        self,
        engine: Any,
        depsgraph: Any,
        source: Any,
        pass_type: str,
        pass_filter: int,
        size: tuple[int, int],
    ) -> None:
        if engine.test_break():
            return
        # Blender tells by the layer's name which image a result is for, and crashes without one.
        self._image_count += 1
        result = engine.begin_result(0, 0, *size, layer=f"Bake {self._image_count}", view="")
        passes, pixels = result.layers[0].passes, None
        try:
            with profiled(f"Bake of {name_of(source)}"):
                film = BakeFilm(_read_texels(passes, size, depsgraph.scene))
                if film.texels.points.size:
                    bake = _bake_of(source, BakeKind[pass_type], pass_filter, film, depsgraph.scene)
                    pixels = self._render(engine, depsgraph, bake, name_of(source))
                if pixels is not None:
                    with phase("delivery"):
                        passes["Combined"].rect.foreach_set(film.pasted(pixels).ravel())
        except Exception as error:  # which Blender would only print
            pixels = None
            engine.report({"ERROR"}, explain(error))
        finally:
            engine.end_result(result, cancel=pixels is None)
            close_when_idle()

    def _render(self, engine: Any, depsgraph: Any, bake: Bake, name: str) -> np.ndarray | None:
        """Returns None if it is cancelled, or there is nothing to bake."""
        renderer_cache, conversion_cache = state_for(*devices_and_route())
        renderer_cache.open_early()
        if self._scene is None:
            converter = Converter(interactive=False, cache=conversion_cache)
            with phase("conversion"):
                self._scene = converter.convert_for_bake(depsgraph, bake.kind)
        target = self._scene.objects.get(bake.object)
        if not (target and target.visibility):
            self._warn(engine, f"Object {name!r} is not baked, since no ray can see it.")
            return None
        status = _run(engine, for_baking(self._scene, bake), renderer_cache)
        publish(depsgraph.scene, [each.text for each in status.warnings])
        for kind, text in status.warnings:
            if kind != WarningKind.DENOISER or unreported([text]):
                self._warn(engine, text)
        return baked_pixels(bake, status.passes) if status.is_done else None

    def _warn(self, engine: Any, text: str) -> None:
        if text not in self._warnings:
            self._warnings.add(text)
            engine.report({"WARNING"}, f"OHAO: {text}")


def _run(engine: Any, scene: Scene, renderer_cache: FinalCache) -> Status:
    job, status = Job(scene, renderer_cache, previews=False), Status()
    try:
        while not status.is_done and not engine.test_break():
            status = job.wait(_POLL_SECONDS)
            engine.update_progress(status.progress.fraction if status.progress else 0)
    finally:
        job.cancel()
    return status


def _bake_of(source: Any, kind: BakeKind, pass_filter: int, film: BakeFilm, scene: Any) -> Bake:
    items = bpy.types.BakeSettings.bl_rna.properties["pass_filter"].enum_items  # type: ignore[attr-defined]
    chosen = (BakeFilter[each.identifier] for each in items if each.value & pass_filter)
    is_from_camera = scene.render.bake.view_from == "ACTIVE_CAMERA" and scene.camera is not None
    filters = filters_for(kind, reduce(or_, chosen, BakeFilter(0)))
    return Bake(surface_key(source), film.texels, kind, filters, is_from_camera)


@phase("conversion")
def _read_texels(passes: Any, size: tuple[int, int], scene: Any) -> Texels:
    def read(name: str) -> np.ndarray:
        values = np.empty((size[1], size[0], passes[name].channels), np.float32)
        passes[name].rect.foreach_get(values.ravel())
        return values

    points, seeds = read("BakePrimitive"), read("BakeSeed") if "BakeSeed" in passes else None
    if points.shape[2] == 4:  # older versions of Blender: a seed, the triangle and the weights
        seeds = points[..., :1] if scene.render.bake.target == "VERTEX_COLORS" else None
        points = points[..., [2, 3, 1]]
    return texels_of(points, read("BakeDifferential"), seeds)

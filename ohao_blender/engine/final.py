"""F12, animation and `blender -b`."""

from __future__ import annotations

import time
import traceback
from typing import Any

import bpy
import numpy as np

from rt_backend.errors import OhaoError
from rt_backend.job import Job, Status

from ..conversion.converter import convert
from ..preferences import device_and_route

_POLL_SECONDS = 0.05
_STATS_SECONDS = 1.0


def render_frame(engine: bpy.types.RenderEngine, depsgraph: bpy.types.Depsgraph) -> None:
    """An exception must not reach Blender, which would write an image and exit with success."""
    try:
        _render(engine, depsgraph)
    except OhaoError as error:
        engine.report({"ERROR"}, f"OHAO: {error}")
    except MemoryError:
        engine.report({"ERROR"}, "OHAO: The computer is out of memory. Close other programs.")
    except Exception as error:
        traceback.print_exc()
        engine.report({"ERROR"}, f"OHAO failed unexpectedly. Please report this: {error!r}")


def _render(engine: bpy.types.RenderEngine, depsgraph: bpy.types.Depsgraph) -> None:
    engine.update_stats("", "Converting the scene")
    scene = convert(depsgraph)
    engine.update_stats("", "Loading the scene and compiling kernels")
    width, height = scene.film.region[2:]
    layer = depsgraph.view_layer.name if depsgraph.view_layer else ""
    job = Job(scene, *device_and_route(), previews=not bpy.app.background)
    result = engine.begin_result(0, 0, width, height, layer=layer)
    shown, last_stats = Status(), 0.0
    try:
        while not shown.is_done and not engine.test_break():
            status = job.wait(_POLL_SECONDS)
            for warning in status.warnings[len(shown.warnings) :]:
                engine.report({"WARNING"}, f"OHAO: {warning}")
            if status.picture is not None and status.picture is not shown.picture:
                _show(engine, result, status.picture)
            if status.is_done or time.monotonic() - last_stats > _STATS_SECONDS:
                _report_progress(engine, status)
                last_stats = time.monotonic()
            shown = status
    finally:
        job.cancel()
        engine.end_result(result, cancel=shown.picture is None)


def _show(engine: bpy.types.RenderEngine, result: Any, picture: np.ndarray) -> None:
    result.layers[0].passes["Combined"].rect.foreach_set(picture.ravel())
    engine.update_result(result)


def _report_progress(engine: bpy.types.RenderEngine, status: Status) -> None:
    if progress := status.progress:
        minutes, seconds = divmod(progress.seconds_left, 60)
        engine.update_progress(progress.fraction)
        engine.update_stats(
            "",
            f"Remaining: {minutes:02.0f}:{seconds:05.2f} | {status.device} | "
            f"Sample {progress.samples}/{progress.total_samples}",
        )

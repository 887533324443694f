"""F12, animation and `blender -b`."""

from __future__ import annotations

import time
from collections.abc import Iterable
from contextlib import nullcontext
from itertools import islice
from typing import Any

import bpy

from rt_backend.jobs.status import RenderWarning, Status, WarningKind
from rt_backend.scene import Scene
from rt_backend.util.profiling import phase, profiled

from ..conversion.depsgraph.names import name_of
from ..conversion.multiview import each_view
from ..preferences import devices_and_route
from ..reports import explain, publish, unreported
from .between_frames import keep_depsgraph
from .lookahead import Lookahead
from .passes import add_passes, deliver_in_bands, stamp_times
from .preview import as_preview
from .session import Session

_POLL_SECONDS = 0.05
_BANDS_A_POLL = 8
_STATS_SECONDS = 1.0


def render_frame(engine: Any, depsgraph: Any, session: Session | None) -> Session | None:
    """Returns the session for the next frame, if there is one to keep."""
    source, layer = depsgraph.scene, name_of(depsgraph.view_layer)
    is_persistent = source.render.use_persistent_data and not engine.is_preview
    try:
        if not (session and is_persistent and session.choice == devices_and_route()):
            session = Session(is_persistent, engine.is_preview)
        with (
            Lookahead(engine, depsgraph, session) as lookahead,
            profiled(f"{layer}, frame {source.frame_current}", lookahead.profile) as profile,
        ):
            _render(engine, depsgraph, session, lookahead)
        stamp_times(engine, layer, profile)
    except Exception as error:  # Blender would write an image and exit with success
        engine.report({"ERROR"}, explain(error))
        return None
    if lookahead.is_undisturbed and not is_persistent:
        keep_depsgraph(engine)
    return session if is_persistent else None


def _render(engine: Any, depsgraph: Any, session: Session, lookahead: Lookahead) -> None:
    engine.update_stats("", "Converting the scene")
    session.renderer_cache.open_early()
    for index, scene in enumerate(each_view(session.converter, depsgraph, engine)):
        if index == 0:
            scene = as_preview(scene) if engine.is_preview else scene
            add_passes(engine, depsgraph.view_layer, scene)
        _render_view(engine, depsgraph, lookahead, scene)
        if scene.film.view and engine.test_break():  # before the next view is converted
            return


def _render_view(
    engine: bpy.types.RenderEngine, depsgraph: Any, lookahead: Lookahead, scene: Scene
) -> None:
    engine.update_stats("", "Loading the scene and compiling kernels")
    job = lookahead.job_for(scene)
    target = engine, depsgraph.view_layer, scene.film
    # Without previews, black ones fault the memory of Blender's result in while the GPU samples.
    black_bands = deliver_in_bands(*target, {}) if bpy.app.background else iter(())
    shown, last_stats = Status(), 0.0
    try:
        while not shown.is_done and not engine.test_break():
            status = job.wait(_POLL_SECONDS)
            lookahead.follow(job, status)
            _report_warnings(engine, status.warnings[len(shown.warnings) :])
            if not engine.is_preview:
                publish(depsgraph.scene, [each.text for each in status.warnings] or scene.warnings)
            if status.passes and status.passes is not shown.passes:
                # Previews are shown while sampling goes on, so they add nothing to the wait.
                with phase("delivery") if status.is_done else nullcontext():
                    _deliver(deliver_in_bands(*target, status.passes), lookahead)
            elif status.progress and not status.passes:
                _deliver(islice(black_bands, _BANDS_A_POLL), lookahead)
            if status.is_done or time.monotonic() - last_stats > _STATS_SECONDS:
                _report_progress(engine, status, scene)
                last_stats = time.monotonic()
            shown = status
    finally:
        job.cancel()


def _deliver(bands: Iterable[None], lookahead: Lookahead) -> None:
    """Blender holds the GIL for each band, and the GPU would stand idle for all of them."""
    for _ in bands:
        lookahead.give_way()


def _report_warnings(engine: bpy.types.RenderEngine, warnings: Iterable[RenderWarning]) -> None:
    for kind, text in warnings:
        if kind != WarningKind.DENOISER or unreported([text]):
            engine.report({"WARNING"}, f"OHAO: {text}")


def _report_progress(engine: bpy.types.RenderEngine, status: Status, scene: Scene) -> None:
    progress = status.progress
    if progress and progress.fraction == 1 and scene.denoising.enabled and not status.is_done:
        engine.update_stats("", "Denoising")
    elif progress:
        minutes, seconds = divmod(progress.seconds_left, 60)
        # Farm managers parse this line, so it has Cycles' wording.
        done, count = status.tiles_done, status.tile_count
        tiles = f"Rendered {done}/{count} Tiles, " if count > 1 else ""
        engine.update_progress(progress.fraction)
        engine.update_stats(
            "",
            f"Remaining: {minutes:02.0f}:{seconds:05.2f} | {status.memory} | {status.device} | "
            f"{tiles}Sample {progress.samples}/{progress.total_samples}",
        )

"""The rendered viewport. Blender's thread converts and draws, and another one renders."""

from __future__ import annotations

import weakref
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import bpy

from rt_backend.jobs.viewport import ViewportRender, ViewportStatus
from rt_backend.scene import Scene
from rt_backend.scene.reuse import reuse_if_equal

from .. import compat
from ..conversion.settings.view import view_of
from ..reports import explain, publish
from .canvas import Canvas
from .lifetime import close_with
from .shared_scene import join, render_pass

_POLL_SECONDS = 0.004


class Viewport:
    """Lasts as long as its engine, which Blender drops without notice."""

    def __init__(self, engine: Any, context: Any, depsgraph: Any) -> None:
        self._engine, self.canvas = weakref.proxy(engine), Canvas()
        self.shared = join(self, None, context, depsgraph)
        self.scene: Scene | None = None
        self._source: Scene | None = None
        """The shared scene that it was made from."""
        self._problem = ""
        self._is_paused = False
        self._render_pass: str | None = "COMBINED"
        self._drawn = ViewportStatus()
        self._poll = partial(_poll, weakref.ref(self))
        self._start()

    def _start(self) -> None:
        self.viewport_render = ViewportRender(self.shared.thread)
        self._close = close_with(self, self.viewport_render.close)

    @property
    def has_engine(self) -> bool:
        with suppress(ReferenceError):  # Blender has freed it
            return not self._engine.is_preview
        return False

    def update(self, context: Any, depsgraph: Any) -> None:
        """Even while paused: Blender lists each change only once."""
        self._render_pass = render_pass(context, depsgraph)
        self.shared = join(self, self.shared, context, depsgraph)
        self.shared.update(context, depsgraph)
        self._engine.tag_redraw()

    def draw(self, context: Any, depsgraph: Any) -> None:
        """Moving the view or resizing it calls only this."""
        self.follow(context, depsgraph)
        self._take(self.viewport_render.status, depsgraph.scene)
        self.canvas.draw(self._drawn.frame, context.region.width, context.region.height)
        self._engine.update_stats("", self.caption())
        if self.is_busy and not bpy.app.timers.is_registered(self._poll):
            bpy.app.timers.register(self._poll, first_interval=_POLL_SECONDS)

    def follow(self, context: Any, depsgraph: Any) -> None:
        """Tells the renderer what the view shows now."""
        if render_pass(context, depsgraph) != self._render_pass:
            self.update(context, depsgraph)
        last = self.scene if self._source is self.shared.scene else None
        self.scene = self._source = self.shared.scene
        if self._source:
            camera, film = view_of(context, depsgraph)
            self.scene = reuse_if_equal(last, replace(self._source, camera=camera, film=film))
            self._is_paused = compat.is_view_paused(context)
        self.shared.follow_preferences()
        if self.viewport_render.thread is not self.shared.thread:
            self._close()
            self._start()
        self.viewport_render.show(None if self._is_paused else self.scene)

    def _take(self, status: ViewportStatus, source: Any) -> None:
        if status.error and status.error is not self._drawn.error:
            self._problem = explain(status.error)
        if status.warnings != self._drawn.warnings or self._drawn.frame is None:
            publish(source, status.warnings)
        self._drawn = status

    def caption(self) -> str:
        status, frame, scene = self._drawn, self.canvas.frame, self.scene
        if scene is None:
            return self.shared.problem
        if status.error:
            return self._problem
        if self._is_paused:
            return "Paused"
        if frame is None or status.is_loading:
            return "Loading the scene and compiling kernels"
        if not self.is_busy:
            return "Rendering Done"
        samples = frame.samples if frame.scene is scene and frame.film == scene.film else 0
        return f"Sample {samples}/{scene.sampling.samples}"

    @property
    def is_busy(self) -> bool:
        """Whether there is more to come on the screen."""
        status = self._drawn
        is_rendering = self.scene not in (None, status.finished) and not self._is_paused
        return is_rendering or self._needs_redraw or bool(self.shared.converter.deferred_checks)

    @property
    def _needs_redraw(self) -> bool:
        """To go on uploading a frame, or to follow what another view's update has found."""
        is_uploading = self._drawn.frame not in (None, self.canvas.frame)
        return is_uploading or self._source is not self.shared.scene

    def catch_up(self) -> None:
        if self.shared.converter.deferred_checks:
            self._engine.tag_update()
        if self.viewport_render.status is not self._drawn or self._needs_redraw:
            self._engine.tag_redraw()


def _poll(reference: weakref.ref[Viewport]) -> float | None:
    """A timer, because the rendering thread may not even ask Blender for a redraw."""
    if (viewport := reference()) is None:
        return None
    try:
        viewport.catch_up()
    except ReferenceError:  # Blender has freed the engine
        return None
    return _POLL_SECONDS if viewport.is_busy else None

"""One converted scene, and one copy of it on the GPU, for all the 3D views that show the same."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import replace
from typing import Any, Protocol
from weakref import WeakSet

from rt_backend.jobs.viewport_thread import ViewportThread
from rt_backend.scene import Scene
from rt_backend.scene.reuse import reuse_if_equal

from .. import compat
from ..conversion.converter import Converter
from ..conversion.depsgraph.visibility import filter_of
from ..conversion.shading.studio import Studio, lighting_of
from ..preferences import device_and_route
from ..reports import explain
from .lifetime import close_with

_open: WeakSet[SharedScene] = WeakSet()


class _View(Protocol):
    @property
    def has_engine(self) -> bool: ...


def render_pass(context: Any, depsgraph: Any) -> str | None:
    """None without the Cycles add-on. Blender sends no update for a change of either."""
    has_cycles = compat.has_cycles(depsgraph.scene)
    return context.space_data.shading.cycles.render_pass if has_cycles else None


class SharedScene:
    """Lasts as long as a view holds it."""

    def __init__(self) -> None:
        self.key: Hashable = None
        self.views: WeakSet[_View] = WeakSet()
        self.converter, self._studio = Converter(interactive=True), Studio()
        self.scene: Scene | None = None
        """Each view replaces its camera and film."""
        self.problem = ""
        """Why there is none."""
        self._start()

    def _start(self) -> None:
        self.thread = ViewportThread(*device_and_route())
        close_with(self, self.thread.stop)

    @property
    def is_current(self) -> bool:
        """Not if it misses updates, as when only a traceback still holds its view."""
        return not self.thread.is_stopped and any(each.has_engine for each in self.views)

    def follow_preferences(self) -> None:
        if self.thread.renderer_cache.choice != device_and_route():
            self.thread.stop()
            self._start()

    def update(self, context: Any, depsgraph: Any) -> None:
        """Each view passes on the same changes, so only the first call gives another scene."""
        try:
            scene = self.converter.update(depsgraph, viewport=context)
            world = depsgraph.scene_eval.world
            scene = self._studio.relight(scene, context.space_data.shading, world)
        except Exception as error:
            self.converter, self.scene = Converter(interactive=True), None
            self.problem = explain(error)
            return
        if self.scene:
            scene = replace(scene, camera=self.scene.camera, film=self.scene.film)
        self.scene = reuse_if_equal(self.scene, scene)


def join(view: _View, last: SharedScene | None, context: Any, depsgraph: Any) -> SharedScene:
    """The scene for what a view shows now. If it was alone with its `last`, that is edited."""
    space, shown_pass = context.space_data, render_pass(context, depsgraph)
    key = hash(depsgraph), filter_of(space), lighting_of(space.shading), shown_pass
    if last and last.key == key:
        return last
    if last:
        last.views.discard(view)
    matching = (each for each in _open if each.key == key and each.is_current)
    shared = next(matching, None) or (last if last and not last.views else SharedScene())
    shared.key = key
    shared.views.add(view)
    _open.add(shared)
    return shared

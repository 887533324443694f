"""The thread on which views take turns with one renderer, and so with one copy of the scene."""

from __future__ import annotations

import threading
from contextlib import suppress
from typing import TYPE_CHECKING

from ..errors import DeviceLost, RouteFailed
from ..scene import Scene
from .renderer_cache import RendererCache

if TYPE_CHECKING:
    from .viewport import ViewportRender


class ViewportThread(threading.Thread):
    """No method waits for the device. After an error, the next turn starts on a fresh one.

    The views may show any scenes, but each turn then uploads what differs from the last.
    """

    def __init__(self, device: str, route: str) -> None:
        super().__init__(name="ohao-viewport")
        self.renderer_cache = RendererCache(device, route, interactive=True)
        self.changed = threading.Condition()
        """Guards the views, and what they are to show."""
        self.is_stopped = False
        self._views: list[ViewportRender] = []
        """The one whose last turn was longest ago comes first."""
        self.start()

    def add(self, view: ViewportRender) -> None:
        with self.changed:
            self._views.insert(0, view)

    def stop(self) -> None:
        """It frees the device when its batch or compile is over."""
        with self.changed:
            self.is_stopped = True
            self.changed.notify()

    @property
    def is_ending(self) -> bool:
        # Python waits for this thread before it runs any exit handler that could stop it.
        return self.is_stopped or not threading.main_thread().is_alive()

    @property
    def moving_views(self) -> int:
        with self.changed:
            return sum(each.is_moving for each in self._views)

    def run(self) -> None:
        try:
            while view := self._next_view():
                if view.is_closed:
                    self._remove(view)
                elif scene := view.scene:
                    self._give_turn(view, scene)
        finally:
            for view in self._views.copy():
                view.release()
            self.renderer_cache.close()

    def _next_view(self) -> ViewportRender | None:
        """Sleeps while there is nothing to do. A view that moves goes before one at rest."""
        with self.changed:
            while not self.is_ending:
                if waiting := [each for each in self._views if each.is_closed or each.has_work]:
                    view = max(waiting, key=lambda each: each.is_closed or each.is_moving)
                    self._views.remove(view)
                    self._views.append(view)
                    return view
                self.changed.wait(0.25)
        return None

    def _remove(self, view: ViewportRender) -> None:
        with self.changed:
            self._views.remove(view)
        view.release()
        if renderer := self.renderer_cache.renderer:
            with suppress(DeviceLost):  # the next turn will find that too
                renderer.context.stream.submit()  # frees what was released

    def _give_turn(self, view: ViewportRender, scene: Scene) -> None:
        try:
            with self.renderer_cache.acquire() as renderer:
                try:
                    view.take_turn(renderer, scene)
                except BaseException:
                    for each in self._views.copy():
                        each.forget_renderer()
                    raise
        except RouteFailed:
            pass
        except Exception as error:
            view.fail(scene, error)

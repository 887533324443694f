"""A final render on a thread of its own, so that the caller's thread stays responsive."""

from __future__ import annotations

import threading
from contextvars import copy_context
from typing import TYPE_CHECKING

from ..scene import Scene
from ..util.threads import gpu_is_busy
from .final import FinalRender
from .group_cache import FinalCache
from .status import Status

if TYPE_CHECKING:
    from ..device_scene.plan import RenderPlan

_GIVING_WAY_SECONDS = 0.005


class Job:
    def __init__(self, scene: Scene, renderer_cache: FinalCache, previews: bool) -> None:
        """With `previews`, the status has an image before the render is done."""
        self._scene, self._status = scene, Status()
        self._error: BaseException | None = None
        self._cancelled = threading.Event()
        self._is_sampling = threading.Event()
        self._coming: list[RenderPlan] = []
        self._thread = threading.Thread(
            target=copy_context().run,
            args=(self._run, renderer_cache, previews),
            name="ohao",
        )
        self._thread.start()

    def wait(self, seconds: float) -> Status:
        """Waits up to `seconds` for the end. Returns the latest status, or raises the error."""
        self._thread.join(seconds)
        if self._error:
            raise self._error
        return self._status

    def wait_until_sampling(self, seconds: float) -> None:
        """For at most so long."""
        self._is_sampling.wait(seconds)

    def give_way(self) -> None:
        """Call it before work that holds the GIL. It waits briefly for the GPU to have work.

        Each call to Vulkan releases the GIL, so a submission takes dozens of turns with it.
        """
        if self._thread.is_alive():
            gpu_is_busy.wait(_GIVING_WAY_SECONDS)

    def compile_ahead(self, coming: Scene) -> None:
        """Plans the next frame on this thread, and has the job's start on its kernels."""
        from ..device_scene.plan import plan_ahead

        if plan := plan_ahead(self._scene, coming):
            self._coming.append(plan)

    def cancel(self) -> None:
        """Returns at once. The thread ends when its batch or compile is over."""
        self._cancelled.set()

    def _run(self, renderer_cache: FinalCache, previews: bool) -> None:
        try:
            render = FinalRender(
                self._scene, renderer_cache, previews=previews, is_cancelled=self._cancelled.is_set
            )
            for status in render.run():
                self._status = status
                self._is_sampling.set()
                if self._coming and not status.is_done:
                    renderer_cache.compile_ahead(self._coming.pop())
        except BaseException as error:
            self._error = error

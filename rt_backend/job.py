"""A render on a thread of its own, so that its owner can always answer the user."""

from __future__ import annotations

import threading
import time
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from .scene import Scene

if TYPE_CHECKING:
    from .schedule import Progress

_PREVIEW_SECONDS = 1.0


@dataclass(frozen=True)
class Status:
    device: str = ""
    warnings: tuple[str, ...] = ()
    progress: Progress | None = None
    picture: np.ndarray | None = None
    is_done: bool = False


class Job:
    def __init__(self, scene: Scene, device: str, route: str, previews: bool) -> None:
        """With `previews`, the status has a picture before the render is done."""
        self._status, self._previews = Status(), previews
        self._error: BaseException | None = None
        self._cancelled = threading.Event()
        self._thread = threading.Thread(target=self._run, args=(scene, device, route), name="ohao")
        self._thread.start()

    def wait(self, seconds: float) -> Status:
        """Waits a while for the end. Raises what the render raised."""
        self._thread.join(seconds)
        if self._error:
            raise self._error
        return self._status

    def cancel(self) -> None:
        """Returns at once. The thread frees the device when its batch or compile is over."""
        self._cancelled.set()

    def _run(self, scene: Scene, device: str, route: str) -> None:
        try:
            self._render(scene, device, route)
        except BaseException as error:
            self._error = error

    def _render(self, scene: Scene, name: str, route: str) -> None:
        # Imported late: without a Vulkan loader this fails, and must fail as a render.
        from .gpu.device import Device
        from .renderer import Renderer

        device = Device(name, route)
        with Renderer(device) as renderer:
            renderer.update(scene)
            status = Status(f"{device.adapter.name} ({device.route})", tuple(renderer.warnings))
            next_preview = 0.0
            for progress in renderer.run():
                if self._cancelled.is_set():
                    return
                if self._previews and time.monotonic() > next_preview:
                    status = replace(status, picture=renderer.picture())
                    next_preview = time.monotonic() + _PREVIEW_SECONDS
                self._status = status = replace(status, progress=progress)
            status = replace(status, picture=renderer.picture(), is_done=True)
        self._status = status

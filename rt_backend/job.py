"""A render on a thread of its own, so that its owner can always answer the user."""

from __future__ import annotations

import threading
import time
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import numpy as np

from .keeper import Keeper
from .pictures import developed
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
    passes: dict[str, np.ndarray] = field(default_factory=dict)
    """Beside the picture, once it is done."""
    setbacks: tuple[str, ...] = ()
    """Warnings about the computer rather than the scene, such as that it has no denoiser."""


class Job:
    def __init__(self, scene: Scene, keeper: Keeper, previews: bool) -> None:
        """With `previews`, the status has a picture before the render is done."""
        self._status, self._previews = Status(), previews
        self._error: BaseException | None = None
        self._cancelled = threading.Event()
        self._thread = threading.Thread(target=self._run, args=(scene, keeper), name="ohao")
        self._thread.start()

    def wait(self, seconds: float) -> Status:
        """Waits a while for the end. Raises what the render raised."""
        self._thread.join(seconds)
        if self._error:
            raise self._error
        return self._status

    def cancel(self) -> None:
        """Returns at once. The thread ends when its batch or compile is over."""
        self._cancelled.set()

    def _run(self, scene: Scene, keeper: Keeper) -> None:
        try:
            self._status = self._render(scene, keeper)
        except BaseException as error:
            self._error = error

    def _render(self, scene: Scene, keeper: Keeper) -> Status:
        with keeper.lend() as renderer:
            renderer.update(scene)
            device = renderer.context.device
            status = Status(f"{device.adapter.name} ({device.route})", tuple(renderer.warnings))
            next_preview = 0.0
            for progress in renderer.run():
                if self._cancelled.is_set():
                    return status
                if self._previews and time.monotonic() > next_preview:
                    status = replace(status, picture=renderer.picture())
                    next_preview = time.monotonic() + _PREVIEW_SECONDS
                self._status = status = replace(status, progress=progress)
            setbacks: list[str] = []
            passes = developed(renderer, setbacks.append, self._cancelled.is_set)
            status = replace(status, picture=passes.pop("Combined"), passes=passes)
            return replace(status, setbacks=tuple(setbacks), is_done=True)

"""What one render's frames, layers and views share without Persistent Data, or a bake's objects.

Blender makes a new engine and a new depsgraph for each frame then. So every frame is converted
afresh, and what has not changed is recognised by its contents.
"""

from __future__ import annotations

import threading
from typing import NamedTuple

import bpy

from rt_backend.jobs.group_cache import FinalCache, final_cache
from rt_backend.jobs.renderer_cache import Keep, wait_until_freed

from ..conversion.shading.decoded_images import DecodedImages


class SharedState(NamedTuple):
    renderer_cache: FinalCache
    decoded_images: DecodedImages


_states: dict[tuple[tuple[str, ...], str], SharedState] = {}
_idle_timers: list[threading.Timer] = []
_lock = threading.RLock()
_IDLE_SECONDS = 5.0
_END_OF_RENDER = bpy.app.handlers.render_complete, bpy.app.handlers.render_cancel


def state_for(devices: tuple[str, ...], route: str) -> SharedState:
    renderer_cache = final_cache(devices, route, Keep.IF_MEMORY_ALLOWS)
    with _lock:
        _cancel_timers()
        return _states.setdefault((devices, route), SharedState(renderer_cache, DecodedImages()))


def close_when_idle() -> None:
    """Unless a state is asked for soon. Blender does not tell when a script's bake is over."""
    timer = threading.Timer(_IDLE_SECONDS, _close_after_timer)
    timer.daemon = True
    with _lock:
        _cancel_timers()
        _idle_timers.append(timer)
    timer.start()


def _cancel_timers() -> None:
    while _idle_timers:
        _idle_timers.pop().cancel()


def _close_after_timer() -> None:
    with _lock:
        if threading.current_thread() in _idle_timers:  # or it was cancelled while it waited here
            _close()


@bpy.app.handlers.persistent
def _close(*_: object) -> None:
    with _lock:
        _cancel_timers()
        while _states:
            _states.popitem()[1].renderer_cache.stop_keeping()


def register() -> None:
    for handlers in _END_OF_RENDER:
        handlers.append(_close)


def unregister() -> None:
    for handlers in _END_OF_RENDER:
        handlers[:] = [each for each in handlers if each is not _close]
    with _lock:
        _cancel_timers()
        while _states:
            _states.popitem()[1].renderer_cache.close()
    wait_until_freed()

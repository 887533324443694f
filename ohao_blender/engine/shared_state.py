"""What one render's frames, layers and views share without Persistent Data, or a bake's objects.

Blender then makes a new engine for each frame, but for between_frames.py. Every frame is converted
afresh, and what has not changed is recognised by its contents.
"""

from __future__ import annotations

import threading
from collections.abc import Callable
from typing import Any, NamedTuple

import bpy

from rt_backend.jobs.group_cache import FinalCache, final_cache
from rt_backend.jobs.renderer_cache import Keep, wait_until_freed

from ..conversion.cache import ConversionCache
from ..preferences import devices_and_route


class SharedState(NamedTuple):
    renderer_cache: FinalCache
    conversion_cache: ConversionCache


_states: dict[tuple[tuple[str, ...], str], SharedState] = {}
_idle_timers: list[threading.Timer] = []
_lock = threading.RLock()
_IDLE_SECONDS = 5.0


def state_for(devices: tuple[str, ...], route: str) -> SharedState:
    renderer_cache = final_cache(devices, route, Keep.IF_MEMORY_ALLOWS)
    with _lock:
        _cancel_timers()
        return _states.setdefault((devices, route), SharedState(renderer_cache, ConversionCache()))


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


@bpy.app.handlers.persistent
def _open_early(scene: bpy.types.Scene, *_: object) -> None:
    """The driver starts while Blender evaluates the scene, before it calls the engine."""
    if scene.render.engine == "OHAO" and not scene.render.use_persistent_data:
        state_for(*devices_and_route()).renderer_cache.open_early()
        close_when_idle()  # a render that Blender gives up on has no end


_HANDLERS: tuple[tuple[list[Any], Callable[..., None]], ...] = (
    (bpy.app.handlers.render_init, _open_early),
    (bpy.app.handlers.render_complete, _close),
    (bpy.app.handlers.render_cancel, _close),
)


def register() -> None:
    for handlers, handler in _HANDLERS:
        handlers.append(handler)


def unregister() -> None:
    for handlers, handler in _HANDLERS:
        handlers[:] = [each for each in handlers if each is not handler]
    with _lock:
        _cancel_timers()
        while _states:
            _states.popitem()[1].renderer_cache.close()
    wait_until_freed()

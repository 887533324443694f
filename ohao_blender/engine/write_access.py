"""Keeps a view's drawing from taking away other add-ons' access to Blender's data.

While Python draws, older Blenders refuse writes by one flag for all threads, which each callback
saves and restores. Drawing a view lets other threads run. A preview or F12 that began meanwhile
would restore the refusal at its end, and timers and handlers could write no more.
"""

from __future__ import annotations

from collections.abc import Callable

import bpy

from .. import compat

_PROPERTY = "ohao_write_access"
_pending: list[Callable[[], None]] = []


def with_write_access(action: Callable[[], None]) -> None:
    """Blender clears that flag for a property's update, and prints what that raises."""
    if compat.THREADS_SHARE_WRITE_ACCESS:
        _pending[:] = [action]
        setattr(bpy.context.window_manager, _PROPERTY, True)
    else:
        action()


def _run_pending(_manager: bpy.types.WindowManager, _context: bpy.types.Context) -> None:
    if _pending:
        _pending.pop()()


def register() -> None:
    unstored = bpy.props.BoolProperty(  # setting a stored one would redraw every window
        get=lambda _: False, set=lambda _, __: None, update=_run_pending, options={"HIDDEN"}
    )
    setattr(bpy.types.WindowManager, _PROPERTY, unstored)


def unregister() -> None:
    if hasattr(bpy.types.WindowManager, _PROPERTY):
        delattr(bpy.types.WindowManager, _PROPERTY)

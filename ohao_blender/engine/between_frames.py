"""What an animation leaves from one frame to the next, where nothing else happens between them.

Without Persistent Data, Blender keeps a depsgraph only for an engine that uses its GPU context, as
EEVEE does. It asks just after a frame is rendered, so the engine says so only from then until the
frame has been saved. Meanwhile nothing else may render: it would need that context.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import bpy

from rt_backend.jobs.background import Job
from rt_backend.scene import Scene
from rt_backend.util.profiling import Profile

from .. import compat

_BETWEEN_FRAMES = (
    *("render_pre", "render_stats", "render_post", "render_write"),
    *("composite_pre", "composite_post", "depsgraph_update_pre", "depsgraph_update_post"),
)
_PHYSICS = {"CLOTH", "SOFT_BODY", "DYNAMIC_PAINT", "FLUID", "PARTICLE_SYSTEM", "COLLISION"}


class StartedFrame(NamedTuple):
    scene: Scene
    job: Job
    profile: Profile


class Handover(NamedTuple):
    sampling: float
    """The seconds that it took in the last frame."""
    started: StartedFrame | None
    """What is expected to be the next frame."""


_engines: list[Any] = []
_handovers: list[Handover] = []


def is_undisturbed(engine: Any, scene: bpy.types.Scene) -> bool:
    """Whether this is an animation in which the engine may visit another frame unnoticed.

    An unlocked window would follow it there, and write that frame's values into the scene.
    """
    return bool(
        engine.is_animation
        and (bpy.app.background or scene.render.use_lock_interface)
        and all(own in getattr(bpy.app.handlers, name) for name, own in _HANDLERS.items())
        and _renders_alone(scene)
        and not (_has_scripts("frame_change_pre", "frame_change_post") or _simulates(scene))
    )


def _renders_alone(scene: bpy.types.Scene) -> bool:
    """Freestyle has a scene of its own, and the sequencer may nest one."""
    return (
        len(bpy.data.scenes) == 1
        and sum(each.use for each in scene.view_layers) == 1
        and not scene.render.use_freestyle
        and not compat.strips(scene)
    )


def _has_scripts(*events: str) -> bool:
    handlers = bpy.app.handlers
    return any(each is not _end_frame for name in events for each in getattr(handlers, name))


def _simulates(scene: bpy.types.Scene) -> bool:
    """These solvers go on from their own state in a kept depsgraph, and so move otherwise."""
    return bool(scene.rigidbody_world) or any(
        (each.pose and each.pose.ik_solver == "ITASC")
        or any(modifier.type in _PHYSICS for modifier in each.modifiers)
        for each in bpy.data.objects
    )


def keep_depsgraph(engine: Any) -> None:
    """For the next frame of an undisturbed animation. Blender frees it when the render ends.

    A window may render a preview meanwhile. A handler may edit data without telling the
    depsgraph, which only a new one would see.
    """
    is_alone = bpy.app.background and not _has_scripts(*_BETWEEN_FRAMES)
    if is_alone and compat.KEEPS_DEPSGRAPH_ON_REQUEST:
        _engines.append(engine)
        engine.bl_use_gpu_context = True


def hand_over(handover: Handover) -> None:
    _handovers[:] = [handover]


def take_over(engine: Any) -> Handover | None:
    """From the last frame of this render, if that was undisturbed. A preview gets nothing."""
    return _handovers.pop() if _handovers and engine.is_animation else None


@bpy.app.handlers.persistent
def _end_frame(*_: object) -> None:
    while _engines:
        _engines.pop().bl_use_gpu_context = False


@bpy.app.handlers.persistent
def _end_render(*_: object) -> None:
    _end_frame()
    if _handovers and (started := _handovers.pop().started):
        started.job.cancel()


_HANDLERS: dict[str, Callable[..., None]] = {
    "render_post": _end_frame,
    "render_cancel": _end_render,
    "render_complete": _end_render,
}


def register() -> None:
    for name, handler in _HANDLERS.items():
        getattr(bpy.app.handlers, name).insert(0, handler)


def unregister() -> None:
    for name, handler in _HANDLERS.items():
        handlers = getattr(bpy.app.handlers, name)
        handlers[:] = [each for each in handlers if each is not handler]

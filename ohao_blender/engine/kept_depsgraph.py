"""Spares the frames of a background render Blender's evaluation of the whole scene.

Without Persistent Data, Blender keeps a depsgraph only for an engine that uses its GPU context, as
EEVEE does. It asks just after a frame is rendered, so the engine says so only from then until the
frame has been saved. Meanwhile nothing else may render: it would need that context.
"""

from __future__ import annotations

from typing import Any

import bpy

from .. import compat

_ENDS_OF_A_FRAME = "render_post", "render_cancel", "render_complete"
_BETWEEN_FRAMES = (
    *("frame_change_pre", "frame_change_post", "render_pre", "render_stats", "render_write"),
    *("composite_pre", "composite_post", "depsgraph_update_pre", "depsgraph_update_post"),
)
_PHYSICS = {"CLOTH", "SOFT_BODY", "DYNAMIC_PAINT", "FLUID", "PARTICLE_SYSTEM", "COLLISION"}
_engines: list[Any] = []


def keep_depsgraph(engine: Any, scene: bpy.types.Scene) -> None:
    """For the next frame, where that is safe. Blender frees it when the render ends."""
    if engine.is_animation and _renders_alone(scene) and not (_has_scripts() or _simulates(scene)):
        _engines.append(engine)
        engine.bl_use_gpu_context = True


def _renders_alone(scene: bpy.types.Scene) -> bool:
    """A window has previews, Freestyle has a scene of its own, and the sequencer may nest one."""
    return (
        bpy.app.background
        and compat.KEEPS_DEPSGRAPH_ON_REQUEST
        and len(bpy.data.scenes) == 1
        and sum(each.use for each in scene.view_layers) == 1
        and not scene.render.use_freestyle
        and not compat.strips(scene)
    )


def _has_scripts() -> bool:
    """A handler may edit data without telling the depsgraph, which only a new one would see."""
    handlers = bpy.app.handlers
    if any(_end_frame not in getattr(handlers, name) for name in _ENDS_OF_A_FRAME):
        return True  # one has cleared those lists
    return len(handlers.render_post) > 1 or any(getattr(handlers, n) for n in _BETWEEN_FRAMES)


def _simulates(scene: bpy.types.Scene) -> bool:
    """These solvers go on from their own state in a kept depsgraph, and so move otherwise."""
    return bool(scene.rigidbody_world) or any(
        (each.pose and each.pose.ik_solver == "ITASC")
        or any(modifier.type in _PHYSICS for modifier in each.modifiers)
        for each in bpy.data.objects
    )


@bpy.app.handlers.persistent
def _end_frame(*_: object) -> None:
    while _engines:
        _engines.pop().bl_use_gpu_context = False


def register() -> None:
    for name in _ENDS_OF_A_FRAME:
        getattr(bpy.app.handlers, name).insert(0, _end_frame)


def unregister() -> None:
    for name in _ENDS_OF_A_FRAME:
        handlers = getattr(bpy.app.handlers, name)
        handlers[:] = [each for each in handlers if each is not _end_frame]

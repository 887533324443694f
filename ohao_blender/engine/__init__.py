"""The render engine that Blender calls."""

from __future__ import annotations

import atexit

import bpy

from .final import render_frame
from .lifetime import close_all


class Engine(bpy.types.RenderEngine):
    bl_idname = "OHAO"
    bl_label = "OHAO"
    bl_use_preview = True
    bl_use_shading_nodes_custom = False
    bl_use_eevee_viewport = True

    _session = None

    def render(self, depsgraph: bpy.types.Depsgraph) -> None:  # type: ignore[override]
        self._session = render_frame(self, depsgraph, self._session)


def register() -> None:
    bpy.utils.register_class(Engine)
    atexit.register(unregister)  # the bpy module hangs or crashes at exit otherwise


def unregister() -> None:
    atexit.unregister(unregister)
    if Engine.is_registered:  # type: ignore[attr-defined]
        bpy.utils.unregister_class(Engine)
    close_all()

"""The render engine that Blender calls."""

from __future__ import annotations

import atexit
from functools import partial
from typing import Any

import bpy

from . import between_frames, shared_state, write_access
from .bake import ObjectBaker
from .final import render_frame
from .lifetime import close_all
from .passes import register_passes
from .viewport import Viewport


class Engine(bpy.types.RenderEngine):
    bl_idname = "OHAO"
    bl_label = "OHAO"
    bl_use_preview = True
    bl_use_spherical_stereo = True
    bl_use_custom_freestyle = True  # otherwise EEVEE renders the strokes, and needs a display
    bl_use_shading_nodes_custom = False
    bl_use_eevee_viewport = True

    _session = None
    _viewport: Viewport | None = None
    _baker: ObjectBaker | None = None

    def render(self, depsgraph: bpy.types.Depsgraph) -> None:  # type: ignore[override]
        self._session = render_frame(self, depsgraph, self._session)

    def bake(  # type: ignore[override]
        self, depsgraph: Any, source: Any, pass_type: str, pass_filter: int, width: int, height: int
    ) -> None:
        self._baker = self._baker or ObjectBaker()
        self._baker.bake_image(self, depsgraph, source, pass_type, pass_filter, (width, height))

    def update_render_passes(self, scene: Any = None, renderlayer: Any = None) -> None:
        register_passes(self, scene, renderlayer)

    def view_update(self, context: Any, depsgraph: Any) -> None:
        self._viewport = self._viewport or Viewport(self, context, depsgraph)
        self._viewport.update(context, depsgraph)

    def view_draw(self, context: Any, depsgraph: Any) -> None:
        if self._viewport:
            write_access.with_write_access(partial(self._viewport.draw, context, depsgraph))

    # Blender offers its pause button to engines that have these. A redraw reads its state.
    def view_pause(self, _context: Any) -> None:
        self.tag_redraw()

    def view_resume(self, _context: Any) -> None:
        self.tag_redraw()


def register() -> None:
    bpy.utils.register_class(Engine)
    shared_state.register()
    between_frames.register()
    write_access.register()
    atexit.register(unregister)  # the bpy module hangs or crashes at exit otherwise


def unregister() -> None:
    atexit.unregister(unregister)
    if Engine.is_registered:  # type: ignore[attr-defined]
        bpy.utils.unregister_class(Engine)
    write_access.unregister()
    between_frames.unregister()
    shared_state.unregister()
    close_all()

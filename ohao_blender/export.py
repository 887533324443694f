"""Snapshots from Blender: File > Export, and what `python -m ohao_blender` calls."""

from contextlib import ExitStack
from pathlib import Path

import bpy
from bpy_extras.io_utils import ExportHelper

from rt_backend.errors import OhaoError
from rt_backend.limits import check_limits
from rt_backend.scene import Scene
from rt_backend.snapshot import save

from .conversion.camera import NO_CAMERA
from .conversion.converter import Converter


def _borrow(restore: ExitStack, owner: object, **settings: object) -> None:
    for name, value in settings.items():
        restore.callback(setattr, owner, name, getattr(owner, name))
        setattr(owner, name, value)


def convert_for_render(scene: bpy.types.Scene, layer: str = "") -> Scene:
    """Converts a scene as F12 sees it. That depsgraph exists only while an engine renders."""
    outcomes: list[Scene | Exception] = []

    class Capture(bpy.types.RenderEngine):
        bl_idname = bl_label = "OHAO_CAPTURE"
        bl_use_shading_nodes_custom = False
        bl_use_postprocess = False

        def render(self, depsgraph: bpy.types.Depsgraph) -> None:  # type: ignore[override]
            try:
                outcomes.append(Converter(editable=False).shot(depsgraph, self))
            except Exception as error:
                outcomes.append(error)

    if scene.camera is None and not any(each.type == "CAMERA" for each in scene.objects):
        raise OhaoError(NO_CAMERA)
    layer = layer or next((each.name for each in scene.view_layers if each.use), "")
    if layer not in scene.view_layers:
        raise OhaoError("Nothing would be rendered. Enable a view layer for rendering.")
    bpy.utils.register_class(Capture)
    try:
        with ExitStack() as restore:
            _borrow(restore, scene.render, engine=Capture.bl_idname, use_single_layer=False)
            _borrow(restore, scene.render, use_compositing=False, use_sequencer=False)
            for each in scene.view_layers:  # without a window, Blender ignores `layer=`
                _borrow(restore, each, use=each.name == layer)
            bpy.ops.render.render(scene=scene.name)
    except RuntimeError as error:
        raise OhaoError(str(error).removeprefix("Error: ").strip()) from error
    finally:
        bpy.utils.unregister_class(Capture)
    if not outcomes:
        raise OhaoError("Blender did not start the render. Is another one running?")
    if isinstance(outcomes[0], Exception):
        raise outcomes[0]
    check_limits(outcomes[0])
    return outcomes[0]


class ExportSnapshot(bpy.types.Operator, ExportHelper):  # type: ignore[misc]
    """Save the scene as one file that OHAO can render without Blender"""

    bl_idname = "export_scene.ohao"
    bl_label = "Export OHAO Snapshot"
    filename_ext = ".ohao"
    filter_glob: bpy.props.StringProperty(default="*.ohao", options={"HIDDEN"})  # type: ignore[valid-type]

    def execute(self, context: bpy.types.Context) -> set[str]:  # type: ignore[override]
        assert context.scene and context.view_layer
        try:
            scene = convert_for_render(context.scene, context.view_layer.name)
            save(scene, Path(self.filepath))  # type: ignore[attr-defined]
        except OhaoError as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        for warning in scene.warnings:
            self.report({"WARNING"}, warning)
        return {"FINISHED"}


def _menu_item(menu: bpy.types.Menu, _context: bpy.types.Context) -> None:
    assert menu.layout
    menu.layout.operator(ExportSnapshot.bl_idname, text="OHAO Snapshot (.ohao)")


def register() -> None:
    bpy.utils.register_class(ExportSnapshot)
    bpy.types.TOPBAR_MT_file_export.append(_menu_item)  # type: ignore[arg-type]


def unregister() -> None:
    bpy.types.TOPBAR_MT_file_export.remove(_menu_item)  # type: ignore[arg-type]
    bpy.utils.unregister_class(ExportSnapshot)

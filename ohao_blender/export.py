"""Snapshots from Blender: File > Export, and what `python -m ohao_blender` calls."""

from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

import bpy
from bpy_extras.io_utils import ExportHelper

from rt_backend.errors import OhaoError
from rt_backend.io.snapshot import save
from rt_backend.scene import Scene
from rt_backend.scene.limits import check_limits

from . import compat
from .conversion.cache import ConversionCache
from .conversion.converter import Converter
from .conversion.depsgraph.names import name_of
from .conversion.multiview import each_view
from .conversion.settings.camera import NO_CAMERA
from .conversion.settings.output import output


def _override(restore: ExitStack, owner: object, **settings: object) -> None:
    for name, value in settings.items():
        restore.callback(setattr, owner, name, getattr(owner, name))
        setattr(owner, name, value)


def _capture(
    scene: bpy.types.Scene, layers: list[str], cache: ConversionCache | None
) -> list[Scene]:
    """The depsgraph that F12 sees exists only while an engine renders."""
    scenes: list[Scene] = []
    errors: list[BaseException] = []

    class Capture(bpy.types.RenderEngine):
        bl_idname = bl_label = "OHAO_CAPTURE"
        bl_use_shading_nodes_custom = False
        bl_use_postprocess = False
        bl_use_spherical_stereo = True

        def render(self, depsgraph: Any) -> None:  # type: ignore[override]
            try:
                if name_of(depsgraph.view_layer) in layers and not errors:
                    converter = Converter(interactive=False, cache=cache)
                    scenes.extend(each_view(converter, depsgraph, self))
            except BaseException as error:  # Blender would print it and go on
                errors.append(error)

    bpy.utils.register_class(Capture)
    try:
        with ExitStack() as restore:
            _override(restore, scene.render, engine=Capture.bl_idname, use_single_layer=False)
            _override(restore, scene.render, use_compositing=False, use_sequencer=False)
            _override(restore, scene.render, use_freestyle=False)
            for each in scene.view_layers:  # without a window, Blender ignores `layer=`
                _override(restore, each, use=name_of(each) in layers)
            with bpy.context.temp_override(scene=scene):
                bpy.ops.render.render()
    except RuntimeError as error:
        raise OhaoError(str(error).removeprefix("Error: ").strip()) from error
    finally:
        bpy.utils.unregister_class(Capture)
    if errors:
        raise errors[0]
    if not scenes:
        raise OhaoError("Blender did not start the render. Is another one running?")
    return scenes


def convert_layers(
    scene: bpy.types.Scene, layer: str = "", cache: ConversionCache | None = None
) -> list[Scene]:
    """Each view of each view layer that F12 renders, or of the one that is named."""
    if scene.camera is None and not any(each.type == "CAMERA" for each in scene.objects):
        raise OhaoError(NO_CAMERA)
    layers = [
        name_of(each)
        for each in scene.view_layers
        if (name_of(each) == layer if layer else each.use)
    ]
    if not layers:
        raise OhaoError("Nothing would be rendered. Enable a view layer for rendering.")
    scenes = _capture(scene, layers, cache)
    for each in scenes:
        check_limits(each)
    settings = output(scene)
    return [replace(each, output=settings) for each in scenes]


def convert_for_render(scene: bpy.types.Scene, layer: str = "") -> Scene:
    """The first view of one view layer: by default, of the first that is rendered."""
    layer = layer or next((name_of(each) for each in scene.view_layers if each.use), "")
    return convert_layers(scene, layer)[0]


def _needing_blender(scene: Any) -> list[str]:
    """The features that Blender applies to an engine's image."""
    render = scene.render
    pencils = (each for each in bpy.data.objects if each.type in ("GPENCIL", "GREASEPENCIL"))
    is_instanced = any(each.instance_collection for each in scene.objects)
    used = {
        "the compositor": render.use_compositing and compat.has_compositor(scene),
        "the sequencer": render.use_sequencer
        and any(each.type != "SOUND" for each in compat.strips(scene)),
        "Freestyle": render.use_freestyle,
        "Grease Pencil": any(
            not each.hide_render and (is_instanced or scene in each.users_scene) for each in pencils
        ),
        "burnt-in metadata": render.use_stamp,
    }
    return [name for name, is_used in used.items() if is_used]


def export_warnings(scene: bpy.types.Scene, scenes: list[Scene]) -> list[str]:
    warnings = [warning for each in scenes for warning in each.warnings]
    if names := ", ".join(_needing_blender(scene)):
        warnings.append(f"The snapshot leaves out what needs Blender: {names}.")
    return list(dict.fromkeys(warnings))


class ExportSnapshot(bpy.types.Operator, ExportHelper):  # type: ignore[misc]
    """Save the scene as one file that OHAO can render without Blender"""

    bl_idname = "export_scene.ohao"
    bl_label = "Export OHAO Snapshot"
    filename_ext = ".ohao"
    filter_glob: bpy.props.StringProperty(default="*.ohao", options={"HIDDEN"})  # type: ignore[valid-type]
    use_active_layer: bpy.props.BoolProperty(  # type: ignore[valid-type]
        name="Active View Layer Only",
        description="Export the active view layer, instead of all that are rendered",
    )

    def execute(self, context: Any) -> set[str]:  # type: ignore[override]
        layer = name_of(context.view_layer) if self.use_active_layer else ""
        try:
            scenes = convert_layers(context.scene, layer)
            save(scenes, Path(self.filepath))  # type: ignore[attr-defined]
        except OhaoError as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        for warning in export_warnings(context.scene, scenes):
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

"""Compound widgets for panels, and the longer conditions for showing settings."""

from __future__ import annotations

import textwrap
from typing import Any

from .. import compat
from ..conversion.depsgraph.instances import MESHED_TYPES
from ..conversion.geometry.types import GEOMETRY_TYPES
from .model import Drawing

_SURFACES = (*MESHED_TYPES, *(name for name, each in GEOMETRY_TYPES.items() if each.has_surface))
_RENDERED = (*MESHED_TYPES, *GEOMETRY_TYPES, "LIGHT")
_MARGIN, _LETTER_WIDTH = 70, 6  # pixels, at a resolution scale of 1


def has_surface(context: Any) -> bool:
    return context.object.type in _SURFACES


def is_rendered(context: Any) -> bool:
    source = context.object
    return source.type in _RENDERED or source.instance_type == "COLLECTION"


def has_layer_samples(context: Any) -> bool:
    return any(layer.samples for layer in context.scene.view_layers)


def has_cryptomatte(context: Any) -> bool:
    kinds = "object", "material", "asset"
    return any(getattr(context.view_layer, f"use_pass_cryptomatte_{kind}") for kind in kinds)


def has_mist_pass(context: Any) -> bool:
    return any(layer.use_pass_mist for layer in context.scene.view_layers)


def ends_in_subdivision(context: Any) -> bool:
    modifiers = context.object.modifiers
    return compat.has_cycles(context.scene) and bool(modifiers) and modifiers[-1].type == "SUBSURF"


def is_sharp(context: Any) -> bool:
    return not (context.scene.render.use_motion_blur and context.view_layer.use_motion_blur)


def can_blur(context: Any) -> bool:
    kind = context.object.type
    return kind == "CAMERA" or (kind != "LIGHT" and is_rendered(context))


def focuses_on_armature(context: Any) -> bool:
    target = context.camera.dof.focus_object
    return bool(target and target.type == "ARMATURE")


def bone_picker(layout: Any, _context: Any, dof: Any, name: str) -> None:
    layout.prop_search(dof, name, dof.focus_object.data, "bones", text="Focus Bone")


def distance_picker(layout: Any, _context: Any, dof: Any, name: str) -> None:
    row = layout.row(align=True)
    row.active = dof.focus_object is None
    row.prop(dof, name)
    button = row.operator("ui.eyedropper_depth", icon="EYEDROPPER", text="")
    button.prop_data_path = "scene.camera.data.dof.focus_distance"


def light_group_picker(layout: Any, context: Any, owner: Any, name: str) -> None:
    layer, row = context.view_layer, layout.row(align=True)
    row.use_property_decorate = False
    row.prop_search(owner, name, layer, "lightgroups", results_are_suggestions=True)
    button = row.column(align=True)
    button.enabled = bool(owner.lightgroup) and owner.lightgroup not in layer.lightgroups
    button.operator("scene.view_layer_add_lightgroup", icon="ADD", text="").name = owner.lightgroup


def shutter_curve(layout: Any, _context: Any, render: Any, name: str) -> None:
    layout.template_curve_mapping(render, name)
    layout.operator_menu_enum("render.shutter_curve_preset", "shape", text="Preset")


def node_input(subject: str, name: str) -> Drawing:
    """What feeds one input of the output node that Cycles would use."""

    def draw(layout: Any, context: Any) -> None:
        owner = getattr(context, subject)
        if not compat.uses_nodes(owner):
            layout.prop(owner, "use_nodes", icon="NODETREE")
        elif output := owner.node_tree.get_output_node("CYCLES"):
            layout.template_node_view(owner.node_tree, output, output.inputs[name])
        else:
            layout.label(text="No output node")

    return draw


def studio_light_picker(layout: Any, context: Any) -> None:
    if not context.space_data.shading.use_scene_world_render:
        row = layout.row()
        row.scale_y = 0.6
        row.template_icon_view(context.space_data.shading, "studio_light", scale_popup=3)
        button = row.operator("screen.userpref_show", text="", icon="PREFERENCES", emboss=False)
        button.section = "LIGHTS"


def adaptive_subdivision(layout: Any, context: Any) -> None:
    source = context.object
    modifier = source.modifiers[-1]
    owner, switch, *names = compat.adaptive_subdivision_settings(source, modifier)
    layout.prop(owner, switch)
    column = layout.column()
    column.active = compat.subdivides_adaptively(source, modifier)
    for name in names:
        column.prop(owner, name)


def paragraph(layout: Any, context: Any, text: str, icon: str = "NONE") -> None:
    """A label that wraps."""
    width = context.region.width / context.preferences.system.ui_scale - _MARGIN
    column = layout.column(align=True)
    for line in textwrap.wrap(text, max(int(width / _LETTER_WIDTH), 20)):
        column.label(text=line, icon=icon, translate=False)
        icon = "NONE" if icon == "NONE" else "BLANK1"

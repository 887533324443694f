"""The parts of panels that are more than one property, and conditions that take some words."""

from __future__ import annotations

import textwrap
from typing import Any

from ..conversion.shaders import uses_nodes
from .model import Drawing

_SURFACES = ("MESH", "CURVE", "SURFACE", "FONT", "META", "CURVES", "POINTCLOUD")
_MARGIN, _LETTER_WIDTH = 70, 6  # pixels, at a resolution scale of 1


def has_surface(context: Any) -> bool:
    return context.object.type in _SURFACES


def is_rendered(context: Any) -> bool:
    source = context.object
    return source.type in (*_SURFACES, "LIGHT", "VOLUME") or source.instance_type == "COLLECTION"


def has_layer_samples(context: Any) -> bool:
    return any(layer.samples for layer in context.scene.view_layers)


def node_input(subject: str, name: str) -> Drawing:
    """What feeds one input of the output node that Cycles would use."""

    def draw(layout: Any, context: Any) -> None:
        owner = getattr(context, subject)
        if not uses_nodes(owner):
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


def baking_notice(layout: Any, _context: Any) -> None:
    layout.label(text="OHAO does not bake. Cycles bakes the same materials.", icon="INFO")
    switch = layout.operator("wm.context_set_enum", text="Switch to Cycles")
    switch.data_path, switch.value = "scene.render.engine", "CYCLES"


def paragraph(layout: Any, context: Any, text: str, icon: str = "NONE") -> None:
    """A label that wraps."""
    width = context.region.width / context.preferences.system.ui_scale - _MARGIN
    column = layout.column(align=True)
    for line in textwrap.wrap(text, max(int(width / _LETTER_WIDTH), 20)):
        column.label(text=line, icon=icon, translate=False)
        icon = "NONE" if icon == "NONE" else "BLANK1"

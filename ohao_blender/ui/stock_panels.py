"""Blender's own panels, menus and operators, which OHAO joins."""

from __future__ import annotations

from typing import Any

import bpy
from bl_operators import image_as_planes

from .. import compat
from .model import ENGINE

# Of those meant for any engine, these show what OHAO ignores, or OHAO has its own.
_UNFIT = {
    "DATA_PT_light",
    "DATA_PT_spot",
    "NODE_DATA_PT_light",
    "OBJECT_PT_shading",
}
_FROM_EEVEE = {"EEVEE_MATERIAL_PT_context_material", "MATERIAL_PT_preview"}


def _compatible_panels() -> list[Any]:
    return [
        panel
        for panel in bpy.types.Panel.__subclasses__()
        if panel.__name__ in _FROM_EEVEE
        or (
            "BLENDER_RENDER" in getattr(panel, "COMPAT_ENGINES", ())
            and panel.__name__ not in _UNFIT
        )
    ]


def _engine_lists() -> list[set[str]]:
    panels = (each.COMPAT_ENGINES for each in _compatible_panels())
    return [*panels, image_as_planes.COMPATIBLE_ENGINES]  # type: ignore[attr-defined]


def _draw_indirect_only(menu: Any, context: Any) -> None:
    if context.engine == ENGINE:
        menu.layout.operator("outliner.collection_indirect_only_set")
        menu.layout.operator("outliner.collection_indirect_only_clear")


def _draw_light_linking(menu: Any, context: Any) -> None:
    if context.engine == ENGINE and compat.ONLY_CYCLES_LINKS_LIGHTS:
        menu.layout.separator()
        for role in ("receivers", "blockers"):
            menu.layout.operator_menu_enum(f"object.light_linking_{role}_link", "link_state")


_MENU_ITEMS = {
    "OUTLINER_MT_collection_view_layer": _draw_indirect_only,
    "VIEW3D_MT_make_links": _draw_light_linking,
}


def register() -> None:
    for engines in _engine_lists():
        engines.add(ENGINE)
    for menu, draw in _MENU_ITEMS.items():
        getattr(bpy.types, menu).append(draw)


def unregister() -> None:
    for menu, draw in _MENU_ITEMS.items():
        getattr(bpy.types, menu).remove(draw)
    for engines in _engine_lists():
        engines.discard(ENGINE)

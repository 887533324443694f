"""Turns the declared panels into Blender's."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import bpy

from .. import compat
from .camera_settings import CAMERA
from .data_settings import LIGHT, MATERIAL, MODIFIERS, OBJECT, VOLUME, WORLD
from .layer_settings import VIEW_LAYER
from .model import ENGINE, Panel, Setting, Tab, always, in_shader_editor
from .render_settings import RENDER, VIEWPORT

TABS = {
    "Render": RENDER,
    "View Layer": VIEW_LAYER,
    "World": WORLD,
    "Object": OBJECT,
    "Modifiers": MODIFIERS,
    "Volume > Render": VOLUME,
    "Light": LIGHT,
    "Camera": CAMERA,
    "Material": MATERIAL,
    "Viewport Shading": VIEWPORT,
}
_SIDEBAR = (
    in_shader_editor(MATERIAL, "Settings"),
    in_shader_editor(WORLD, "Ray Visibility", "Settings"),
    in_shader_editor(LIGHT, "Light", "Settings"),
)


def all_settings() -> Iterator[tuple[tuple[str, ...], Setting]]:
    """Every setting that OHAO honours, with the labels of its tab and panels."""
    for name, tab in TABS.items():
        for panel in tab.panels:
            yield from (((name, *labels), each) for labels, each in panel.settings())


def _is_available(setting: Setting, context: Any) -> bool:
    return setting.exists and (".cycles" not in setting.path or compat.has_cycles(context.scene))


class _UnderCycles:
    """The context, for a panel that shows only if the engine is Cycles."""

    engine = "CYCLES"

    def __init__(self, context: Any) -> None:
        self._context = context

    def __getattr__(self, name: str) -> Any:
        return getattr(self._context, name)


def _of_cycles(name: str) -> Any:
    """None if that add-on is off, or if this version of it has no such panel."""
    return getattr(bpy.types, name, None)


def _has_content(panel: Panel, context: Any) -> bool:
    if panel.like:
        original = _of_cycles(panel.like)
        return bool(original and getattr(original, "poll", always)(_UnderCycles(context)))
    rows = (not isinstance(each, Setting) or _is_available(each, context) for each in panel.rows)
    return any(rows) or any(_has_content(child, context) for child in panel.children)


def _draw_setting(layout: Any, context: Any, setting: Setting) -> None:
    if not (_is_available(setting, context) and setting.shown(context)):
        return
    if setting.widget:
        setting.widget(layout, context, *setting.locate(context))
        return
    row = layout.row(align=True)
    row.active = bool(setting.active(context))
    row.use_property_split = not setting.expand
    label = {} if setting.label is None else {"text": setting.label}
    row.prop(*setting.locate(context), expand=setting.expand, **label)


class _Declared:
    """What all the panel classes share."""

    panel: Panel
    subject: str
    layout: Any

    @classmethod
    def poll(cls, context: Any) -> bool:
        subject = getattr(context, cls.subject, None)
        if context.engine != ENGINE or not subject or getattr(subject, "is_grease_pencil", False):
            return False
        return _has_content(cls.panel, context) and bool(cls.panel.shown(context))

    def _switch(self, context: Any) -> tuple[Any, str] | None:
        switch = self.panel.switch
        return switch.locate(context) if switch and _is_available(switch, context) else None

    def draw_header(self, context: Any) -> None:
        if switch := self._switch(context):
            self.layout.prop(*switch, text="")

    def draw_header_preset(self, _context: Any) -> None:
        if presets := _of_cycles(self.panel.presets):
            presets.draw_panel_header(self.layout)

    def draw(self, context: Any) -> None:
        if self.panel.like:
            _of_cycles(self.panel.like).draw(self, context)
            return
        self.layout.use_property_split = True
        self.layout.use_property_decorate = self.subject in ("light", "camera", "material", "world")
        if switch := self._switch(context):
            self.layout.active = getattr(*switch)
        column = self.layout.column()
        for row in self.panel.rows:
            if isinstance(row, Setting):
                _draw_setting(column, context, row)
            else:
                row(column, context)


def _make_classes(tab: Tab, panel: Panel, parent: str = "") -> Iterator[type]:
    prefix = parent or f"OHAO_PT_{tab.place['bl_space_type'].lower()[:4]}_{tab.subject}"
    name = f"{prefix}_{panel.label.lower().replace(' ', '_')}"
    members = {"panel": panel, "subject": tab.subject, "bl_label": panel.label, **tab.place}
    members["bl_options"] = {"DEFAULT_CLOSED"} if panel.closed else set()
    if parent:
        members["bl_parent_id"] = parent
    yield type(name, (_Declared, bpy.types.Panel), members)
    for child in panel.children:
        yield from _make_classes(tab, child, name)


CLASSES = [
    each
    for tab in (*TABS.values(), *_SIDEBAR)
    for panel in tab.panels
    for each in _make_classes(tab, panel)
]
register, unregister = bpy.utils.register_classes_factory(CLASSES)

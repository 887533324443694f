"""Panels as data, so that the interface, the manual and the tests read one list."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from operator import attrgetter
from typing import Any

from .. import compat

ENGINE = "OHAO"
Condition = Callable[[Any], Any]
Drawing = Callable[[Any, Any], None]
"""Called with a layout and the context."""
Widget = Callable[[Any, Any, Any, str], None]
"""Called with a layout, the context, a property's owner and its name there."""


def always(_context: Any) -> bool:
    return True


def equals(path: str, *values: Any) -> Condition:
    return lambda context: attrgetter(path)(context) in values


def differs(path: str, *values: Any) -> Condition:
    return lambda context: attrgetter(path)(context) not in values


def is_on(path: str) -> Condition:
    return attrgetter(path)


@dataclass(frozen=True)
class Setting:
    """A property that OHAO honours."""

    path: str
    """From the context, such as "scene.cycles.samples"."""
    label: str | None = None
    """None for the property's own name."""
    shown: Condition = always
    active: Condition = always
    """The setting is greyed out otherwise."""
    since: tuple[int, int] = (0, 0)
    """The first version of Blender that has it."""
    before: tuple[int, int] = (99, 0)
    """The first that no longer has it."""
    expand: bool = False
    widget: Widget | None = None
    """Draws the setting, if a plain property button is not enough."""

    @property
    def exists(self) -> bool:
        return self.since <= compat.VERSION < self.before

    def locate(self, context: Any) -> tuple[Any, str]:
        """The property's owner and its name there."""
        owner, _, name = self.path.rpartition(".")
        return attrgetter(owner)(context), name


class Panel:
    def __init__(
        self,
        label: str,
        *items: Setting | Drawing | Panel,
        shown: Condition = always,
        switch: Setting | None = None,
        closed: bool = False,
        presets: str = "",
        like: str = "",
    ) -> None:
        """`switch` is a checkbox in the header, which greys out the rest.

        `presets` names one of Cycles' menus of presets. `like` names a panel of Cycles, which then
        draws this one and says when it shows.
        """
        self.label, self.shown, self.switch, self.closed = label, shown, switch, closed
        self.presets, self.like = presets, like
        self.rows = [each for each in items if not isinstance(each, Panel)]
        self.children = [each for each in items if isinstance(each, Panel)]

    def settings(self) -> Iterator[tuple[tuple[str, ...], Setting]]:
        """Every setting in and under this panel, with the labels of the panels around it."""
        own = (self.switch, *self.rows)
        yield from (((self.label,), each) for each in own if isinstance(each, Setting))
        for child in self.children:
            yield from (((self.label, *labels), each) for labels, each in child.settings())


@dataclass(frozen=True)
class Tab:
    subject: str
    """The member of the context without which its panels are hidden, such as "light"."""
    place: dict[str, str]
    """The `bl_` attributes that put a panel there."""
    panels: tuple[Panel, ...]


def properties_tab(name: str, subject: str, *panels: Panel, **more: str) -> Tab:
    place = {"bl_space_type": "PROPERTIES", "bl_region_type": "WINDOW", "bl_context": name}
    return Tab(subject, place | more, panels)


def in_shader_editor(tab: Tab, *labels: str) -> Tab:
    """Some of a tab's panels once more, for the sidebar."""
    place = {"bl_space_type": "NODE_EDITOR", "bl_region_type": "UI", "bl_category": "Options"}
    return Tab(tab.subject, place, tuple(each for each in tab.panels if each.label in labels))

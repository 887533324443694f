"""Cycles' settings that change its image and not OHAO's, and the warnings about them."""

from __future__ import annotations

from functools import cache
from operator import attrgetter
from typing import Any, NamedTuple

from ..depsgraph.names import name_of
from .layers import layer_world
from .render import cycles_settings


class Unsupported(NamedTuple):
    group: str
    """Such as "scene.cycles"."""
    names: str
    """Property names, separated by spaces."""
    outcome: str
    switch: str = ""
    """A property of the same group, without which Cycles ignores these too."""
    default: Any = False


_NO_PASS = "The pass is left out"

UNSUPPORTED = (Unsupported("view_layer.cycles", "pass_render_time", _NO_PASS),)


@cache
def _rows_of(subject: str) -> list[tuple[Any, list[str], Unsupported]]:
    paths = ((each.group.partition("."), each) for each in UNSUPPORTED)
    return [
        (attrgetter(path[2]), row.names.split(), row) for path, row in paths if path[0] == subject
    ]


def unsupported_on(subject: str, source: Any) -> list[str]:
    """A warning for each such setting that is off its default. `subject` is such as "light"."""
    warnings = []
    for find, names, row in _rows_of(subject) if source else ():
        group = find(source)
        if row.switch and not getattr(group, row.switch):
            continue
        for name in names:
            if getattr(group, name, row.default) != row.default:  # older versions lack some
                owner = f"{subject.replace('_', ' ').capitalize()} {name_of(source)!r}"
                label = group.bl_rna.properties[name].name
                warnings.append(f"{owner}: {label} is not supported. {row.outcome}.")
    return warnings


def unsupported_in_scene(depsgraph: Any) -> list[str]:
    scene, layer = depsgraph.scene, depsgraph.view_layer
    cycles_settings(scene)  # raises a helpful error if the Cycles add-on is off
    subjects = {"scene": scene, "view_layer": layer, "world": layer_world(depsgraph)}
    return [line for each in subjects.items() for line in unsupported_on(*each)]

"""An object's settings: everything but its mesh and its transform."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from rt_backend.kernel.structs import Visibility

from ... import compat
from ..depsgraph.bulk import key_of
from ..depsgraph.id_properties import first_property
from ..depsgraph.material_slots import slot_materials
from ..depsgraph.names import exact_name, property_of
from ..geometry.subdivision import adaptive_options
from ..settings import render
from ..settings.layers import Overrides
from .culling import cull_switches


def _topmost(source: Any) -> Any:
    while source.parent:
        source = source.parent
    return source


def _own_settings(source: Any) -> dict[str, Any]:
    """The fields of an `Object` that come from properties. All are in its fingerprint."""
    own, cycles, parent = getattr(source.original, "ohao", None), source.cycles, source.parent
    terminator_offset, shading_offset = compat.terminator_offsets(source)
    return {
        "name": exact_name(source),
        "visibility": render.object_visibility(source),
        "opacity": own.opacity if own else "AUTO",
        "color": source.color[:],
        "pass_index": source.pass_index,
        "terminator_offset": terminator_offset,
        "shading_offset": shading_offset,
        "light_group": property_of(source, "lightgroup"),
        "holdout": source.is_holdout,
        "asset": exact_name(_topmost(parent)) if parent else "",
        "fast_gi_distance": cycles.ao_distance,
        "casts_caustics": cycles.is_caustics_caster,
        "receives_caustics": cycles.is_caustics_receiver,
    }


def fingerprint(source: Any, properties: Iterable[str]) -> tuple[Any, ...]:
    """Changes with all that is read of an object, except its transform and its data's contents.

    `properties` are the names that materials look up on objects. The first item changes whenever
    modifiers have made new data, which often has the address of the old, and with all that
    adaptive subdivision depends on.
    """
    adaptive = [adaptive_options(source, each) for each in (False, True) if source.modifiers]
    return (
        (hash(source.data), source.data and source.data.session_uid, adaptive),
        [each and key_of(each) for each in slot_materials(source)],
        source.show_instancer_for_viewport,
        source.show_instancer_for_render,
        cull_switches(source),
        *_own_settings(source).values(),
        *(first_property([source, source.data], name).tobytes() for name in properties),
    )


def inherited(source: Any, parent: Any) -> dict[str, Any]:
    """The fields of an object or a lamp that its instancer, if it has one, affects."""
    visibility, group = render.object_visibility(source), property_of(source, "lightgroup")
    if parent:
        above = render.object_visibility(parent)
        visibility = visibility & above | (visibility | above) & Visibility.CATCHER.value
        group = group or property_of(parent, "lightgroup")
    return {"visibility": visibility, "light_group": group, "color": (parent or source).color[:]}


def object_fields(source: Any, parent: Any, overrides: Overrides) -> dict[str, Any]:
    """Those of an `Object` that are settings. `parent` is the instancer, if there is one."""
    fields = _own_settings(source)
    if parent:
        fields |= inherited(source, parent) | {"holdout": parent.is_holdout}
        fields["fast_gi_distance"] = fields["fast_gi_distance"] or parent.cycles.ao_distance
    if overrides.held_out or overrides.indirect_only:
        owner = key_of(parent or source)
        fields["holdout"] |= owner in overrides.held_out
        if owner in overrides.indirect_only and not fields["holdout"]:
            fields["visibility"] &= ~Visibility.CAMERA.value
    return fields

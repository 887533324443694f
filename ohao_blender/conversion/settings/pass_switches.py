"""The passes that have a checkbox of their own, in the order of the View Layer tab."""

from __future__ import annotations

from typing import NamedTuple


class PassSwitch(NamedTuple):
    name: str
    """In Blender 5 and in the back end."""
    switch: str
    """The property that turns the pass on, as a path from the view layer."""
    old_name: str | None = None
    """Before Blender 5.0, if it differs."""
    label: str | None = None
    """None for the property's own."""
    since: tuple[int, int] = (0, 0)
    """The first version of Blender that has it."""


DATA_PASSES = (
    PassSwitch("Depth", "use_pass_z", label="Depth"),
    PassSwitch("Mist", "use_pass_mist"),
    PassSwitch("Position", "use_pass_position"),
    PassSwitch("Normal", "use_pass_normal"),
    PassSwitch("Vector", "use_pass_vector"),
    PassSwitch("UV", "use_pass_uv"),
    PassSwitch("Object Index", "use_pass_object_index", "IndexOB"),
    PassSwitch("Material Index", "use_pass_material_index", "IndexMA"),
)
DEBUG_PASSES = (
    PassSwitch("Debug Sample Count", "cycles.pass_debug_sample_count", label="Sample Count"),
    PassSwitch("Render Time", "cycles.pass_render_time", since=(5, 0)),
)
LIGHT_PASSES = (
    PassSwitch("Diffuse Direct", "use_pass_diffuse_direct", "DiffDir"),
    PassSwitch("Diffuse Indirect", "use_pass_diffuse_indirect", "DiffInd"),
    PassSwitch("Diffuse Color", "use_pass_diffuse_color", "DiffCol"),
    PassSwitch("Glossy Direct", "use_pass_glossy_direct", "GlossDir"),
    PassSwitch("Glossy Indirect", "use_pass_glossy_indirect", "GlossInd"),
    PassSwitch("Glossy Color", "use_pass_glossy_color", "GlossCol"),
    PassSwitch("Transmission Direct", "use_pass_transmission_direct", "TransDir"),
    PassSwitch("Transmission Indirect", "use_pass_transmission_indirect", "TransInd"),
    PassSwitch("Transmission Color", "use_pass_transmission_color", "TransCol"),
    PassSwitch("Volume Direct", "cycles.use_pass_volume_direct"),
    PassSwitch("Volume Indirect", "cycles.use_pass_volume_indirect"),
    PassSwitch("Volume Scatter", "cycles.use_pass_volume_scatter", since=(5, 0)),
    PassSwitch("Volume Transmit", "cycles.use_pass_volume_transmit", since=(5, 0)),
    PassSwitch("Volume Majorant", "cycles.use_pass_volume_majorant", since=(5, 0)),
    PassSwitch("Emission", "use_pass_emit", "Emit", "Emission"),
    PassSwitch("Environment", "use_pass_environment", "Env"),
    PassSwitch("Ambient Occlusion", "use_pass_ambient_occlusion", "AO"),
    PassSwitch("Shadow Catcher", "cycles.use_pass_shadow_catcher"),
)
PASS_SWITCHES = (*DATA_PASSES, *DEBUG_PASSES, *LIGHT_PASSES)

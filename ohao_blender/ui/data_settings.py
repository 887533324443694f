"""The settings of objects, lamps, materials and worlds that OHAO honours."""

from __future__ import annotations

from ..compat import LINKING_PANELS, uses_nodes
from .model import Panel, Setting, differs, equals, is_on, properties_tab
from .widgets import (
    adaptive_subdivision,
    can_blur,
    ends_in_subdivision,
    has_mist_pass,
    has_surface,
    is_rendered,
    light_group_picker,
    node_input,
)

OBJECT = properties_tab(
    "object",
    "object",
    Panel(
        "Shading",
        Setting("object.ohao.opacity", shown=has_surface),
        Setting("object.is_shadow_catcher"),
        Setting("object.lightgroup", widget=light_group_picker),
        Setting("object.cycles.ao_distance", "Fast GI Distance", has_surface),
        Panel("Light Linking", like=f"{LINKING_PANELS}_light_linking", closed=True),
        Panel("Shadow Linking", like=f"{LINKING_PANELS}_shadow_linking", closed=True),
        Panel(
            "Shadow Terminator",
            Setting("object.shadow_terminator_geometry_offset", "Geometry Offset", since=(4, 5)),
            Setting("object.shadow_terminator_shading_offset", "Shading Offset", since=(4, 5)),
            Setting(
                "object.cycles.shadow_terminator_geometry_offset", "Geometry Offset", before=(4, 5)
            ),
            Setting("object.cycles.shadow_terminator_offset", "Shading Offset", before=(4, 5)),
            shown=has_surface,
        ),
        Panel(
            "Caustics",
            Setting("object.cycles.is_caustics_caster"),
            Setting("object.cycles.is_caustics_receiver"),
            shown=has_surface,
        ),
        shown=is_rendered,
        closed=True,
    ),
    Panel(
        "Motion Blur",
        Setting("object.cycles.motion_steps", "Steps"),
        Setting("object.cycles.use_deform_motion", "Deformation", differs("object.type", "CAMERA")),
        switch=Setting("object.cycles.use_motion_blur"),
        shown=can_blur,
        closed=True,
    ),
    Panel(
        "Culling",
        Setting("object.cycles.use_camera_cull", active=is_on("scene.cycles.use_camera_cull")),
        Setting("object.cycles.use_distance_cull", active=is_on("scene.cycles.use_distance_cull")),
        shown=has_surface,
        closed=True,
    ),
    Panel(
        "Ray Visibility",
        Setting("object.visible_camera", "Camera"),
        Setting("object.visible_diffuse", "Diffuse"),
        Setting("object.visible_glossy", "Glossy"),
        Setting("object.visible_transmission", "Transmission"),
        Setting("object.visible_volume_scatter", "Volume Scatter"),
        Setting("object.visible_shadow", "Shadow", differs("object.type", "LIGHT")),
        Setting("object.visible_raycast", "Raycast", has_surface, since=(5, 2)),
        shown=is_rendered,
        closed=True,
    ),
)

# Blender draws these in the modifier's own panel, but only if the engine is Cycles.
MODIFIERS = properties_tab(
    "modifier",
    "object",
    Panel("Adaptive Subdivision", adaptive_subdivision, shown=ends_in_subdivision),
)

VOLUME = properties_tab(
    "data",
    "volume",
    Panel("Voxels", Setting("volume.render.clipping"), Setting("volume.render.precision")),
    Panel("Velocity", *(Setting(f"volume.velocity_{name}") for name in ("grid", "unit", "scale"))),
    bl_parent_id="DATA_PT_volume_render",
)

_IS_BULB = equals("light.type", "POINT", "SPOT")
_IS_SPOT = equals("light.type", "SPOT")
_IS_AREA = equals("light.type", "AREA")
LIGHT = properties_tab(
    "data",
    "light",
    Panel(
        "Light",
        Setting("light.type", expand=True),
        Setting("light.use_temperature", since=(4, 5)),
        Setting("light.temperature", active=is_on("light.use_temperature"), since=(4, 5)),
        Setting("light.color"),
        Setting("light.energy"),
        Setting("light.exposure", since=(4, 5)),
        Setting("light.normalize", since=(4, 5)),
        Setting("light.shadow_soft_size", "Radius", _IS_BULB),
        Setting("light.use_soft_falloff", shown=_IS_BULB),
        Setting("light.angle", shown=equals("light.type", "SUN")),
        Setting("light.shape", shown=_IS_AREA),
        Setting("light.size", shown=_IS_AREA),
        Setting(
            "light.size_y",
            shown=lambda c: _IS_AREA(c) and c.light.shape in ("RECTANGLE", "ELLIPSE"),
        ),
        Panel(
            "Beam Shape",
            Setting("light.spot_size", "Angle", _IS_SPOT),
            Setting("light.spot_blend", "Blend", _IS_SPOT),
            Setting("light.show_cone", shown=_IS_SPOT),
            Setting("light.spread", shown=_IS_AREA),
            shown=equals("light.type", "SPOT", "AREA"),
        ),
    ),
    Panel(
        "Settings",
        Setting("light.cycles.max_bounces"),
        Setting("light.use_shadow", "Cast Shadow"),
        Setting("light.cycles.use_multiple_importance_sampling", "Multiple Importance"),
        Setting("light.cycles.is_caustics_light", "Shadow Caustics"),
        Setting("light.cycles.is_portal", "Portal", _IS_AREA),
    ),
    Panel("Nodes", node_input("light", "Surface")),
)

MATERIAL = properties_tab(
    "material",
    "material",
    Panel(
        "Surface",
        node_input("material", "Surface"),
        Setting("material.diffuse_color", shown=lambda c: not uses_nodes(c.material)),
    ),
    Panel("Volume", node_input("material", "Volume"), closed=True),
    Panel("Displacement", node_input("material", "Displacement"), closed=True),
    Panel(
        "Settings",
        Setting("material.pass_index"),
        Panel(
            "Surface",
            Setting("material.displacement_method", "Displacement"),
            Setting("material.cycles.emission_sampling"),
            Setting("material.use_transparent_shadow"),
            Setting("material.cycles.use_bump_map_correction"),
        ),
        Panel("Volume", Setting("material.cycles.volume_interpolation", "Interpolation")),
        closed=True,
    ),
)

WORLD = properties_tab(
    "world",
    "world",
    Panel("Preview", lambda layout, context: layout.template_preview(context.world), closed=True),
    Panel(
        "Surface",
        node_input("world", "Surface"),
        Setting("world.color", shown=lambda c: not uses_nodes(c.world)),
    ),
    Panel("Volume", node_input("world", "Volume"), closed=True),
    Panel(
        "Mist Pass",
        *(Setting(f"world.mist_settings.{name}") for name in ("start", "depth", "falloff")),
        shown=has_mist_pass,
    ),
    Panel(
        "Ambient Occlusion Pass",
        Setting("world.light_settings.distance"),
        shown=is_on("view_layer.use_pass_ambient_occlusion"),
    ),
    Panel(
        "Ray Visibility",
        Setting("world.cycles_visibility.camera"),
        Setting("world.cycles_visibility.diffuse"),
        Setting("world.cycles_visibility.glossy"),
        Setting("world.cycles_visibility.transmission"),
        Setting("world.cycles_visibility.scatter"),
        closed=True,
    ),
    Panel(
        "Settings",
        Setting("world.lightgroup", widget=light_group_picker),
        Panel(
            "Surface",
            Setting("world.cycles.sampling_method", "Sampling"),
            Setting(
                "world.cycles.sample_map_resolution",
                active=equals("world.cycles.sampling_method", "MANUAL"),
            ),
            Setting("world.cycles.max_bounces"),
            Setting("world.cycles.is_caustics_light", "Shadow Caustics"),
            Setting("world.cycles.use_shadows", "Cast Shadow", since=(5, 3)),
        ),
        closed=True,
    ),
)

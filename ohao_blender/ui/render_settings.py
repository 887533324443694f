"""The settings of a render that OHAO honours, where Cycles shows them."""

from __future__ import annotations

from .model import Panel, Setting, Tab, differs, equals, properties_tab
from .widgets import baking_notice, has_layer_samples, studio_light_picker

RENDER = properties_tab(
    "render",
    "scene",
    Panel(
        "Sampling",
        Panel("Viewport", Setting("scene.cycles.preview_samples", "Samples")),
        Panel("Render", Setting("scene.cycles.samples", "Samples")),
        Panel(
            "Advanced",
            Setting("scene.cycles.seed"),
            Setting("scene.cycles.use_animated_seed", "Animated Seed"),
            Setting("scene.cycles.min_light_bounces"),
            Setting("scene.cycles.min_transparent_bounces"),
            Setting("scene.cycles.use_layer_samples", shown=has_layer_samples),
            closed=True,
        ),
    ),
    Panel(
        "Light Paths",
        Panel(
            "Max Bounces",
            Setting("scene.cycles.max_bounces", "Total"),
            Setting("scene.cycles.diffuse_bounces", "Diffuse"),
            Setting("scene.cycles.glossy_bounces", "Glossy"),
            Setting("scene.cycles.transmission_bounces", "Transmission"),
            Setting("scene.cycles.transparent_max_bounces", "Transparent"),
        ),
        Panel(
            "Clamping",
            Setting("scene.cycles.sample_clamp_direct", "Direct Light"),
            Setting("scene.cycles.sample_clamp_indirect", "Indirect Light"),
        ),
        Panel(
            "Caustics",
            Setting("scene.cycles.blur_glossy"),
            Setting("scene.cycles.caustics_reflective", "Reflective"),
            Setting("scene.cycles.caustics_refractive", "Refractive"),
        ),
        closed=True,
    ),
    Panel(
        "Film",
        Setting("scene.cycles.film_exposure"),
        Setting("scene.render.film_transparent"),
        Panel(
            "Pixel Filter",
            Setting("scene.cycles.pixel_filter_type", "Type"),
            Setting(
                "scene.cycles.filter_width",
                "Width",
                differs("scene.cycles.pixel_filter_type", "BOX"),
            ),
        ),
        closed=True,
    ),
    Panel("Performance", Setting("scene.render.use_persistent_data"), closed=True),
    Panel("Bake", baking_notice, closed=True),
)

VIEW_LAYER = properties_tab(
    "view_layer",
    "view_layer",
    Panel("Override", Setting("view_layer.samples"), closed=True),
)

_STUDIO = equals("space_data.shading.use_scene_world_render", False)
VIEWPORT = Tab(
    "space_data",
    {"bl_space_type": "VIEW_3D", "bl_region_type": "HEADER", "bl_parent_id": "VIEW3D_PT_shading"},
    (
        Panel(
            "Lighting",
            Setting("space_data.shading.use_scene_lights_render"),
            Setting("space_data.shading.use_scene_world_render"),
            studio_light_picker,
            Setting("space_data.shading.studiolight_rotate_z", "Rotation", _STUDIO),
            Setting("space_data.shading.studiolight_intensity", shown=_STUDIO),
            Setting("space_data.shading.studiolight_background_alpha", shown=_STUDIO),
            shown=equals("space_data.shading.type", "RENDERED"),
        ),
    ),
)

"""The settings of a render that OHAO honours, where Cycles shows them."""

from __future__ import annotations

from typing import Any

from .. import compat
from .model import Panel, Setting, Tab, differs, equals, is_on, properties_tab
from .widgets import has_layer_samples, shutter_curve, studio_light_picker


def _sampling(label: str, mode: str, *more: Setting, denoising: tuple[Setting, ...] = ()) -> Panel:
    """Cycles has these twice. `mode` starts the names of the viewport's."""
    own, is_adaptive = f"scene.cycles.{mode}", f"scene.cycles.use_{mode}adaptive_sampling"
    return Panel(
        label,
        Setting(f"{own}samples", "Max Samples"),
        Setting(is_adaptive, "Adaptive"),
        Setting(f"{own}adaptive_threshold", "Noise Threshold", active=is_on(is_adaptive)),
        Setting(f"{own}adaptive_min_samples", "Min Samples", active=is_on(is_adaptive)),
        *more,
        Panel(
            "Denoise",
            Setting(f"{own}denoising_input_passes", "Passes"),
            Setting(f"{own}denoising_prefilter", "Prefilter"),
            Setting(f"{own}denoising_quality", "Quality"),
            *denoising,
            switch=Setting(f"scene.cycles.use_{mode}denoising"),
            closed=True,
        ),
        presets=f"CYCLES_PT_{'viewport_' if mode else ''}sampling_presets",
    )


def _takes_subset(context: Any) -> bool:
    return not compat.HAS_SAMPLE_SUBSET or context.scene.cycles.use_sample_subset


_REPLACES = equals("scene.cycles.fast_gi_method", "REPLACE")
RENDER = properties_tab(
    "render",
    "scene",
    Panel(
        "Sampling",
        _sampling(
            "Viewport",
            "preview_",
            denoising=(Setting("scene.cycles.preview_denoising_start_sample", "Start Sample"),),
        ),
        _sampling("Render", "", Setting("scene.cycles.time_limit")),
        Panel("Lights", Setting("scene.cycles.use_light_tree"), closed=True),
        Panel(
            "Advanced",
            Setting("scene.cycles.seed"),
            Setting("scene.cycles.use_animated_seed", "Animated Seed"),
            Setting("scene.cycles.use_pixel_jitter", since=(5, 2)),
            Setting("scene.cycles.min_light_bounces"),
            Setting("scene.cycles.min_transparent_bounces"),
            Setting("scene.cycles.use_layer_samples", shown=has_layer_samples),
            Setting("scene.cycles.use_sample_subset", "Sample Subset", since=(4, 4)),
            Setting("scene.cycles.sample_offset", "Offset", active=_takes_subset),
            Setting(
                "scene.cycles.sample_subset_length", "Length", active=_takes_subset, since=(4, 4)
            ),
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
            Setting("scene.cycles.volume_bounces", "Volume"),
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
        Panel(
            "Fast GI Approximation",
            Setting("scene.cycles.fast_gi_method", "Method"),
            Setting("scene.world.light_settings.ao_factor", "AO Factor", is_on("scene.world")),
            Setting("scene.world.light_settings.distance", "AO Distance", is_on("scene.world")),
            Setting("scene.cycles.ao_bounces", "Viewport Bounces", _REPLACES),
            Setting("scene.cycles.ao_bounces_render", "Render Bounces", _REPLACES),
            switch=Setting("scene.cycles.use_fast_gi"),
            closed=True,
        ),
        presets="CYCLES_PT_integrator_presets",
        closed=True,
    ),
    Panel(
        "Subdivision",
        Setting("scene.cycles.feature_set", before=(5, 0)),
        Setting("scene.cycles.dicing_rate", "Dicing Rate Render"),
        Setting("scene.cycles.preview_dicing_rate", "Viewport"),
        Setting("scene.cycles.offscreen_dicing_scale", "Offscreen Scale"),
        Setting("scene.cycles.max_subdivisions"),
        Setting("scene.cycles.dicing_camera"),
        closed=True,
    ),
    Panel(
        "Curves",
        Setting("scene.cycles_curves.shape", "Shape"),
        Setting(
            "scene.cycles_curves.subdivisions",
            "Curve Subdivisions",
            active=equals("scene.cycles_curves.shape", "RIBBONS"),
        ),
        Panel("Viewport Display", like="CYCLES_RENDER_PT_curves_viewport_display", closed=True),
        closed=True,
    ),
    Panel(
        "Motion Blur",
        Setting("scene.render.motion_blur_position", "Position"),
        Setting("scene.render.motion_blur_shutter"),
        Setting("scene.cycles.rolling_shutter_type", "Rolling Shutter"),
        Setting(
            "scene.cycles.rolling_shutter_duration",
            active=differs("scene.cycles.rolling_shutter_type", "NONE"),
        ),
        Panel(
            "Shutter Curve",
            Setting("scene.render.motion_blur_shutter_curve", widget=shutter_curve),
            closed=True,
        ),
        switch=Setting("scene.render.use_motion_blur"),
        closed=True,
    ),
    Panel(
        "Film",
        Setting("scene.cycles.film_exposure"),
        Panel(
            "Pixel Filter",
            Setting("scene.cycles.pixel_filter_type", "Type"),
            Setting(
                "scene.cycles.filter_width",
                "Width",
                differs("scene.cycles.pixel_filter_type", "BOX"),
            ),
        ),
        Panel(
            "Transparent",
            Setting("scene.cycles.film_transparent_glass"),
            Setting(
                "scene.cycles.film_transparent_roughness",
                "Roughness Threshold",
                active=is_on("scene.cycles.film_transparent_glass"),
            ),
            switch=Setting("scene.render.film_transparent"),
        ),
        closed=True,
    ),
    Panel(
        "Performance",
        Panel(
            "Compositor",
            Panel(
                "Denoise Nodes",
                like="CYCLES_RENDER_PT_performance_compositor_denoise_settings",
                closed=True,
            ),
            like="CYCLES_RENDER_PT_performance_compositor",
            closed=True,
        ),
        Panel("Final Render", Setting("scene.render.use_persistent_data")),
        Panel("Viewport", Setting("scene.render.preview_pixel_size", "Pixel Size")),
        closed=True,
    ),
    Panel(
        "Simplify Textures",
        Setting("scene.cycles.texture_resolution", "Viewport Resolution", since=(5, 2)),
        Setting("scene.cycles.texture_limit", "Viewport Limit"),
        Setting("scene.cycles.texture_resolution_render", "Render Resolution", since=(5, 2)),
        Setting("scene.cycles.texture_limit_render", "Render Limit"),
        shown=is_on("scene.render.use_simplify"),
        closed=True,
    ),
    Panel(
        "Simplify Culling",
        Setting("scene.cycles.use_camera_cull"),
        Setting("scene.cycles.camera_cull_margin", active=is_on("scene.cycles.use_camera_cull")),
        Setting("scene.cycles.use_distance_cull"),
        Setting(
            "scene.cycles.distance_cull_margin", active=is_on("scene.cycles.use_distance_cull")
        ),
        shown=is_on("scene.render.use_simplify"),
        closed=True,
    ),
    Panel(
        "Bake",
        Panel("Influence", like="CYCLES_RENDER_PT_bake_influence"),
        Panel(
            "Selected to Active",
            like="CYCLES_RENDER_PT_bake_selected_to_active",
            switch=Setting("scene.render.bake.use_selected_to_active"),
            closed=True,
        ),
        Panel(
            "Output",
            Panel("Margin", like="CYCLES_RENDER_PT_bake_output_margin"),
            like="CYCLES_RENDER_PT_bake_output",
        ),
        like="CYCLES_RENDER_PT_bake",
        closed=True,
    ),
)

_RENDERED = equals("space_data.shading.type", "RENDERED")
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
            shown=_RENDERED,
        ),
        Panel("Render Pass", Setting("space_data.shading.cycles.render_pass", ""), shown=_RENDERED),
    ),
)

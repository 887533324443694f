"""The settings of a view layer that OHAO honours: its passes, filters and overrides."""

from __future__ import annotations

from ..conversion.settings.pass_switches import DATA_PASSES, DEBUG_PASSES, LIGHT_PASSES, PassSwitch
from .model import Panel, Setting, always, is_on, properties_tab
from .widgets import has_cryptomatte, is_sharp

_STORES_DENOISING_PASSES = is_on("view_layer.cycles.denoising_store_passes")


def _checkbox(entry: PassSwitch) -> Setting:
    active = is_sharp if entry.name == "Vector" else always
    return Setting(f"view_layer.{entry.switch}", entry.label, active=active, since=entry.since)


def _denoising_option(name: str, label: str) -> Setting:
    return Setting(
        f"view_layer.cycles.denoising_{name}", label, active=_STORES_DENOISING_PASSES, since=(5, 3)
    )


VIEW_LAYER = properties_tab(
    "view_layer",
    "view_layer",
    Panel(
        "Passes",
        Panel(
            "Data",
            Setting("view_layer.use_pass_combined"),
            *map(_checkbox, DATA_PASSES),
            Setting("view_layer.use_pass_grease_pencil", "Grease Pencil", since=(4, 5)),
            Setting("view_layer.cycles.denoising_store_passes", "Denoising Data"),
            _denoising_option("store_motion_passes", "Denoising Motion"),
            _denoising_option("pass_follow_reflections", "Follow Reflections"),
            _denoising_option("pass_use_albedo_roughness_weighting", "Albedo Roughness Weighting"),
            *map(_checkbox, DEBUG_PASSES),
            Setting("view_layer.pass_alpha_threshold"),
        ),
        Panel("Light", *map(_checkbox, LIGHT_PASSES)),
        Panel(
            "Cryptomatte",
            *(
                Setting(f"view_layer.use_pass_cryptomatte_{kind.lower()}", kind)
                for kind in ("Object", "Material", "Asset")
            ),
            Setting("view_layer.pass_cryptomatte_depth", "Levels", active=has_cryptomatte),
        ),
        Panel("Shader AOV", like="CYCLES_RENDER_PT_passes_aov"),
        Panel("Light Groups", like="CYCLES_RENDER_PT_passes_lightgroups"),
    ),
    Panel(
        "Filter",
        Setting("view_layer.use_sky", "Environment"),
        Setting("view_layer.use_solid", "Surfaces"),
        Setting("view_layer.use_volumes", "Volumes"),
        Setting("view_layer.use_strand", "Curves"),
        Setting("view_layer.use_grease_pencil", "Grease Pencil", since=(4, 5)),
        Setting("view_layer.use_motion_blur", active=is_on("scene.render.use_motion_blur")),
        Setting(
            "view_layer.cycles.use_denoising",
            "Denoising",
            active=is_on("scene.cycles.use_denoising"),
        ),
        closed=True,
    ),
    Panel(
        "Override",
        Setting("view_layer.material_override"),
        Setting("view_layer.world_override"),
        Setting("view_layer.samples"),
        closed=True,
    ),
)

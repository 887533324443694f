"""What OHAO makes of each of Cycles' settings. Run it to rewrite docs/settings.md.

The panels list those that it honours. The rest are here.
"""

from __future__ import annotations

import textwrap
from collections import defaultdict
from fnmatch import fnmatchcase
from operator import attrgetter
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import bpy

from ohao_blender.ui.panels import all_settings

PAGE = Path(__file__).parents[1] / "docs" / "settings.md"

# A group of properties, and patterns for those that Cycles reads, between spaces.
GROUPS = {
    "scene.cycles": "*",
    "scene.cycles_curves": "*",
    "scene.render": "threads* *texture_cache preview_pixel_size",
    "view_layer": "use_* pass_* *_override samples aovs lightgroups",
    "view_layer.cycles": "*",
    "object": "visible_* is_holdout is_shadow_catcher lightgroup shadow_terminator_[gs]*",
    "object.cycles": "*",
    "material.cycles": "*",
    "world.cycles": "*",
    "world.cycles_visibility": "*",
    "light.cycles": "*",
    "camera": "type lens ortho_scale sensor_* shift_* clip_* pano* *itude_* fisheye_* central_*",
    "camera.cycles_custom": "*",
    "camera.dof": "*",
    "camera.stereo": "*",
}

# Honoured, in panels that Blender or Cycles draws.
IN_BLENDERS_PANELS = {
    "Camera > Lens": "camera.type camera.lens camera.ortho_scale camera.shift_* camera.clip_*",
    "Camera > Camera": "camera.sensor_*",
    "Camera > Stereoscopy": "camera.stereo.*",
    "Object > Visibility": "object.is_holdout",
    "Render > Bake": "scene.cycles.bake_type",
    "View Layer > Passes": "view_layer.aovs view_layer.lightgroups",
    "View Layer > Freestyle": "view_layer.use_freestyle",
}

_SCENE, _LAYER = "scene.cycles.", "view_layer."
# A reason, and what it covers: a prefix, and patterns for the rest.
NO_EFFECT = {
    "They tune Cycles' variance reduction. OHAO has its own, and the same mean": [
        (_SCENE, "*guiding* sampling_pattern *scrambling_distance"),
        (_SCENE, "light_sampling_threshold direct_light_sampling_type"),
        ("", "*.volume_sampling"),
    ],
    "They tune Cycles' speed and memory": [
        (_SCENE, "debug_* use_auto_tile tile_size"),
        ("scene.render.", "threads*"),
    ],
    "OHAO loads the mip level that each image needs, with no files of its own": [
        ("scene.render.", "*texture_cache")
    ],
    "OHAO's preferences choose the device, and denoising takes a GPU where it can": [
        (_SCENE, "device *denoising_use_gpu")
    ],
    "Open Image Denoise stands in for every denoiser": [
        (_SCENE, "*denoiser preview_denoising_upscale_quality")
    ],
    "The nodes look the same without OSL. A script node or camera gives its own warning": [
        (_SCENE, "shading_system")
    ],
    "They belong to biased ray marching, which approximates the same volume": [
        (_SCENE, "volume_biased volume_*step*"),
        ("", "material.cycles.volume_step_rate world.cycles.volume_step_size"),
        ("", "volume.render.step_size *.homogeneous_volume"),
    ],
    "Cycles ignores them too": [
        (_SCENE, "preview_pause"),
        (_LAYER, "use_ao use_pass_shadow use_pass_subsurface_* use_pass_cryptomatte_accurate"),
        ("", "world.cycles.volume_interpolation"),
        ("", "world.cycles_visibility.shadow object.cycles.shadow_terminator_*"),
    ],
}

# The other controls that only Cycles shows: buttons, menus and nodes.
NOT_SHOWN = {
    "OHAO has no OSL": "ShaderNodeScript camera.custom_* object.camera_custom_update",
    "They set or serve what has no effect": "CYCLES_PT_performance_presets render.*_texture_cache",
    "OHAO shows the Use Nodes switch itself, before Blender 5": "cycles.use_shading_nodes",
    "It debugs Cycles' adaptive sampling, as the Sample Count pass does OHAO's": (
        "shading.show_active_pixels"
    ),
}


def _matches(name: str, patterns: str, prefix: str = "") -> bool:
    return any(fnmatchcase(name, prefix + each) for each in patterns.split())


def cycles_properties() -> dict[str, Any]:
    """Blender's own list, by path. It needs the factory's scene."""
    data = bpy.data
    subjects = SimpleNamespace(
        scene=data.scenes[0],
        view_layer=data.scenes[0].view_layers[0],
        **{
            k: getattr(data, f"{k}s")[0] for k in ("object", "material", "world", "light", "camera")
        },
    )
    return {
        f"{group}.{each.identifier}": each
        for group, patterns in GROUPS.items()
        for each in attrgetter(group)(subjects).bl_rna.properties
        if each.identifier not in ("rna_type", "name") and _matches(each.identifier, patterns)
    }


def classes_of(path: str) -> list[tuple[str, str]]:
    """Each is a verdict and its place or reason. There must be exactly one."""
    shown = [" > ".join(place) for place, s in all_settings() if s.exists and s.path == path]
    shown += [place for place, patterns in IN_BLENDERS_PANELS.items() if _matches(path, patterns)]
    idle = [
        reason
        for reason, covered in NO_EFFECT.items()
        if any(_matches(path, patterns, prefix) for prefix, patterns in covered)
    ]
    verdicts = {"Honoured": shown, "No effect": idle}
    return [(verdict, each) for verdict, found in verdicts.items() for each in found]


def why_left_out(control: str) -> list[str]:
    """For a control that Cycles shows and OHAO does not."""
    reasons = [about for verdict, about in classes_of(control) if verdict != "Honoured"]
    return reasons + [
        reason for reason, patterns in NOT_SHOWN.items() if _matches(control, patterns)
    ]


def _listing(paths: list[str]) -> str:
    names = defaultdict(list)
    for path in paths:
        group, _, name = path.rpartition(".")
        names[group].append(f"`{name}`")
    return "<br>".join(f"{group}: {', '.join(each)}" for group, each in names.items())


def page() -> str:
    rows: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    own = [setting.path for _, setting in all_settings() if setting.exists]
    for path in dict.fromkeys([*own, *cycles_properties()]):
        for verdict, about in classes_of(path):
            rows[verdict][about].append(path)
    introduction = (
        "OHAO reads Cycles' settings and gives them Cycles' meaning. These tables class every one "
        f"that Blender {bpy.app.version_string} has. The panels show those that are honoured. "
        "[Shader nodes](nodes.md) have their own page."
    )
    paragraphs = [
        "# Settings",
        "<!-- Written by `./dev run python -m tools.settings_table`. -->",
        textwrap.fill(introduction, 100),
    ]
    for verdict, heading in ("No effect", "Why"), ("Honoured", "Panel"):
        lines = (f"| {about} | {_listing(paths)} |" for about, paths in rows[verdict].items())
        table = "\n".join([f"| {heading} | Settings |", "| --- | --- |", *lines])
        paragraphs += [f"## {verdict}", table]
    lines = (f"| {why} | `{'`, `'.join(names.split())}` |" for why, names in NOT_SHOWN.items())
    table = "\n".join(["| Why | Controls |", "| --- | --- |", *lines])
    paragraphs += ["## Other controls that only Cycles shows", table]
    return "\n\n".join(paragraphs) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")

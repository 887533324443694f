"""Every difference between the supported versions of Blender, by the version that brought it.

When support for the versions before one ends, its section can go.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from importlib import import_module
from typing import Any

import bpy

VERSION = bpy.app.version[:2]
KEEPS_DEPSGRAPH_ON_REQUEST = VERSION <= (5, 3)
"""Blender does not promise what engine/between_frames.py relies on, so try each new version."""


def has_cycles(owner: Any) -> bool:
    """Whether a scene, view layer or object has Cycles' settings, which need that add-on."""
    return hasattr(owner, "cycles")


def _added(name: str, before: Any) -> Callable[[Any], Any]:
    """Reads a property. `before` is the value that matches the behaviour of versions without it."""
    return lambda owner: getattr(owner, name, before)


# Blender 4.3

ONLY_CYCLES_LINKS_LIGHTS = VERSION < (4, 3)
"""Then the panels and menu items for light and shadow linking became Blender's own."""
LINKING_PANELS = "CYCLES_OBJECT_PT" if ONLY_CYCLES_LINKS_LIGHTS else "OBJECT_PT"
uses_white_balance = _added("use_white_balance", False)
is_generated_tile = _added("is_generated_tile", False)

# Blender 4.4

HAS_SAMPLE_SUBSET = VERSION >= (4, 4)
"""Before, the sample offset had no switch and no length."""
OPENVDB = "openvdb" if VERSION >= (4, 4) else "pyopenvdb"


@cache
def bundled(name: str) -> Any:
    """A library that comes with Blender, or None: Blender 4.2 and Debian's build have none."""
    if hasattr(bpy.utils, "expose_bundled_modules"):
        bpy.utils.expose_bundled_modules()
    try:
        return import_module(name)
    except ImportError:
        return None


def strips(scene: Any) -> Any:
    """The sequencer's strips, if there is a sequencer."""
    editor = scene.sequence_editor
    return getattr(editor, "strips" if hasattr(editor, "strips") else "sequences", ())


# Blender 4.5

HAS_EVALUATED_GEOMETRY = VERSION >= (4, 5)
"""Before, Python could not see the instances in a Geometry Nodes result."""
light_exposure = _added("exposure", 0)
light_uses_temperature = _added("use_temperature", False)
light_is_normalized = _added("normalize", True)


def pixels_per_metre(render: Any) -> float:
    return getattr(render, "ppm_factor", 72) / getattr(render, "ppm_base", 0.0254)


def terminator_offsets(source: Any) -> tuple[float, float]:
    """For geometry and for shading. They moved from Cycles' settings to the object."""
    if hasattr(source, "shadow_terminator_shading_offset"):
        return source.shadow_terminator_geometry_offset, source.shadow_terminator_shading_offset
    return source.cycles.shadow_terminator_geometry_offset, source.cycles.shadow_terminator_offset


# Blender 5.0

HAS_OLD_VORONOI_HASH = VERSION < (5, 0)
HAS_SHORT_PASS_NAMES = VERSION < (5, 0)
DEFAULT_SURFACE_IS_DIFFUSE = VERSION < (5, 0)


def working_space_interop_id() -> str:
    """Empty before the working space could be chosen."""
    return getattr(getattr(bpy.data, "colorspace", None), "working_space_interop_id", "")


def subdivides_adaptively(source: Any, modifier: Any) -> bool:
    """Before, this was a setting of the object, and an experimental feature of the scene."""
    if hasattr(modifier, "use_adaptive_subdivision"):
        return bool(modifier.use_adaptive_subdivision)
    scenes = source.original.users_scene
    is_experimental = any(each.cycles.feature_set == "EXPERIMENTAL" for each in scenes)
    return is_experimental and source.cycles.use_adaptive_subdivision


def adaptive_edge_length(source: Any, modifier: Any) -> tuple[float, bool]:
    """And whether it is in pixels, as it always was before."""
    if not hasattr(modifier, "use_adaptive_subdivision"):
        return source.cycles.dicing_rate, True
    if modifier.adaptive_space == "PIXEL":
        return modifier.adaptive_pixel_size, True
    return modifier.adaptive_object_edge_length, False


def adaptive_subdivision_settings(source: Any, modifier: Any) -> tuple[Any, ...]:
    """Their owner, and then the names of the switch and of the others that apply."""
    if not hasattr(modifier, "use_adaptive_subdivision"):
        return source.cycles, "use_adaptive_subdivision", "dicing_rate"
    size = "pixel_size" if modifier.adaptive_space == "PIXEL" else "object_edge_length"
    return modifier, "use_adaptive_subdivision", "adaptive_space", f"adaptive_{size}"


def has_compositor(scene: Any) -> bool:
    """Its tree became a node group in 5.0, and a list of them in 5.3."""
    if hasattr(scene, "compositor_effects"):
        return any(each.enable_for_render and each.node_group for each in scene.compositor_effects)
    if hasattr(scene, "compositing_node_group"):
        return bool(scene.compositing_node_group)
    return bool(scene.use_nodes and scene.node_tree)


# Blender 5.1


def uses_nodes(owner: Any) -> bool:
    """Of a material, light or world. The Use Nodes switch no longer counts."""
    return owner.node_tree is not None and (VERSION >= (5, 1) or owner.use_nodes)


def strip_frames(strip: Any) -> range:
    if hasattr(strip, "left_handle"):
        return range(strip.left_handle, strip.right_handle)
    return range(strip.frame_final_start, strip.frame_final_end)


# Blender 5.2

uses_pixel_jitter = _added("use_pixel_jitter", False)
is_visible_to_raycast = _added("visible_raycast", False)
viewport_texture_scale = _added("texture_resolution", 1.0)
render_texture_scale = _added("texture_resolution_render", 1.0)

# Blender 5.3

PAUSES_EACH_VIEW = "pause_render" in bpy.types.RegionView3D.bl_rna.properties
"""Before, Cycles had one switch for the scene, and drew its button."""
THREADS_SHARE_WRITE_ACCESS = VERSION < (5, 3)
"""See engine/write_access.py. Late releases of 4.2 and 4.5 have it for each thread too."""
world_casts_shadows = _added("use_shadows", True)
point_cloud_type = _added("type", "")
stores_denoising_motion = _added("denoising_store_motion_passes", False)
denoising_follows_reflections = _added("denoising_pass_follow_reflections", True)
denoising_weighs_roughness = _added("denoising_pass_use_albedo_roughness_weighting", True)


def is_view_paused(context: Any) -> bool:
    if hasattr(view := context.region_data, "pause_render"):
        return bool(view.pause_render)
    return bool(context.scene.cycles.preview_pause)

"""The film and Cycles' sampling settings."""

from __future__ import annotations

from itertools import compress
from operator import attrgetter
from typing import Any

import numpy as np

from rt_backend.errors import OhaoError
from rt_backend.kernel.structs import Visibility
from rt_backend.scene import Denoising, Film, Sampling
from rt_backend.scene.downscale import SizeLimit

from ... import compat
from ..depsgraph.hashes import hash_pair

_ENDLESS = 1 << 24
_SAMPLING = {
    "max_bounces": "max_bounces",
    "diffuse_bounces": "diffuse_bounces",
    "glossy_bounces": "glossy_bounces",
    "transmission_bounces": "transmission_bounces",
    "volume_bounces": "volume_bounces",
    "transparent_bounces": "transparent_max_bounces",
    "min_bounces": "min_light_bounces",
    "min_transparent_bounces": "min_transparent_bounces",
    "clamp_direct": "sample_clamp_direct",
    "clamp_indirect": "sample_clamp_indirect",
    "light_tree": "use_light_tree",
    "filter_glossy": "blur_glossy",
    "reflective_caustics": "caustics_reflective",
    "refractive_caustics": "caustics_refractive",
}
_RAYS = {
    "camera": Visibility.CAMERA.value,
    "diffuse": Visibility.DIFFUSE.value,
    "glossy": Visibility.GLOSSY.value,
    "transmission": Visibility.TRANSMISSION.value,
    "shadow": Visibility.SHADOW.value,
    "volume_scatter": Visibility.VOLUME.value,
}
_ray_switches = attrgetter(*(f"visible_{name}" for name in _RAYS))
_RAYCAST = Visibility.RAYCAST.value


def cycles_settings(scene: Any) -> Any:
    if not compat.has_cycles(scene):
        raise OhaoError(
            "OHAO reads Cycles' settings. Enable the Cycles add-on in Preferences > Add-ons."
        )
    return scene.cycles


def sampling(scene: Any, view_layer: Any, *, is_viewport: bool, is_bake: bool = False) -> Sampling:
    cycles = cycles_settings(scene)
    samples = cycles.samples
    if is_viewport:
        samples = cycles.preview_samples or _ENDLESS
    elif view_layer.samples and cycles.use_layer_samples != "IGNORE" and not is_bake:
        is_bounded = cycles.use_layer_samples == "BOUNDED"
        samples = min(samples, view_layer.samples) if is_bounded else view_layer.samples
    values = {ours: getattr(cycles, theirs) for ours, theirs in _SAMPLING.items()}
    values |= _fast_gi(cycles, view_layer.world_override or scene.world, is_viewport)
    mode = "preview_" if is_viewport else ""
    if getattr(cycles, f"use_{mode}adaptive_sampling"):
        threshold = getattr(cycles, f"{mode}adaptive_threshold")
        values["adaptive_threshold"] = threshold or max(1 / samples, 0.001)
        values["adaptive_min_samples"] = getattr(cycles, f"{mode}adaptive_min_samples")
    if not is_viewport:
        values["first_sample"], count = _subset(cycles, samples)
        if "adaptive_threshold" in values:  # as Cycles does
            values["adaptive_threshold"] *= (count / samples) ** 0.5
        samples = count
    time_limit = 0 if is_viewport else cycles.time_limit
    return Sampling(samples, _seed(scene), time_limit=time_limit, **values)


def _seed(scene: Any) -> int:
    seed = scene.cycles.seed
    if not scene.cycles.use_animated_seed:
        return seed
    between = scene.frame_subframe and hash_pair(int(scene.frame_subframe * 2**31), seed)
    return (hash_pair(scene.frame_current, seed) + int(between)) % 2**32


def _fast_gi(cycles: Any, world: Any, is_viewport: bool) -> dict[str, Any]:
    if not (cycles.use_fast_gi and world and world.light_settings.ao_factor):
        return {}
    distance, factor = world.light_settings.distance, world.light_settings.ao_factor
    if cycles.fast_gi_method == "ADD":
        return {"fast_gi_distance": distance, "added_occlusion": factor}
    bounces = cycles.ao_bounces if is_viewport else cycles.ao_bounces_render
    return {"fast_gi_distance": distance, "fast_gi_factor": factor, "fast_gi_bounces": bounces}


def denoising(scene: Any, view_layer: Any, *, is_viewport: bool) -> Denoising:
    """Open Image Denoise is used whichever denoiser the file has chosen."""
    cycles, mode = cycles_settings(scene), "preview_" if is_viewport else ""
    is_on = getattr(cycles, f"use_{mode}denoising")
    return Denoising(
        is_on and (is_viewport or view_layer.cycles.use_denoising),
        getattr(cycles, f"{mode}denoising_input_passes"),
        getattr(cycles, f"{mode}denoising_prefilter"),
        getattr(cycles, f"{mode}denoising_quality"),
        cycles.preview_denoising_start_sample if is_viewport else 1,
    )


def _subset(cycles: Any, samples: int) -> tuple[int, int]:
    """The first sample, and how many to take."""
    if not compat.HAS_SAMPLE_SUBSET:
        return cycles.sample_offset, samples
    if not cycles.use_sample_subset:
        return 0, samples
    if (first := cycles.sample_offset) >= samples:
        raise OhaoError(
            f"The sample subset starts at {first}, and there are only {samples} samples. "
            "Lower its Offset under Sampling > Advanced."
        )
    return first, min(cycles.sample_subset_length, samples - first)


def film(scene: Any, engine: Any = None) -> Film:
    """Size and border come from the engine: a scene in another's compositor uses that scene's."""
    render, cycles = scene.render, cycles_settings(scene)
    if engine:
        frame, width, height = engine.render, engine.resolution_x, engine.resolution_y
    else:
        frame, sizes = render, (render.resolution_x, render.resolution_y)
        width, height = (max(size * render.resolution_percentage // 100, 1) for size in sizes)
    sees_through_glass = render.film_transparent and cycles.film_transparent_glass
    return Film(
        width,
        height,
        border=_border(frame, width, height) if frame.use_border else None,
        crop=frame.use_crop_to_border,
        transparent=render.film_transparent,
        exposure=cycles.film_exposure,
        filter=cycles.pixel_filter_type,
        filter_width=1.0 if cycles.pixel_filter_type == "BOX" else cycles.filter_width,
        clear_glass=cycles.film_transparent_roughness if sees_through_glass else None,
        pixel_jitter=compat.uses_pixel_jitter(cycles),
    )


def _border(render: Any, width: int, height: int) -> tuple[int, int, int, int]:
    # Blender multiplies in single precision, and then truncates.
    edges = render.border_min_x, render.border_min_y, render.border_max_x, render.border_max_y
    left, bottom, right, top = map(int, np.array(edges, "f4") * np.array([width, height] * 2, "f4"))
    return left, bottom, max(right - left, 1), max(top - bottom, 1)


def image_limit(depsgraph: Any) -> SizeLimit:
    scene = depsgraph.scene_eval
    if not scene.render.use_simplify:
        return SizeLimit()
    cycles = cycles_settings(scene)
    if depsgraph.mode == "RENDER":
        side, scale = cycles.texture_limit_render, compat.render_texture_scale(cycles)
    else:
        side, scale = cycles.texture_limit, compat.viewport_texture_scale(cycles)
    return SizeLimit(scale) if side == "OFF" else SizeLimit(scale, int(side))


def object_visibility(source: Any) -> int:
    kinds = sum(compress(_RAYS.values(), _ray_switches(source)))
    if compat.is_visible_to_raycast(source):
        kinds |= _RAYCAST
    return kinds | Visibility.CATCHER.value if kinds and source.is_shadow_catcher else kinds


def world_visibility(world: Any) -> int:
    shown = world.cycles_visibility
    return sum(bit for name, bit in _RAYS.items() if getattr(shown, name.removeprefix("volume_")))

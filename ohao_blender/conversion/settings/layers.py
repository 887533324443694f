"""What a view layer asks for: its passes, and its overrides."""

from __future__ import annotations

from collections.abc import Iterator
from operator import attrgetter
from typing import Any, NamedTuple

from rt_backend.film.passes import BUILT_IN
from rt_backend.scene import Passes

from ... import compat
from ..depsgraph.bulk import key_of
from ..depsgraph.names import name_of
from ..geometry.strands import HairStyle, hair_style
from ..geometry.types import LAYER_SWITCHES
from ..geometry.volumes import Blur, blur_of
from .pass_switches import PASS_SWITCHES
from .render import denoising

_DENOISING_DATA = "Albedo", "Specular Albedo", "Normal", "Roughness", "Depth"
# The other items of the Render Pass menu spell their pass's name.
_MENU_NAMES = {
    "BACKGROUND": "Environment",
    "AO": "Ambient Occlusion",
    "UV": "UV",
    "SAMPLE_COUNT": "Debug Sample Count",
}
_MIST_POWERS = {"QUADRATIC": 2.0, "LINEAR": 1.0, "INVERSE_QUADRATIC": 0.5}


def stores_motion(layer: Any) -> bool:
    """For temporal denoisers."""
    if not compat.has_cycles(layer):
        return False
    cycles = layer.cycles
    return cycles.denoising_store_passes and compat.stores_denoising_motion(cycles)


def _world_options(scene: Any, layer: Any, names: list[str]) -> dict[str, Any]:
    options: dict[str, Any] = {}
    if (world := scene.world) and "Mist" in names:
        mist = world.mist_settings
        options["mist"] = mist.start, mist.depth, _MIST_POWERS[mist.falloff]
    if (world := layer.world_override or world) and "Ambient Occlusion" in names:
        options["occlusion_distance"] = world.light_settings.distance
    return options


def view_passes(shading: Any, scene: Any, layer: Any) -> Passes:
    """The one that a 3D view's Render Pass menu shows in place of Combined, if any."""
    item = shading.cycles.render_pass
    name = _MENU_NAMES.get(item) or item.replace("_", " ").title()
    if name not in BUILT_IN:
        return Passes()
    return Passes(
        (name,), alpha_threshold=layer.pass_alpha_threshold, **_world_options(scene, layer, [name])
    )


def layer_passes(scene: Any, layer: Any) -> Passes:
    is_denoised = denoising(scene, layer, is_viewport=False).enabled
    switches = (each for each in PASS_SWITCHES if each.since <= compat.VERSION)
    names = [each.name for each in switches if attrgetter(each.switch)(layer)]
    if layer.cycles.denoising_store_passes:
        names += [f"Denoising {name}" for name in _DENOISING_DATA]
    if is_denoised:
        names.append("Noisy Image")
        if "Shadow Catcher" in names:
            names.append("Noisy Shadow Catcher")
    options: dict[str, Any] = {}
    if stores_motion(layer) and not (scene.render.use_motion_blur and layer.use_motion_blur):
        names += ["Denoising Backward Motion", "Denoising Specular Motion"]
    if layer.cycles.denoising_store_passes:
        options["guides_follow_reflections"] = compat.denoising_follows_reflections(layer.cycles)
        options["guides_weigh_roughness"] = compat.denoising_weighs_roughness(layer.cycles)
    options |= _world_options(scene, layer, names)
    kinds: Any = "Object", "Material", "Asset"
    return Passes(
        tuple(names),
        tuple((name_of(each), each.type) for each in layer.aovs if each.is_valid),
        tuple(name_of(each) for each in layer.lightgroups),
        tuple(kind for kind in kinds if getattr(layer, f"use_pass_cryptomatte_{kind.lower()}")),
        min(layer.pass_cryptomatte_depth, 16),
        layer.pass_alpha_threshold,
        **options,
    )


class Overrides(NamedTuple):
    """Data-blocks are given by their keys."""

    material: str | None
    switched_off: frozenset[str]
    """The layer switches of geometry types."""
    hair_style: HairStyle
    blur: Blur | None
    held_out: frozenset[str]
    indirect_only: frozenset[str]


def _collections(top: Any) -> Iterator[Any]:
    yield top
    for child in top.children:
        yield from _collections(child)


def layer_overrides(depsgraph: Any) -> Overrides:
    """An object may be in many collections, so each member of a flagged one is checked itself."""
    scene, layer = depsgraph.scene_eval, depsgraph.view_layer
    flagged = (c for c in _collections(layer.layer_collection) if c.holdout or c.indirect_only)
    objects = [each for c in flagged if not c.exclude for each in c.collection.all_objects]
    return Overrides(
        layer.material_override and key_of(layer.material_override),
        frozenset(name for name in LAYER_SWITCHES if not getattr(layer, name)),
        hair_style(scene),
        blur_of(depsgraph),
        frozenset(key_of(each) for each in objects if each.holdout_get(view_layer=layer)),
        frozenset(key_of(each) for each in objects if each.indirect_only_get(view_layer=layer)),
    )


def layer_world(depsgraph: Any) -> Any:
    layer = depsgraph.view_layer_eval
    return (layer.world_override or depsgraph.scene_eval.world) if layer.use_sky else None

"""Render passes, as Blender and its compositor know them."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from rt_backend.film.cryptomatte import cryptomatte_metadata
from rt_backend.film.passes import chosen_passes
from rt_backend.scene import Film, Passes, Scene
from rt_backend.util.arithmetic import ceil_div
from rt_backend.util.profiling import Profile

from .. import compat
from ..conversion.depsgraph.names import find, is_utf8, name_of
from ..conversion.settings.layers import layer_passes
from ..conversion.settings.pass_switches import PASS_SWITCHES

_PIXELS_IN_A_BAND = 1 << 16
_NAMES_BEFORE_5 = {each.name: each.old_name for each in PASS_SWITCHES if each.old_name}


def _blender_name(name: str) -> str:
    return _NAMES_BEFORE_5.get(name, name) if compat.HAS_SHORT_PASS_NAMES else name


def _channels(passes: Passes) -> dict[str, str]:
    return {_blender_name(name): each.channels for name, each in chosen_passes(passes).items()}


def register_passes(engine: Any, scene: Any, layer: Any) -> None:
    """Gives the compositor's Render Layers node its sockets."""
    wanted = _channels(layer_passes(scene, layer)) if compat.has_cycles(layer) else {}
    for name, channels in {"Combined": "RGBA", **wanted}.items():
        kind = "VALUE" if len(channels) == 1 else "COLOR" if channels[0] in "Rr" else "VECTOR"
        engine.register_pass(scene, layer, name, len(channels), channels, kind)


def _layer_argument(layer: Any) -> str:
    """A name that is not UTF-8 cannot be passed to Blender. The empty name means all layers."""
    return name_of(layer) if is_utf8(layer) else ""


def add_passes(engine: Any, layer: Any, scene: Scene) -> None:
    """Adds the passes and their metadata to the render result."""
    for name, channels in _channels(scene.film.passes).items():
        engine.add_pass(name, len(channels), channels, layer=_layer_argument(layer))
    # Cycles' tool for merging sample subsets weights them by this.
    samples = {f"cycles.{scene.film.layer}.samples": str(scene.sampling.samples)}
    for key, value in (cryptomatte_metadata(scene) | samples).items():
        engine.get_result().stamp_data_add_field(key, value)


def stamp_times(engine: Any, layer: str, profile: Profile) -> None:
    for key, value in profile.metadata(layer).items():
        engine.get_result().stamp_data_add_field(key, value)


def deliver_in_bands(
    engine: Any, layer: Any, film: Film, images: Mapping[str, np.ndarray]
) -> Iterator[None]:
    """For the active view. The other passes become black. Yields before each band.

    Small results reuse their memory, where a large one faults in anew.
    """
    width, height = film.region[2:]
    rows = ceil_div(_PIXELS_IN_A_BAND, width) if is_utf8(layer) else height
    for bottom in range(0, height, rows):
        yield
        result = _begin_result(engine, layer, bottom, (width, min(rows, height - bottom)))
        try:
            passes = find(result.layers, film.layer).passes
            for name, image in images.items():
                passes[_blender_name(name)].rect.foreach_set(image[bottom : bottom + rows].ravel())
        finally:
            engine.end_result(result)


def _begin_result(engine: Any, layer: Any, bottom: int, size: tuple[int, int]) -> Any:
    view = engine.active_view_get()
    result = engine.begin_result(0, bottom, *size, layer=_layer_argument(layer), view=view)
    for other in (each for each in result.layers if name_of(each) != name_of(layer)):
        rendered = find(engine.get_result().layers, name_of(other)).passes
        for each in other.passes:  # which would otherwise be written back empty
            pixels = np.empty(size[0] * size[1] * each.channels, np.float32)
            rendered.find_by_name(each.name, view).rect.foreach_get(pixels)
            each.rect.foreach_set(pixels)
    return result

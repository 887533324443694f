"""Data passes behind a scattering medium.

Only the samples that get through a medium write the Normal, UV, AOV and denoising passes, with no
weight. So these depend on how often an engine chooses to scatter. Cycles guides that choice by the
light that nearby pixels have received either way (Xu et al. 2024). OHAO samples by transmittance,
and then scales the passes to the share of samples that Cycles would have let through.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..scene import Scene
from ..scene.node_tree import Tree
from .filters import smoothed_volume_light
from .passes import VOLUME_EVENT_FIELDS, Pass, PassBuffer

_GUIDED_SHARE = 0.75
"""Of the probability of scattering. The rest follows the medium's opacity."""
_CROSSING = PassBuffer("medium_crossing", 5)
_LIGHT = PassBuffer("medium_light", 2)
_SURFACE_ALBEDO = PassBuffer("denoising_surface_albedo", 3)
BUFFERS = _CROSSING, _LIGHT, _SURFACE_ALBEDO
_SCRATCH_FIELDS = "has_data_passes", *VOLUME_EVENT_FIELDS


class _Scattering(NamedTuple):
    """For each pixel."""

    ours: np.ndarray
    """The share of samples that ended in a medium."""
    cycles: np.ndarray
    gain: np.ndarray
    """The factor for what the other samples wrote."""
    distance: np.ndarray
    """From the camera to the medium."""


def _links_volume(tree: Tree) -> bool:
    return any(
        (node.group and _links_volume(node.group))
        or ("Volume" in node.inputs and node.inputs["Volume"].link)
        for node in tree.nodes.values()
    )


def has_media(scene: Scene) -> bool:
    world = [scene.world.material] if scene.world else []
    return any(_links_volume(each.tree) for each in (*scene.materials.values(), *world))


def _ratio(a: np.ndarray, b: np.ndarray, otherwise: float) -> np.ndarray:
    return np.divide(a, b, out=np.full_like(a, otherwise), where=b > 1e-6)


def _scattering(crossing: np.ndarray, light: np.ndarray) -> _Scattering:
    opacity, first, later, ours, distance = np.split(crossing, 5, -1)
    scattered, transmitted = np.split(smoothed_volume_light(light), 2, -1)
    # With no estimate of the light, as in the first sample, both choices are equally likely.
    guided = 0.5 * first + later * _ratio(scattered, scattered + transmitted, 0.5)
    cycles = (1 - _GUIDED_SHARE) * opacity + _GUIDED_SHARE * guided
    gain = _ratio(1 - cycles, 1 - ours, 1)
    return _Scattering(ours, cycles, gain, _ratio(distance, first + later, 0))


def _of_surface(scattering: _Scattering, values: np.ndarray) -> np.ndarray:
    return values * scattering.gain


def _normal(scattering: _Scattering, normal: np.ndarray) -> np.ndarray:
    of_medium = np.array([0, 0, -1], np.float32)
    return (normal - scattering.ours * of_medium) * scattering.gain + scattering.cycles * of_medium


def _albedo(scattering: _Scattering, albedo: np.ndarray, of_surface: np.ndarray) -> np.ndarray:
    return albedo + of_surface * (scattering.gain - 1)


def _depth(scattering: _Scattering, depth: np.ndarray) -> np.ndarray:
    return depth * scattering.gain + scattering.cycles * scattering.distance


_Reweight = Callable[..., np.ndarray]
_BY_FIELD: dict[str, tuple[_Reweight, tuple[PassBuffer, ...]]] = {
    **dict.fromkeys(
        (
            "normal",
            "uv",
            "color_aov",
            "value_aov",
            "denoising_roughness",
            "denoising_specular_albedo",
        ),
        (_of_surface, ()),
    ),
    "denoising_normal": (_normal, ()),
    "denoising_albedo": (_albedo, (_SURFACE_ALBEDO,)),
    "denoising_depth": (_depth, ()),
}


def depends_on_media(plain: Pass) -> bool:
    return plain.buffers[0].field in _BY_FIELD


def behind_media(plain: Pass) -> Pass:
    reweight, more = _BY_FIELD[plain.buffers[0].field]

    def resolve(crossing: np.ndarray, light: np.ndarray, *means: np.ndarray) -> np.ndarray:
        return reweight(_scattering(crossing, light), *means)

    buffers = (_CROSSING, _LIGHT, *plain.buffers, *more)
    return replace(
        plain,
        buffers=buffers,
        resolve=resolve,
        scratch_fields=(*plain.scratch_fields, *_SCRATCH_FIELDS),
    )

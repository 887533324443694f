"""Cycles' render passes: their channels, the buffers that they need, and how each is resolved."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from ..kernel.structs import AccumulateMode, BatchKind
from ..scene import Passes
from .filters import smoothed_volume_light

MAX_NAMED_PASSES = 1024
_NO_DEPTH = 1e10
_LIGHT_SCRATCH_FIELDS = "path_weights", "shadow_weights", "shadow_source"
VOLUME_EVENT_FIELDS = "is_transmitted", "shadow_volume_event"


class PassBuffer(NamedTuple):
    """One field of the paths' pass data, accumulated over the samples of each pixel."""

    field: str
    width: int
    name: str = ""
    """Of a light group or an AOV."""
    mode: AccumulateMode = AccumulateMode.SUM
    batch_kind: BatchKind = BatchKind.IMAGE
    ranks: int = 1
    is_total: bool = False
    """Whether its pass takes the sum over the samples, and not the mean."""
    dtype: str = "f4"

    @property
    def size(self) -> int:
        """In bytes, for a pixel."""
        return np.dtype(self.dtype).itemsize * self.width * self.ranks

    @property
    def key(self) -> str:
        """Its name in a `RenderState`, and so in checkpoints."""
        return f"{self.mode.name} {self.field} {self.batch_kind.name} {self.name}"


IMAGE = PassBuffer("image", 4)
"""A placeholder for the film's own RGBA, with exposure applied."""
SAMPLE_SHARE = PassBuffer("sample_share", 1)
"""A placeholder for each pixel's sample count, as a fraction of the limit."""
VARIANCE_SAVED = PassBuffer("variance_saved", 1)
"""How much more variance each sample would have had in Cycles, for adaptive sampling."""
MILLISECONDS = PassBuffer("milliseconds", 1, is_total=True)
"""The time that sampling has taken. The host writes it, and only its sum over the pixels counts."""
CRYPTOMATTE = {
    kind: PassBuffer(f"{kind.lower()}_cryptomatte", 2, mode=AccumulateMode.RANKED)
    for kind in ("Object", "Material", "Asset")
}


@dataclass(frozen=True)
class Pass:
    channels: str
    buffers: tuple[PassBuffer, ...]
    resolve: Callable[..., np.ndarray] = np.asarray
    """Takes the mean of each buffer."""
    scratch_fields: tuple[str, ...] = ()
    """Per-path state that the kernels need in order to write the buffers."""
    uses_exposure: bool = False
    is_blurred: bool = False
    """Whether it must be made from the whole film, as tiles or bands would leave dark seams."""


def _over_color(light: np.ndarray, color: np.ndarray) -> np.ndarray:
    """Channels that the colour lacks get the mean of the others, so that they stay grey."""
    has_color = color != 0
    ratio = np.divide(light, color, out=np.zeros_like(light), where=has_color)
    grey = ratio.sum(-1, keepdims=True) / has_color.sum(-1, keepdims=True, dtype="f4").clip(1)
    return np.where(has_color, ratio, grey)


def _over_weight(sums: np.ndarray, weight: np.ndarray) -> np.ndarray:
    return np.divide(sums, weight, out=np.zeros_like(sums), where=weight > 0)


def _first_sample(
    channels: str, field: str, resolve: Callable[..., np.ndarray] = np.asarray
) -> Pass:
    buffer = PassBuffer(field, len(channels), mode=AccumulateMode.FIRST)
    return Pass(channels, (buffer,), resolve, ("has_data_passes",))


def _averaged(
    channels: str, field: str, *scratch_fields: str, name: str = "", uses_exposure: bool = False
) -> Pass:
    buffer = PassBuffer(field, len(channels), name)
    return Pass(channels, (buffer,), np.asarray, scratch_fields, uses_exposure)


def _denoising(channels: str, field: str) -> Pass:
    return _averaged(channels, f"denoising_{field}", "denoising_throughput")


def _light(kind: str, part: str) -> Pass:
    buffers = PassBuffer(f"{kind}_{part}", 3), PassBuffer(f"{kind}_color", 3)
    return Pass("RGB", buffers, _over_color, _LIGHT_SCRATCH_FIELDS, uses_exposure=True)


def _volume_event(field: str) -> Pass:
    buffers = (PassBuffer(field, 3),)
    return Pass("RGB", buffers, smoothed_volume_light, VOLUME_EVENT_FIELDS, is_blurred=True)


def _majorant_transmittance(depth: np.ndarray, share: np.ndarray) -> np.ndarray:
    """`share` is of the samples that met a medium. Without any, Cycles has 0."""
    return np.exp(-_over_weight(depth, share)) * (share > 0)


def _time_by_rays(milliseconds: np.ndarray, *rays_of_batches: np.ndarray) -> np.ndarray:
    rays = np.sum(rays_of_batches, 0)
    return rays * np.float32(milliseconds.sum() / max(rays.sum(dtype=np.float64), 1))


def render_time(kinds: Iterable[BatchKind]) -> Pass:
    """A GPU traces many pixels at once, so they share its time by the rays that each has taken."""
    rays = (PassBuffer("rays", 1, batch_kind=kind, is_total=True) for kind in kinds)
    return Pass("X", (MILLISECONDS, *rays), _time_by_rays)


def shadow_ratio(
    image: np.ndarray, caught: np.ndarray, alone: np.ndarray, clear_alone: np.ndarray
) -> np.ndarray:
    """The light on the shadow catchers, over what it would be without the other objects.

    The ratio fades to 1 where the film is transparent. Behind a catcher, both halves of a split
    path count towards that transparency.
    """
    ratio = np.divide(caught, alone, out=np.ones_like(caught), where=alone != 0)
    return 1 + (image[..., 3:] - clear_alone).clip(0) * (ratio - 1)


SHADOW_RATIO = (
    IMAGE,
    PassBuffer("caught_light", 3),
    PassBuffer("caught_light", 3, batch_kind=BatchKind.CATCHERS_ALONE),
    PassBuffer("caught_transparency", 1, batch_kind=BatchKind.CATCHERS_ALONE),
)
_SHADOW_CATCHER = Pass("RGB", SHADOW_RATIO, shadow_ratio, ("is_caught",))
_MOTION = PassBuffer("motion", 4), PassBuffer("motion_weight", 1)
_MAJORANT = PassBuffer("majorant_depth", 1), PassBuffer("majorant_weight", 1)

BUILT_IN = {
    "Depth": _first_sample("Z", "depth", lambda depth: np.where(depth == 0, _NO_DEPTH, depth)),
    "Mist": Pass("Z", (PassBuffer("mist", 1),), lambda clarity: (1 - clarity).clip(0, 1)),
    "Position": _first_sample("XYZ", "position"),
    "Normal": _averaged("XYZ", "normal", "has_data_passes"),
    "Vector": Pass("XYZW", _MOTION, _over_weight, ("has_data_passes",)),
    "UV": _averaged("UVA", "uv", "has_data_passes"),
    "Object Index": _first_sample("X", "object_index"),
    "Material Index": _first_sample("X", "material_index"),
    **{
        f"{kind.title()} {part.title()}": (
            _averaged("RGB", f"{kind}_color") if part == "color" else _light(kind, part)
        )
        for kind in ("diffuse", "glossy", "transmission")
        for part in ("direct", "indirect", "color")
    },
    **{
        f"Volume {part.title()}": _averaged(
            "RGB", f"volume_{part}", *_LIGHT_SCRATCH_FIELDS, uses_exposure=True
        )
        for part in ("direct", "indirect")
    },
    "Volume Scatter": _volume_event("volume_scatter"),
    "Volume Transmit": _volume_event("volume_transmit"),
    "Volume Majorant": Pass("Z", _MAJORANT, _majorant_transmittance),
    "Emission": _averaged("RGB", "emission", "shadow_source", uses_exposure=True),
    "Environment": _averaged("RGB", "environment", uses_exposure=True),
    "Ambient Occlusion": Pass("RGB", (PassBuffer("occlusion", 3, batch_kind=BatchKind.OCCLUSION),)),
    "Shadow Catcher": _SHADOW_CATCHER,
    "Debug Sample Count": Pass("X", (SAMPLE_SHARE,)),
    "Render Time": render_time([BatchKind.IMAGE]),
    "Noisy Image": Pass("RGBA", (IMAGE,)),
    "Noisy Shadow Catcher": _SHADOW_CATCHER,
    "Denoising Albedo": _denoising("RGB", "albedo"),
    "Denoising Specular Albedo": _denoising("RGB", "specular_albedo"),
    "Denoising Normal": _denoising("XYZ", "normal"),
    "Denoising Roughness": _denoising("X", "roughness"),
    "Denoising Depth": _denoising("Z", "depth"),
    "Denoising Backward Motion": _averaged("XYZ", "backward_motion", "has_data_passes"),
    "Denoising Specular Motion": _averaged(
        "XYZ", "reflected_motion", "denoising_throughput", "is_mirrored"
    ),
}


FOR_PREVIEWS = {
    name: _averaged("X", name, "denoising_throughput") for name in ("view_dependence", "foreground")
}
"""They tell whether a sample holds in other views. See shaders/film/denoising.glsl."""


def _without_color(image: np.ndarray, color: np.ndarray) -> np.ndarray:
    return np.dstack([_over_color(image[..., :3], color), image[..., 3:]])


BAKED_COLOR = PassBuffer("baked_color", 3)
BAKED_LIGHT = Pass("RGBA", (IMAGE, BAKED_COLOR), _without_color)
"""Combined, in a bake of Diffuse, Glossy or Transmission that leaves out the colour."""


def _cryptomatte_layer(layer: int, ranks: np.ndarray) -> np.ndarray:
    return ranks[..., 4 * layer : 4 * layer + 4]


def chosen_passes(chosen: Passes) -> dict[str, Pass]:
    """By name, in Cycles' order. Combined is not among them."""
    passes = {name: each for name, each in BUILT_IN.items() if name in chosen.names}
    layers = (chosen.matte_depth + 1) // 2
    for kind in chosen.mattes:
        buffer = CRYPTOMATTE[kind]._replace(ranks=2 * layers)
        for layer in range(layers):
            passes[f"Crypto{kind}{layer:02}"] = Pass(
                "rgba", (buffer,), partial(_cryptomatte_layer, layer)
            )
    for name, kind_of_aov in chosen.aovs:
        channels, field = ("RGBA", "color_aov") if kind_of_aov == "COLOR" else ("X", "value_aov")
        passes[name] = _averaged(channels, field, "has_data_passes", name=name)
    for name in chosen.light_groups:
        passes[f"Combined_{name}"] = _averaged(
            "RGB", "light_group", "shadow_source", name=name, uses_exposure=True
        )
    return passes

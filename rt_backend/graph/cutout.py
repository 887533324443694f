"""Finds transparency that is simple enough to resolve during traversal."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

import numpy as np

from .expr import Constant, Expr, Resource, calls
from .nodes.bump import SHADING_NORMAL
from .nodes.images import image_texel
from .nodes.mesh_attributes import uv_map
from .operators import COMPONENTS, dot, rgb, saturate
from .shaders import both, can_be_transparent, is_clear, mix


@dataclass(frozen=True)
class Cutout:
    """Alpha as `constant + dot(channels, texel)`, where the texel is clamped to 0..1."""

    constant: float = 1.0
    channels: np.ndarray = field(default_factory=lambda: np.zeros(4))
    image: Resource | None = None
    filtering: int = 0
    uv: Resource | None = None

    @property
    def cuts(self) -> bool:
        return self.image is not None or self.constant < 1

    def scaled(self, scale: float, offset: float = 0.0) -> Cutout:
        return replace(
            self, constant=self.constant * scale + offset, channels=self.channels * scale
        )

    def times(self, other: Cutout) -> Cutout | None:
        if self.image and other.image:
            return None
        return self.scaled(other.constant) if self.image else other.scaled(self.constant)


def _as_cutout(factor: Expr) -> Cutout | None:
    if isinstance(factor, Constant):
        return Cutout(float(factor.value))
    (factor,) = calls(factor, saturate) or (factor,)
    if alpha := calls(factor, COMPONENTS[3]):
        texel, channels = alpha[0], np.array([0, 0, 0, 1.0])
    elif (grey := calls(factor, dot)) and (color := calls(grey[0], rgb)):
        if not isinstance(grey[1], Constant):
            return None
        texel, channels = color[0], np.append(grey[1].value, 0)
    else:
        return None
    if not (lookup := calls(texel, image_texel)):
        return None
    image, coordinates, filtering = lookup
    if not (uv := calls(coordinates, uv_map)):
        return None
    assert isinstance(image, Resource) and isinstance(uv[1], Resource)
    assert isinstance(filtering, Constant)
    return Cutout(0.0, channels, image, int(filtering.value), uv[1])


def split_cutout(root: Expr) -> tuple[Cutout, Expr]:
    """The alpha of the mixes with transparency at the top of a shader, and what lies below."""
    if (pair := calls(root, both)) and calls(pair[0], SHADING_NORMAL):
        cutout, rest = split_cutout(pair[1])
        return cutout, both(pair[0], rest)
    total, rest = Cutout(), root
    while arguments := calls(rest, mix):
        factor, first, second = arguments
        alpha = _as_cutout(factor)
        if alpha and is_clear(second):
            alpha, first, second = alpha.scaled(-1, 1), second, first
        product = total.times(alpha) if alpha and is_clear(first) else None
        if product is None:
            break
        total, rest = product, second
    # Where the material must run for its transparency anyway, it may as well do all of it.
    return (Cutout(), root) if can_be_transparent(rest) else (total, rest)

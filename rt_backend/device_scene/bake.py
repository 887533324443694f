"""The texels of a bake, on the GPU."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from ..kernel.structs import BAKE, NONE, BakeFilter, BakeKind
from ..scene import Bake, Object, Texels
from .context import Context

_HIT_AND_SAMPLED = BakeFilter.DIRECT | BakeFilter.EMIT


def _first_instance(objects: Mapping[str, Object], wanted: str) -> int:
    """An object that is flattened has a suffix, and one that is collapsed has no row."""
    row = 0
    for key, each in objects.items():
        if key.partition("\0")[0] == wanted:
            return row
        row += len(each.transforms)
    return NONE


class BakeBuffers:
    def __init__(self, context: Context) -> None:
        self.uniforms = np.zeros((), BAKE.dtype)
        self.filters_by_ray_type = False
        """Whether light that a bounce hits and light that is sampled are left out differently."""
        self._arrays = {name: context.array() for name in ("texels", "differentials", "seeds")}
        self._texels: Texels | None = None

    def update(self, bake: Bake | None, objects: Mapping[str, Object]) -> None:
        """`objects` are in the order of the instance table."""
        if (texels := bake.texels if bake else None) is not self._texels:
            self._upload(texels)
        self.filters_by_ray_type = bool(
            bake and bake.kind == BakeKind.COMBINED and _HIT_AND_SAMPLED not in bake.filters
        )
        if bake:
            self.uniforms["instance"] = _first_instance(objects, bake.object)
            self.uniforms["kind"], self.uniforms["filters"] = bake.kind, bake.filters
            self.uniforms["is_from_camera"] = bake.is_from_camera

    def _upload(self, texels: Texels | None) -> None:
        sources = (texels.points, texels.differentials, texels.seeds) if texels else [None] * 3
        for (name, array), source in zip(self._arrays.items(), sources, strict=True):
            values = np.zeros(0) if source is None else np.ascontiguousarray(source)
            self.uniforms[name] = array.write(values)
        self._texels = texels

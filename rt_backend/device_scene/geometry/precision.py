"""Whether a scene is so large that the offset of rays from its surfaces may show."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from ...scene import Scene
from ...scene.mesh_ops.bulk import reach_of

# The offset is up to 2.4e-6 of a triangle's coordinates: 0.6 mm, or 0.5% of a typical object.
_MAX_COORDINATE = 250.0
_MAX_RELATIVE_COORDINATE = 2000.0


def needs_self_skipping(scene: Scene, only: Iterable[str] | None = None) -> bool:
    """If so, the kernels get the code that leaves the offset out where it would be seen.

    `only` names the objects to look at.
    """
    chosen = scene.objects.values() if only is None else (scene.objects[key] for key in only)
    objects = [each for each in chosen if len(each.transforms)]
    if not objects:
        return False
    radii = {key: reach_of(scene.meshes[key].positions) for key in {each.mesh for each in objects}}
    counts = [len(each.transforms) for each in objects]
    transforms = np.abs(np.concatenate([each.transforms for each in objects]), dtype=np.float64)
    sizes = transforms[:, :, :3].max((1, 2)) * np.repeat([radii[o.mesh] for o in objects], counts)
    reach = (sizes + transforms[:, :, 3].max(1)).max()
    typical = np.quantile(sizes, 0.5, method="lower")
    return bool(reach > min(_MAX_COORDINATE, _MAX_RELATIVE_COORDINATE * typical))

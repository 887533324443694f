"""Finds an attribute that Geometry Nodes stored on instances, for each one of the depsgraph's."""

from __future__ import annotations

from typing import Any

import numpy as np

from .attributes import padded_to_rgba, read_layer
from .bulk import read

_NO_ID = 2**31 - 1
# What Blender instances apart from an object of these types, which shows that part itself.
_COMPONENTS = {
    "mesh": ("MESH",),
    "curves": ("CURVE", "FONT", "CURVES"),
    "pointcloud": ("POINTCLOUD",),
    "volume": ("VOLUME",),
    "grease_pencil": ("GREASEPENCIL",),
}


def fill_from_instances(values: np.ndarray, name: str, parent: Any, ids: np.ndarray) -> None:
    """`ids` has each instance's path through the nested geometries, the outermost step last."""
    _Descent(name, ids, values).in_object(parent, np.arange(len(ids)), (ids != _NO_ID).sum(1) - 1)


class _Descent:
    """Follows the paths of some `rows` from their `levels` inwards. The innermost value wins."""

    def __init__(self, name: str, ids: np.ndarray, values: np.ndarray) -> None:
        self._name, self._ids, self._values = name, ids, values

    def in_object(self, source: Any, rows: np.ndarray, levels: np.ndarray) -> None:
        # Before Blender 4.5, Python cannot see these.
        if hasattr(source, "evaluated_geometry") and any(
            m.type == "NODES" for m in source.modifiers
        ):
            self._in_geometry(source.evaluated_geometry(), source.type, rows, levels)

    def _in_geometry(self, geometry: Any, owner: str, rows: np.ndarray, levels: np.ndarray) -> None:
        if (cloud := geometry.instances_pointcloud()) is None or not len(cloud.points):
            return
        # Parts beside the instances add a step, in which the instances come last.
        parts = sum(
            getattr(geometry, k) is not None and owner not in v for k, v in _COMPONENTS.items()
        )
        if parts:
            is_deeper = self._ids[rows, levels] == parts
            rows, levels = rows[is_deeper], levels[is_deeper] - 1
        index = self._indices(cloud, self._ids[rows, levels])
        is_found = (index >= 0) & (levels >= 0)
        rows, levels, index = rows[is_found], levels[is_found], index[is_found]
        if (stored := read_layer(cloud.attributes.get(self._name))) is not None:
            self._values[rows] = padded_to_rgba(stored[index])
        used = read(cloud.attributes[".reference_index"].data, "value", np.int32)[index]
        references = geometry.instance_references()
        for number in np.unique(used[levels > 0]):
            inside, inner = (used == number) & (levels > 0), references[number]
            if isinstance(inner, type(geometry)):
                self._in_geometry(inner, "", rows[inside], levels[inside] - 1)
            elif hasattr(inner, "modifiers"):
                self.in_object(inner, rows[inside], levels[inside] - 1)

    @staticmethod
    def _indices(cloud: Any, steps: np.ndarray) -> np.ndarray:
        """A step is an instance's id if there are any, or else its index. -1 if neither."""
        layer = cloud.attributes.get("id")
        ids = read(layer.data, "value", np.int32) if layer else np.arange(len(cloud.points))
        order = np.argsort(ids, kind="stable")
        index = order[np.searchsorted(ids, steps, sorter=order).clip(max=len(ids) - 1)]
        return np.where(ids[index] == steps, index, -1)

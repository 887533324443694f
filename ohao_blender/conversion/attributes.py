"""The attributes of a mesh, by the keys that the graph compiler asks for."""

from __future__ import annotations

from typing import Any

import numpy as np

from rt_backend.scene import Attribute

from .bulk import read


def _uv(data: Any, name: str) -> Attribute | None:
    name = name or next((layer.name for layer in data.uv_layers if layer.active_render), "")
    if name not in data.uv_layers:
        return None
    return Attribute("CORNER", read(data.attributes[name].data, "vector", np.float32, 2))


def _generated(data: Any, _name: str) -> Attribute:
    positions = read(data.attributes["position"].data, "vector", np.float32, 3)
    centre, half = (np.array(v, np.float32) for v in (data.texspace_location, data.texspace_size))
    return Attribute("VERTEX", (positions - centre) / np.where(half, 2 * half, 1) + 0.5)


_READERS = {"uv": _uv, "generated": _generated}


def read_attribute(data: Any, key: str) -> Attribute | None:
    kind, _, name = key.partition(":")
    return _READERS[kind](data, name)

"""Lamps."""

from __future__ import annotations

from typing import Any

import numpy as np

from rt_backend.scene import Lamp

from ... import compat
from ..depsgraph.names import exact_name
from .objects import inherited


def _shape(light: Any) -> dict[str, Any]:
    if light.type == "SUN":
        return {"angle": light.angle}
    if light.type == "AREA":
        is_oblong = light.shape in ("RECTANGLE", "ELLIPSE")
        return {
            "size": (light.size, light.size_y if is_oblong else light.size),
            "elliptic": light.shape in ("DISK", "ELLIPSE"),
            "angle": light.spread,
        }
    shape = {"radius": light.shadow_soft_size, "soft_falloff": light.use_soft_falloff}
    if light.type == "SPOT":
        shape |= {"angle": light.spot_size, "blend": light.spot_blend}
    return shape


def lamp_fields(source: Any, parent: Any) -> dict[str, Any]:
    """Those of a `Lamp` that are settings. `parent` is the instancer, if there is one."""
    light = source.data
    cycles = light.cycles
    scale = light.energy * 2 ** compat.light_exposure(light)
    tint = light.temperature_color if compat.light_uses_temperature(light) else (1, 1, 1)
    red, green, blue = (scale * a * b for a, b in zip(light.color, tint, strict=True))
    return {
        "name": exact_name(source),
        "kind": light.type,
        "power": (red, green, blue),
        "normalize": compat.light_is_normalized(light),
        "casts_shadows": light.use_shadow,
        "multiple_importance": cycles.use_multiple_importance_sampling,
        "max_bounces": cycles.max_bounces,
        "is_portal": light.type == "AREA" and cycles.is_portal,
        "makes_caustics": cycles.is_caustics_light,
        "pass_index": source.pass_index,
        **inherited(source, parent),
        **_shape(light),
    }


def placed_lamps(
    fields: dict[str, Any],
    transforms: np.ndarray,
    random: np.ndarray,
    attributes: dict[str, np.ndarray],
) -> list[Lamp]:
    """One for each instance. `random` and `attributes` are as those of an `Object`."""
    rows = {key: np.broadcast_to(each, (len(random), 4)) for key, each in attributes.items()}
    return [
        Lamp(
            **fields,
            transform=transforms[index],
            random=number,
            attributes={key: each[index, None].copy() for key, each in rows.items()},
        )
        for index, number in enumerate(random.tolist())
    ]

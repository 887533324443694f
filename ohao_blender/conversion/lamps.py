"""Lamps."""

from __future__ import annotations

from typing import Any

import numpy as np

from rt_backend.scene import Lamp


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


def convert_lamp(source: Any, transform: np.ndarray, material: str | None, visibility: int) -> Lamp:
    light = source.data
    # Exposure, temperature and Normalize came with Blender 4.5.
    scale = light.energy * 2 ** getattr(light, "exposure", 0)
    tint = light.temperature_color if getattr(light, "use_temperature", False) else (1, 1, 1)
    red, green, blue = (scale * a * b for a, b in zip(light.color, tint, strict=True))
    return Lamp(
        source.name,
        light.type,
        transform,
        (red, green, blue),
        material,
        normalize=getattr(light, "normalize", True),
        visibility=visibility,
        casts_shadows=light.use_shadow,
        multiple_importance=light.cycles.use_multiple_importance_sampling,
        max_bounces=light.cycles.max_bounces,
        **_shape(light),
    )

"""The stages that take paths through an object, from where they sank in to where they come out."""

from __future__ import annotations

from .detours import Detour, Detours
from .materials import Materials
from .routes.base import Route
from .structs import WALK, QueueId


def subsurface_stages(route: Route, materials: Materials) -> Detours:
    if not any("SUBSURFACE" in each.present_features for each in materials.programs.values()):
        return Detours()
    walk = route.kernel("subsurface/stage.glsl", {"NODE_RAYS": 1, "SHADOW_RAYS": 0})
    count = route.context.kernel("subsurface/count.comp")
    return Detours(
        (
            Detour("subsurface", count, None, "advance"),
            Detour("subsurface", walk, QueueId.WALKS, "advance"),
        ),
        (("walks", WALK.size), ("walkers", 4)),
    )

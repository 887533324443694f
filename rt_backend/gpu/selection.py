"""Choosing a device and a route from the user's wishes and what the drivers offer."""

from __future__ import annotations

import os
from contextlib import closing
from dataclasses import dataclass
from typing import TypeVar

from ..errors import OhaoError
from . import route_record
from .adapter import Adapter
from .features import ROUTE_NEEDS
from .instance import Instance

ROUTE_CHOICES = {
    "auto": tuple(ROUTE_NEEDS),
    "hardware": ("pipeline", "query"),
    **{route: (route,) for route in ROUTE_NEEDS},
}


@dataclass(frozen=True)
class DeviceInfo:
    name: str
    kind: str
    driver: str
    memory: int
    is_on_direct3d: bool
    missing: dict[str, str | None]
    """Why each route is missing, or None where it is there."""
    verdicts: route_record.Verdicts


def list_devices() -> list[DeviceInfo]:
    """Every Vulkan device, the default first."""
    with closing(Instance()) as instance:
        adapters = instance.adapters()
    return [
        DeviceInfo(
            a.name,
            a.kind,
            a.driver,
            a.memory_size,
            a.is_on_direct3d,
            a.missing,
            route_record.load(a),
        )
        for a in adapters
    ]


def count_best(devices: list[DeviceInfo]) -> int:
    """How many at the start of the list are GPUs of their own, and of the first one's kind."""
    kinds = [(each.kind, each.is_on_direct3d) for each in devices if None in each.missing.values()]
    return kinds.count(kinds[0]) if kinds else 1


def wanted_route(preference: str) -> str:
    route = os.environ.get("OHAO_ROUTE") or preference
    if route not in ROUTE_CHOICES:
        raise OhaoError(
            f"Unknown route {route!r}. Set OHAO_ROUTE to one of: {', '.join(ROUTE_CHOICES)}."
        )
    return route


_Named = TypeVar("_Named", Adapter, DeviceInfo)


def choose_adapter(adapters: list[_Named], wanted: str) -> _Named:
    """`wanted` is a position in the list, a part of a name, or empty for the best device."""
    for position, adapter in enumerate(adapters):
        if wanted == str(position) if wanted.isdigit() else wanted.lower() in adapter.name.lower():
            return adapter
    names = ", ".join(f"{position} ({each.name})" for position, each in enumerate(adapters))
    raise OhaoError(f"There is no Vulkan device {wanted!r}. Choose one of: {names}.")


def choose_routes(adapter: Adapter, wanted: str) -> list[str]:
    """In order of preference."""
    candidates = ROUTE_CHOICES[wanted]
    if offered := [route for route in candidates if route in adapter.routes]:
        # A driver with pipelines but no ray query traces in software, more slowly than we do.
        if "query" not in adapter.routes:
            offered.sort(key=lambda route: route != "compute")
        return offered
    reasons = "; ".join(dict.fromkeys(str(adapter.missing[route]) for route in candidates))
    if not adapter.routes:
        raise OhaoError(f"{adapter.name} cannot run OHAO: {reasons}. Update its driver.")
    raise OhaoError(
        f"{adapter.name} cannot use the route {wanted!r}: {reasons}. "
        f"Set the route (OHAO_ROUTE) to auto or {adapter.routes[0]}."
    )

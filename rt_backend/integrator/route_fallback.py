"""Leaves a route that the driver gets wrong for the next one.

A failure is remembered only once another route has worked, since until then the scene or OHAO
may be to blame.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from ..errors import DeviceLost, NotCompiled, RouteFailed
from ..gpu import route_record
from ..gpu.device import Device

if TYPE_CHECKING:
    from .renderer import Renderer


class RouteFallback:
    def __init__(self, device: str, route: str) -> None:
        self._name, self._wanted = device, route
        self._suspected: route_record.Verdicts = {}
        self._early_losses = 0

    def open(self) -> Device:
        """A route that has another behind it is checked once for each driver version."""
        device = Device(self._name, self._wanted, suspected=self._suspected)
        if not device.spare_routes or device.route in device.verdicts:
            return device
        route_record.update(device.adapter, self._check(device))
        return Device(self._name, self._wanted, suspected=self._suspected)

    def _check(self, first: Device) -> route_record.Verdicts:
        from .route_check import (
            find_fault,
        )  # late, so that a device can open while a renderer loads

        verdicts: route_record.Verdicts = {}
        for route in (first.route, *first.spare_routes):
            device = Device(self._name, route, exact_route=True) if verdicts else first
            verdicts[route] = find_fault(device)
            if not verdicts[route]:
                return verdicts
        return {first.route: None}  # no other is better

    @contextmanager
    def watching(self, renderer: Renderer) -> Iterator[None]:
        """Raises `RouteFailed` in place of an error that the next `open` may avoid."""
        device, wavefront = renderer.device, renderer.path_tracer.wavefront
        try:
            yield
        except (NotCompiled, DeviceLost) as error:
            if isinstance(error, DeviceLost):
                # The first loss may be the watchdog's, which shorter submissions avoid.
                self._early_losses = 0 if wavefront.rays_traced else self._early_losses + 1
                if self._early_losses < 2:
                    raise
            if not device.spare_routes:
                self._suspected = {}
                raise
            self._suspected[device.route] = str(error)
            raise RouteFailed(str(error)) from error
        if wavefront.rays_traced:
            if self._suspected:
                route_record.update(device.adapter, self._suspected)
            self._suspected, self._early_losses = {}, 0

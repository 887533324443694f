"""A logical device and the Vulkan objects made on it. One thread submits to it."""

from __future__ import annotations

import os
from contextlib import ExitStack, suppress
from typing import Any

from ..errors import DeviceLost, OhaoError
from ..util import profiling
from . import route_record
from .api import Api, Handle, fetch, vk
from .budget import Budget
from .features import CORE_FEATURES
from .instance import Instance
from .selection import choose_adapter, choose_routes, wanted_route

_SLOWER_BY = 16
_were_reset: set[bytes] = set()
"""The UUIDs of the GPUs that this process has lost."""


class Device:
    def __init__(
        self,
        name: str = "",
        route: str = "auto",
        *,
        exact_route: bool = False,
        suspected: route_record.Verdicts | None = None,
        uuid: bytes = b"",
    ) -> None:
        """`uuid` overrides OHAO_DEVICE, which overrides `name`. OHAO_ROUTE overrides `route`
        unless it is exact.

        Where `route` leaves a choice, those that have failed or are `suspected` are passed over.
        """
        wanted = route if exact_route else wanted_route(route)
        self._instance = Instance()
        with ExitStack() as on_failure:
            on_failure.callback(self._instance.close)
            adapters = self._instance.adapters()
            name = os.environ.get("OHAO_DEVICE") or name
            found = [each for each in adapters if each.routes and each.uuid == uuid]
            self.adapter = found[0] if found else choose_adapter(adapters, name)
            routes = choose_routes(self.adapter, wanted)
            self.verdicts = route_record.load(self.adapter) | (suspected or {})
            working = [each for each in routes if not self.verdicts.get(each)]
            self.route, *self.spare_routes = working or routes[-1:]
            self._passed_over = routes[: routes.index(self.route)]
            self.budget = Budget(self.adapter)
            self.queue_family = self.adapter.compute_queue_family()
            self.handle = self._open()
            on_failure.pop_all()
        self.limits = self.adapter.limits
        self.uuid = self.adapter.uuid
        self.api = Api(vk.vkGetDeviceProcAddr, self.handle)
        self.queue = fetch("VkQueue", self.api.GetDeviceQueue, self.handle, self.queue_family, 0)
        self.objects: dict[Handle, str] = {}
        """Every live object, with the function that destroys it."""
        self.is_timed = profiling.is_requested() and self.limits["timestampComputeAndGraphics"]
        """Whether command buffers made from now on report their GPU time to the profile."""

    @property
    def allocated(self) -> int:
        """Bytes of the GPU's memory, in all pools."""
        return self.budget.on_gpu.total()

    @property
    def warnings(self) -> list[str]:
        return [
            f"OHAO takes the route {self.route}, as {each} has failed on this driver: "
            f"{self.verdicts[each]} Check This GPU, or `ohao check`, tries it again."
            for each in self._passed_over
        ]

    def _open(self) -> Handle:
        needs = self.adapter.needs(self.route)
        info = {
            "pNext": needs.chain(),
            "pQueueCreateInfos": [
                {"queueFamilyIndex": self.queue_family, "pQueuePriorities": [0.5]}
            ],
            "pEnabledFeatures": dict.fromkeys(CORE_FEATURES, True),
            "ppEnabledExtensionNames": list(needs.extensions),
        }
        return fetch("VkDevice", self._instance.api.CreateDevice, self.adapter.handle, info, None)

    @property
    def has_acceleration_structures(self) -> bool:
        return self.route != "compute"

    def for_one_submission(self, work: int) -> int:
        """`work` suits a graphics card. An integrated GPU, or one that the system has already
        reset, gets less, to stay clear of the watchdog.
        """
        is_slow = self.adapter.kind not in ("discrete GPU", "CPU") or self.uuid in _were_reset
        return max(work // _SLOWER_BY, 1) if is_slow else work

    def create(self, kind: str, **info: Any) -> Handle:
        """`create("Buffer", size=...)` calls vkCreateBuffer."""
        made = fetch(f"Vk{kind}", getattr(self.api, f"Create{kind}"), self.handle, info, None)
        return self.own(made, f"Destroy{kind}")

    def own(self, handle: Handle, destructor: str) -> Handle:
        self.objects[handle] = destructor
        return handle

    def destroy(self, handle: Handle) -> None:
        getattr(self.api, self.objects.pop(handle))(self.handle, handle, None)

    def close(self) -> None:
        """Destroys whatever is left, so that no failure on the way can leak."""
        with suppress(OhaoError):  # a lost device must still be torn down
            try:
                self.api.DeviceWaitIdle(self.handle)
            except DeviceLost:
                _were_reset.add(self.uuid)
        for handle in reversed(list(self.objects)):
            self.destroy(handle)
        self.api.DestroyDevice(self.handle, None)
        self._instance.close()

"""GPU time by stage, from timestamp queries."""

from __future__ import annotations

from collections import defaultdict

import numpy as np

from .api import vk
from .commands import Commands
from .device import Device

_MOST_LAPS = 32


class Stopwatch:
    """Times one command buffer. Call `collect` after each run of it."""

    def __init__(self, device: Device) -> None:
        self._device = device
        self._queries = device.create(
            "QueryPool", queryType=vk.VK_QUERY_TYPE_TIMESTAMP, queryCount=_MOST_LAPS + 1
        )
        self._laps: list[str] = []
        self.seconds: defaultdict[str, float] = defaultdict(float)

    def start(self, commands: Commands) -> None:
        self._laps = []
        commands.add("ResetQueryPool", self._queries, 0, _MOST_LAPS + 1)
        self._stamp(commands)

    def lap(self, commands: Commands, name: str) -> None:
        """What was recorded since the last lap counts towards `name`."""
        self._laps.append(name)
        self._stamp(commands)

    def _stamp(self, commands: Commands) -> None:
        end = vk.VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT
        commands.add("WriteTimestamp", end, self._queries, len(self._laps))

    def collect(self) -> None:
        device, ticks = self._device, np.empty(len(self._laps) + 1, np.uint64)
        flags = vk.VK_QUERY_RESULT_64_BIT | vk.VK_QUERY_RESULT_WAIT_BIT
        device.api.GetQueryPoolResults(
            device.handle, self._queries, 0, len(ticks), ticks.nbytes, ticks, ticks.itemsize, flags
        )
        for name, count in zip(self._laps, np.diff(ticks).tolist(), strict=True):
            self.seconds[name] += count * device.limits["timestampPeriod"] * 1e-9

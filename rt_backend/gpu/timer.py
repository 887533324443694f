"""GPU time by stage, from timestamp queries."""

from __future__ import annotations

import numpy as np

from ..util.profiling import add_gpu_time
from .api import Handle, vk
from .device import Device

_MAX_LAPS = 64
_VALID_TICKS = (1 << 36) - 1  # the fewest bits that a timestamp may have


class GpuTimer:
    """Times one command buffer. Call `collect` after each run of it."""

    def __init__(self, device: Device, commands: Handle) -> None:
        self._device, self._commands = device, commands
        self._queries = device.create(
            "QueryPool", queryType=vk.VK_QUERY_TYPE_TIMESTAMP, queryCount=_MAX_LAPS + 1
        )
        self._laps: list[str] = []

    def start(self) -> None:
        self._laps = []
        self._device.api.CmdResetQueryPool(self._commands, self._queries, 0, _MAX_LAPS + 1)
        self._stamp()

    def lap(self, name: str) -> None:
        """What was recorded since the last lap counts towards `name`."""
        self._laps.append(name)
        self._stamp()

    def _stamp(self) -> None:
        end = vk.VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT
        self._device.api.CmdWriteTimestamp(self._commands, end, self._queries, len(self._laps))

    def collect(self) -> None:
        device, ticks = self._device, np.empty(len(self._laps) + 1, np.uint64)
        flags = vk.VK_QUERY_RESULT_64_BIT | vk.VK_QUERY_RESULT_WAIT_BIT
        device.api.GetQueryPoolResults(
            device.handle, self._queries, 0, len(ticks), ticks.nbytes, ticks, ticks.itemsize, flags
        )
        for name, count in zip(self._laps, np.diff(ticks).tolist(), strict=True):
            add_gpu_time(name, (count & _VALID_TICKS) * device.limits["timestampPeriod"] * 1e-9)

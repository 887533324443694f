"""Brings an image to the host while the device goes on to the next."""

from __future__ import annotations

import math
from collections.abc import Callable
from concurrent.futures import Future

import numpy as np

from ..util.threads import in_background
from .commands import HOST_READ, TRANSFER
from .memory import BufferRange
from .stream import DeviceArray, Stream


class Readback:
    """Copying 1080p out of mapped memory takes as long as denoising it, so a thread does that."""

    def __init__(self, stream: Stream) -> None:
        self._stream, self._mapped = stream, DeviceArray(stream, stream.host_memory)
        self._copying: Future[None] | None = None

    def start(
        self, source: BufferRange, shape: tuple[int, ...], deliver: Callable[[np.ndarray], None]
    ) -> None:
        """Submits. `deliver` gets the floats later, on another thread."""
        self.wait()
        stream, size = self._stream, 4 * math.prod(shape)
        self._mapped.reserve(size)
        stream.copy(self._mapped.buffer_range, source)
        stream.transfers().barrier(TRANSFER, HOST_READ)
        stream.submit()
        floats = self._mapped.buffer_range.mapped[:size].view(np.float32).reshape(shape)
        self._copying = in_background(lambda: deliver(floats.copy()))

    def release(self) -> None:
        self.wait()
        self._mapped.reserve(0)

    def wait(self) -> None:
        """The device must not be closed before this."""
        copying, self._copying = self._copying, None
        if copying:
            copying.result()

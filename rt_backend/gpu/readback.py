"""Brings an image to the host while the device goes on to the next."""

from __future__ import annotations

import math
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress

import numpy as np

from ..errors import DeviceLost
from ..util.threads import in_background
from .commands import HOST_READ, TRANSFER
from .memory import BufferRange
from .stream import DeviceArray, Stream


class Readback:
    """A thread waits for the image and copies it, which at 1080p takes as long as denoising."""

    def __init__(self, stream: Stream) -> None:
        self._stream, self._mapped = stream, DeviceArray(stream, stream.host_memory)
        self._fence = stream.device.create("Fence")
        self._copying: Future[None] | None = None

    def start(
        self, source: BufferRange, shape: tuple[int, ...], deliver: Callable[[np.ndarray], None]
    ) -> None:
        """Flushes the stream. `deliver` gets the floats later, on another thread."""
        self.wait()
        stream, size = self._stream, 4 * math.prod(shape)
        self._mapped.reserve(size)
        stream.copy(self._mapped.buffer_range, source)
        stream.transfers().barrier(TRANSFER, HOST_READ)
        stream.flush(self._fence)
        floats = self._mapped.buffer_range.mapped[:size].view(np.float32).reshape(shape)

        def finish() -> None:
            stream.wait_for(self._fence)
            deliver(floats.copy())

        self._copying = in_background(finish)

    def release(self) -> None:
        self.abandon()
        self._mapped.reserve(0)

    def abandon(self) -> None:
        """The device must not be closed before this, or `wait`."""
        with suppress(DeviceLost):  # the stream will find that too
            self.wait()

    def wait(self) -> None:
        copying, self._copying = self._copying, None
        if copying:
            copying.result()

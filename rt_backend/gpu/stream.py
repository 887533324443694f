"""The ordered work of one device: uploads, builds and kernels, submitted together."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Iterable, Sequence
from operator import attrgetter

import numpy as np

from ..util.arithmetic import round_up
from ..util.batches import batches
from ..util.threads import gpu_is_busy, thread_pool
from .api import Handle
from .budget import MEBIBYTE
from .commands import BUILD_INPUT, HOST_READ, INDIRECT, TRANSFER, Commands
from .device import Device
from .memory import ALIGNMENT, BufferRange, MappedPool, Pool

STAGING_SIZE = 32 * MEBIBYTE
_SHARED_COPY_SIZE = MEBIBYTE // 4
_BYTES_FOR_A_THREAD = 2 * MEBIBYTE
_FOREVER = (1 << 64) - 1


def as_bytes(array: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(array).reshape(-1).view(np.uint8)


def _row_size(table: np.ndarray) -> int:
    return table.itemsize * math.prod(table.shape[1:])


def changed_rows(old: np.ndarray, new: np.ndarray) -> np.ndarray:
    differs = as_bytes(old).view(np.uint32) != as_bytes(new).view(np.uint32)
    return np.flatnonzero(differs.reshape(len(old), _row_size(old) // 4).any(1))


class Stream:
    """Nothing runs until `submit` or `flush`, and only `submit` frees or reuses memory."""

    def __init__(self, device: Device) -> None:
        self.device = device
        self.submissions = 0
        self.longest_submission = 0.0
        """In seconds. Windows resets the GPU if a submission takes two."""
        self.uploaded_bytes = 0
        self.is_running_on = False
        """Whether the last submission has left the device with work."""
        self._commands, self._read_back = Commands(device), Commands(device)
        self._flushed: list[Commands] = []
        self._spare: list[Commands] = []
        self._fence = device.create("Fence")
        self.host_memory = MappedPool(device)
        self._staging = self.host_memory.allocate(STAGING_SIZE)
        self._staged = 0
        self._copiers = thread_pool()
        self._in_transfers = False
        self._written: set[BufferRange] = set()
        self._when_done: list[Callable[[], None]] = []
        self._readers = self._commands.shaders | INDIRECT
        if device.has_acceleration_structures:
            self._readers |= BUILD_INPUT

    def work(self) -> Commands:
        """The commands to add builds and kernels to. They see every upload so far."""
        if self._in_transfers:
            self._commands.barrier(TRANSFER, self._readers)
            self._in_transfers = False
        return self._commands

    def transfers(self, target: BufferRange | None = None) -> Commands:
        """The commands to add copies to. They wait for earlier work, and copies to `target`."""
        if not self._in_transfers or target in self._written:
            self._commands.barrier(self._readers | TRANSFER, TRANSFER)
            self._in_transfers = True
            self._written.clear()
        if target:
            self._written.add(target)
        return self._commands

    def _reserve(self, size: int) -> BufferRange:
        if self._staged + size > STAGING_SIZE:
            self.submit()
        staging, start = self._staging, self._staged
        self._staged = round_up(start + size, 16)
        return BufferRange(staging.pool, staging.block, staging.offset + start, size)

    def _copy_bytes(self, target: np.ndarray, source: np.ndarray) -> None:
        """One core cannot fill the memory bus, least of all while it faults pages in."""
        if (count := len(source) // _BYTES_FOR_A_THREAD) < 2:
            target[:] = source
        else:
            parts = np.array_split(target, count), np.array_split(source, count)
            list(self._copiers.map(np.copyto, *parts))

    def close(self) -> None:
        self._copiers.shutdown()

    def stage(self, data: np.ndarray) -> BufferRange:
        """Puts at most STAGING_SIZE bytes where the next command can copy them from."""
        staged = self._reserve(data.nbytes)
        self._copy_bytes(staged.mapped, as_bytes(data))
        self.uploaded_bytes += data.nbytes
        return staged

    def upload(self, target: BufferRange, array: np.ndarray, offset: int = 0) -> None:
        data = as_bytes(array)
        assert offset + len(data) <= target.size
        for start in range(0, len(data), STAGING_SIZE):
            staged = self.stage(data[start : start + STAGING_SIZE])
            self._copy(target, staged, [(0, offset + start, staged.size)])

    def upload_rows(self, target: BufferRange, table: np.ndarray, rows: np.ndarray) -> None:
        """Brings some rows of a table up to date, by their sorted positions."""
        size = _row_size(table)
        if len(rows) * size > min(table.nbytes // 3, STAGING_SIZE):
            self.upload(target, table)
        elif len(rows):
            starts = np.flatnonzero(np.diff(rows, prepend=-2) != 1)
            runs = np.stack([starts, rows[starts], np.diff(starts, append=len(rows))], 1) * size
            self._copy(target, self.stage(table[rows]), runs.tolist())

    def _copy(
        self, target: BufferRange, source: BufferRange, runs: Sequence[Sequence[int]]
    ) -> None:
        regions = np.array(runs, np.uint64) + np.array([source.offset, target.offset, 0], np.uint64)
        self.transfers(target).add("CopyBuffer", source.buffer, target.buffer, len(runs), regions)

    def copy(self, target: BufferRange, source: BufferRange) -> None:
        self._copy(target, source, [(0, 0, min(target.size, source.size))])

    def store(self, pool: Pool, array: np.ndarray) -> BufferRange:
        buffer_range = pool.allocate(array.nbytes)
        self.upload(buffer_range, array)
        return buffer_range

    def store_all(self, pool: Pool, arrays: Iterable[np.ndarray]) -> list[BufferRange]:
        """Like `store` for each, but small arrays share one allocation and one copy."""
        stored = []
        for batch in batches(arrays, attrgetter("nbytes"), _SHARED_COPY_SIZE):
            if len(batch) == 1:
                stored.append(self.store(pool, batch[0]))
                continue
            sizes = [round_up(each.nbytes or 1, ALIGNMENT) for each in batch]
            padded = (a.tobytes().ljust(n, b"\0") for a, n in zip(batch, sizes, strict=True))
            parts = self.store(pool, np.frombuffer(b"".join(padded), np.uint8)).split(sizes)
            self._written.update(parts)
            stored += parts
        return stored

    def clear(self, target: BufferRange) -> None:
        self.transfers(target).add("FillBuffer", target.buffer, target.offset, target.size, 0)

    def download(self, source: BufferRange, dtype: np.dtype, count: int) -> np.ndarray:
        result = np.empty(count, dtype)
        data = as_bytes(result)
        for start in range(0, len(data), STAGING_SIZE):
            staged = self._reserve(min(STAGING_SIZE, len(data) - start))
            self.transfers(source)
            self._copy(staged, source, [(start, 0, staged.size)])
            self._commands.barrier(TRANSFER, HOST_READ)
            self.submit()
            self._copy_bytes(data[start : start + staged.size], staged.mapped)
        return result

    def download_after(
        self,
        recorded: Sequence[Commands],
        source: BufferRange,
        dtype: np.dtype,
        count: int,
        then: Sequence[Commands] = (),
    ) -> np.ndarray:
        """Runs those commands, and reads a small array that they write. See `submit` for `then`."""
        staged, commands = self._reserve(dtype.itemsize * count), self._read_back
        region = np.array([source.offset, staged.offset, staged.size], np.uint64)
        commands.restart()
        commands.barrier(self._readers, self._readers | TRANSFER)
        commands.add("CopyBuffer", source.buffer, staged.buffer, 1, region)
        commands.barrier(TRANSFER, HOST_READ | self._readers)
        commands.end()
        self.submit(*recorded, commands, then=then)
        return staged.mapped.view(dtype).copy()

    def when_done(self, action: Callable[[], None]) -> None:
        """For freeing what recorded commands may still use."""
        self._when_done.append(action)

    def release(self, *buffer_ranges: BufferRange | None) -> None:
        self._when_done += [buffer_range.free for buffer_range in buffer_ranges if buffer_range]

    def flush(self, fence: Handle) -> None:
        """Starts what has been added, which signals `fence` in the end. The next `submit` waits."""
        self._enqueue(fence)
        self._flushed.append(self._commands)
        self._commands = self._spare.pop() if self._spare else Commands(self.device)

    def wait_for(self, fence: Handle) -> None:
        """From any thread. The fence can then be used again."""
        gpu_is_busy.set()
        try:
            self.device.api.WaitForFences(self.device.handle, 1, [fence], True, _FOREVER)
        finally:
            gpu_is_busy.clear()
        self.device.api.ResetFences(self.device.handle, 1, [fence])

    def _enqueue(self, fence: Handle, *recorded: Commands) -> None:
        self.work().lap("other")
        self._commands.end()
        self._queue([self._commands, *recorded], fence)
        self.submissions += 1

    def _queue(self, recorded: Sequence[Commands], fence: Handle) -> None:
        buffers = [each.handle for each in recorded]
        self.device.api.QueueSubmit(self.device.queue, 1, {"pCommandBuffers": buffers}, fence)

    def submit(self, *recorded: Commands, then: Sequence[Commands] = ()) -> None:
        """Runs what has been added, then the `recorded` commands, and waits for them.

        The device runs on with `then` while the host prepares the next submission. Until that or
        `finish`, those must not be recorded anew, and no texture may be replaced.
        """
        if self._when_done or self.device.is_timed:  # both need an idle device
            recorded, then = (*recorded, *then), ()
        start = time.perf_counter()
        self._enqueue(self._fence, *recorded)
        if then:
            self._queue(then, None)
        self.is_running_on = bool(then)
        self.wait_for(self._fence)
        self.longest_submission = max(self.longest_submission, time.perf_counter() - start)
        done = *self._flushed, self._commands
        for timer in filter(None, (each.timer for each in (*done, *recorded))):
            timer.collect()
        for each in done:
            each.restart()
        self._spare += self._flushed
        self._flushed, self._staged = [], 0
        actions, self._when_done = self._when_done, []
        for action in actions:
            action()

    def finish(self) -> None:
        if self.is_running_on:
            self.submit()


class DeviceArray:
    """An array on the GPU that is replaced as a whole, in place while it fits."""

    def __init__(self, stream: Stream, pool: Pool) -> None:
        self._stream, self._pool = stream, pool
        self.buffer_range = pool.allocate(0)
        self._patched: np.ndarray | None = None

    @property
    def address(self) -> int:
        return self.buffer_range.address

    def reserve(self, size: int) -> None:
        """Makes room, and loses the contents if that moves the array."""
        if not self.buffer_range.size // 4 - 64 <= size <= self.buffer_range.size:
            self._stream.release(self.buffer_range)
            self.buffer_range = self._pool.allocate(size)

    def write(self, array: np.ndarray) -> int:
        """Returns the address."""
        self.reserve(array.nbytes)
        self._stream.upload(self.buffer_range, array)
        return self.address

    def patch(self, array: np.ndarray) -> int:
        """Like `write`, but sends only the rows that differ from those of the last patch."""
        last, self._patched = self._patched, array.copy()
        if last is None or last.shape != array.shape or not len(array):
            return self.write(array)
        self._stream.upload_rows(self.buffer_range, array, changed_rows(last, array))
        return self.address

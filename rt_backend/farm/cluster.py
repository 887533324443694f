"""Frames, or the sample ranges of one, as Dask tasks. Dask reruns those of a worker that dies.

Workers read the snapshots and write the images themselves, under the paths that they have here.
"""

from __future__ import annotations

import atexit
import logging
import os
import threading
import uuid
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any

from ..errors import OhaoError
from .frames import FrameCache, FrameTask, merge_ranges, render_frame, render_range

try:
    import distributed
except ImportError as error:
    raise OhaoError("A cluster needs Dask. Install it with: pip install 'ohao[farm]'") from error

_LOOPBACK = "127.0.0.1"
_LOCAL_WORKER = "OHAO_LOCAL_WORKER"
_IDLE_SECONDS = 10.0


class _WorkerState:
    """Keeps the last frame for the next. Nothing tells a worker that a shot is over, but a wait."""

    def __init__(self) -> None:
        self._lock = threading.Lock()  # a worker with many threads must not load a scene for each
        self._cache = FrameCache()
        self._timer: threading.Timer | None = None

    @contextmanager
    def acquire(self) -> Iterator[FrameCache]:
        with self._lock:
            if self._timer:
                self._timer.cancel()
            try:
                yield self._cache
            finally:
                self._timer = threading.Timer(_IDLE_SECONDS, self.close)
                self._timer.daemon = True
                self._timer.start()

    def close(self) -> None:
        with self._lock:
            self._cache.close()


_worker_state = _WorkerState()
atexit.register(_worker_state.close)


@contextmanager
def local_cluster(workers: int) -> Iterator[distributed.Client]:
    """The cluster listens on the loopback interface only."""
    with (
        distributed.LocalCluster(
            n_workers=workers,
            threads_per_worker=1,
            host=_LOOPBACK,
            dashboard_address=f"{_LOOPBACK}:0",
            scheduler_kwargs={"dashboard": False},
            memory_limit=None,  # a share of the memory is no measure of what a scene needs
            silence_logs=logging.ERROR,
            env={_LOCAL_WORKER: "1"},
        ) as cluster,
        distributed.Client(cluster) as client,
    ):
        yield client


def connect(address: str) -> distributed.Client:
    try:
        return distributed.Client(address)
    except (OSError, ValueError) as error:
        raise OhaoError(
            f"Cannot reach a Dask scheduler at {address}: {error}. Start one with `dask scheduler`."
        ) from error


def _gpu_of_local_worker() -> str:
    from ..gpu.selection import count_best, list_devices

    return str(int(distributed.get_worker().name) % count_best(list_devices()))


def _on_own_gpu(task: Callable[..., Any], frame: FrameTask, *arguments: Any) -> Any:
    if _LOCAL_WORKER in os.environ and not frame.devices:
        frame = replace(frame, devices=(_gpu_of_local_worker(),))
    with _worker_state.acquire() as cache:
        return task(frame, *arguments, cache=cache)


def spread(
    client: distributed.Client, frames: Sequence[FrameTask], ranges: int | None
) -> Iterator[tuple[FrameTask, Callable[[], list[str]]]]:
    """Each frame as it ends, with a call that gives its warnings or raises its error.

    By default, only a single frame is cut into `ranges`: one for each worker.
    """

    def submit(position: int, task: Callable[..., Any], *arguments: Any) -> distributed.Future:
        frame = frames[position]
        frame = replace(frame, snapshot=frame.snapshot.absolute(), output=frame.output.absolute())
        key = f"{task.__name__}-{uuid.uuid4().hex}"
        return client.submit(_on_own_gpu, task, frame, *arguments, key=key, priority=-position)

    def start(position: int, count: int) -> distributed.Future:
        if count == 1:
            return submit(position, render_frame)
        parts = [submit(position, render_range, index, count) for index in range(count)]
        return submit(position, merge_ranges, parts)

    if not ranges and len(frames) == 1:
        client.wait_for_workers(1)
        ranges = len(client.nthreads())
    futures = {start(position, ranges or 1): frame for position, frame in enumerate(frames)}
    for future in distributed.as_completed(futures):
        yield futures[future], partial(_result, future)


def _result(future: distributed.Future) -> list[str]:
    try:
        return list(future.result())
    except distributed.KilledWorker as error:
        raise OhaoError(
            "Every worker that took this frame died. Check their memory and their logs."
        ) from error
    except CancelledError as error:
        raise OhaoError("The scheduler went away. Run the command again to go on.") from error

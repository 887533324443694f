"""Calls on other threads. NumPy releases the GIL in its loops, so bulk work runs side by side."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from typing import TypeVar

import numpy as np

_Result = TypeVar("_Result")
_MAX_THREADS = 12  # more would only wait for the GIL

gpu_is_busy = threading.Event()
"""Set while a renderer waits for its GPU, and so has no use for the GIL."""


def in_background(call: Callable[[], _Result]) -> Future[_Result]:
    executor = ThreadPoolExecutor(1, "ohao")
    future = executor.submit(call)
    executor.shutdown(wait=False)
    return future


def thread_pool() -> ThreadPoolExecutor:
    """Its threads start when they are needed, and treat floating-point errors as this one does."""
    threads = min(os.cpu_count() or 1, _MAX_THREADS)
    return ThreadPoolExecutor(threads, "ohao", partial(np.seterr, **np.geterr()))


def in_parallel(calls: Sequence[Callable[[], _Result]], is_large: bool = True) -> list[_Result]:
    """Their results. Work that is not large is not worth starting threads for."""
    if len(calls) < 2 or not is_large:
        return [call() for call in calls]
    with thread_pool() as executor:
        return list(executor.map(lambda call: call(), calls))


def in_chunks(call: Callable[[slice], _Result], count: int, size: int) -> list[_Result]:
    """Calls it in parallel, with slices that cover `count` items."""
    starts = range(0, count, size)
    return in_parallel([partial(call, slice(each, min(each + size, count))) for each in starts])

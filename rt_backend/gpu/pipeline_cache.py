"""The driver's compiled pipelines on disk, one entry for each.

A render thus reads only its own, however many other scenes have been rendered before it.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

import numpy as np

from ..errors import OhaoError
from ..util import disk_cache
from .api import Handle, ffi
from .device import Device

_DRIVER_IDENTITY = "vendorID", "deviceID", "driverVersion", "pipelineCacheUUID"


@contextmanager
def pipeline_cache(device: Device, sources: Sequence[str]) -> Iterator[Handle]:
    """A `VkPipelineCache` in which to create the pipeline of these sources."""
    driver = [device.adapter.properties[name] for name in _DRIVER_IDENTITY]
    key = "\n".join([str(driver), *sources])
    stored = disk_cache.load(key) or b""
    cache = device.create("PipelineCache", initialDataSize=len(stored), pInitialData=stored or None)
    try:
        yield cache
        with suppress(OhaoError, MemoryError):  # this must not lose a render
            get_data, size = device.api.GetPipelineCacheData, ffi.new("size_t*")
            get_data(device.handle, cache, size, None)
            if size[0] != len(stored):
                data = np.empty(size[0], np.uint8)
                get_data(device.handle, cache, size, data)
                disk_cache.store(key, data[: size[0]].tobytes())
    finally:
        device.destroy(cache)

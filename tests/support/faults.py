"""Fault injection: wraps the real driver, to record its calls and to make some of them fail."""

import threading
from collections import Counter

from rt_backend.gpu import api
from rt_backend.gpu.api import vk
from rt_backend.jobs.renderer_cache import wait_until_freed

_FALLIBLE = ("Create", "Allocate", "Bind", "Map", "QueueSubmit", "WaitFor", "EndCommandBuffer")
_FREED_WITH_THEIR_POOL = ("AllocateCommandBuffers", "AllocateDescriptorSets")


def usual_failure(function):
    if function.startswith(("QueueSubmit", "WaitFor")):
        return vk.VK_ERROR_DEVICE_LOST
    if "Pipelines" in function:
        return vk.VK_ERROR_UNKNOWN
    is_on_host = function.startswith(("CreateInstance", "CreateDebug", "Map"))
    return vk.VK_ERROR_OUT_OF_HOST_MEMORY if is_on_host else vk.VK_ERROR_OUT_OF_DEVICE_MEMORY


class Driver:
    def __init__(self, monkeypatch):
        wait_until_freed()  # or an earlier render's device would be counted as it closes
        self._lock = threading.Lock()  # kernels compile on several threads
        self.calls = Counter()
        """Of the functions that can fail."""
        self.alive = 0
        self.fails = lambda function, number: False
        """`number` counts that function's calls from 1."""
        self.failures = 0
        self.watch = lambda function, arguments: None
        find = api.Api.__getattr__

        def watched(owner, function):
            real = find(owner, function)
            setattr(owner, function, lambda *arguments: self._call(real, function, arguments))
            return getattr(owner, function)

        monkeypatch.setattr(api.Api, "__getattr__", watched)

    def fail(self, fails):
        self.calls, self.failures, self.fails = Counter(), 0, fails

    def recover(self):
        self.fail(lambda function, number: False)

    def _call(self, real, function, arguments):
        self.watch(function, arguments)
        if function.startswith(_FALLIBLE):
            self.calls[function] += 1
            if self.fails(function, self.calls[function]):
                self.failures += 1
                raise api.failure(function, usual_failure(function))
        result = real(*arguments)
        if function not in _FREED_WITH_THEIR_POOL:
            with self._lock:
                self.alive += function.startswith(("Create", "Allocate"))
                self.alive -= function.startswith(("Destroy", "Free"))
        return result

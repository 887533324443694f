"""Finds Open Image Denoise 2, and binds what OHAO needs of its C interface."""

from __future__ import annotations

import ctypes
import importlib.util
import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from ctypes import c_bool, c_char_p, c_double, c_int, c_size_t, c_void_p
from functools import cache
from pathlib import Path

import numpy as np

from ...util.blender_files import in_blender
from ...util.profiling import add_gpu_time
from . import cuda
from .backend import Cancelled, DenoisingError, Gpu

QUALITIES = {"FAST": 4, "BALANCED": 5, "HIGH": 6}
_FILES = {"win32": "OpenImageDenoise.dll", "darwin": "libOpenImageDenoise.dylib"}
_FILE = _FILES.get(sys.platform, "libOpenImageDenoise.so.2")
_CPU, _SYCL, _CUDA, _HIP, _METAL = range(1, 6)
_DEVICE_TYPES = {0x8086: _SYCL, 0x10DE: _CUDA, 0x1002: _HIP, 0x106B: _METAL}  # by PCI vendor
_DEVICE_STORAGE = 2
_FLOAT3 = 3
_CANCELLED = 6
_Monitor = ctypes.CFUNCTYPE(c_bool, c_void_p, c_double)
_SIGNATURES = {  # the result, then the arguments
    "oidnNewDevice": (c_void_p, c_int),
    "oidnNewCUDADevice": (c_void_p, ctypes.POINTER(c_int), ctypes.POINTER(c_void_p), c_int),
    "oidnSetDeviceBool": (None, c_void_p, c_char_p, c_bool),
    "oidnCommitDevice": (None, c_void_p),
    "oidnGetDeviceError": (c_int, c_void_p, ctypes.POINTER(c_char_p)),
    "oidnReleaseDevice": (None, c_void_p),
    "oidnNewBufferWithStorage": (c_void_p, c_void_p, c_size_t, c_int),
    "oidnWriteBuffer": (None, c_void_p, c_size_t, c_size_t, c_void_p),
    "oidnReadBuffer": (None, c_void_p, c_size_t, c_size_t, c_void_p),
    "oidnReleaseBuffer": (None, c_void_p),
    "oidnNewFilter": (c_void_p, c_void_p, c_char_p),
    "oidnSetFilterImage": (None, c_void_p, c_char_p, c_void_p, c_int, *[c_size_t] * 5),
    "oidnSetFilterInt": (None, c_void_p, c_char_p, c_int),
    "oidnSetFilterProgressMonitorFunction": (None, c_void_p, _Monitor, c_void_p),
    "oidnCommitFilter": (None, c_void_p),
    "oidnExecuteFilter": (None, c_void_p),
    "oidnReleaseFilter": (None, c_void_p),
}


def _candidates() -> Iterator[str | Path]:
    if chosen := os.environ.get("OHAO_OIDN"):
        yield chosen
        return
    yield _FILE  # Blender has it loaded already, and a system may have its own
    yield from in_blender(_FILE)
    # Last, because this build has no code for GPUs.
    if wheel := importlib.util.find_spec("ohao_denoiser"):
        yield from (Path(folder, _FILE) for folder in wheel.submodule_search_locations or ())


@cache
def library() -> ctypes.CDLL:
    for candidate in _candidates():
        with suppress(OSError, AttributeError):
            found = ctypes.CDLL(str(candidate))
            for name, (result, *arguments) in _SIGNATURES.items():
                function = getattr(found, name)
                function.restype, function.argtypes = result, arguments
            return found
    raise DenoisingError(
        "Open Image Denoise was not found. Use a Blender from blender.org, install the wheel "
        f"ohao-denoiser beside `ohao`, or set OHAO_OIDN to the path of {_FILE}."
    )


def library_folder() -> Path:
    """Also where the library was found by its bare name."""
    found = library()
    if sys.platform == "win32":
        name = ctypes.create_unicode_buffer(1 << 15)
        ctypes.WinDLL("kernel32").GetModuleFileNameW(c_void_p(found._handle), name, len(name))
        return Path(name.value).parent
    info = (c_char_p * 4)()  # a Dl_info, which starts with the file's name
    ctypes.CDLL(None).dladdr(found.oidnNewDevice, info)
    return Path(os.fsdecode(info[0] or b"")).resolve().parent


def may_support(gpu: Gpu) -> bool:
    return gpu.vendor in _DEVICE_TYPES


def _new_device(device_type: int, gpu: Gpu | None) -> int:
    """Never the default device, nor one by its UUID. Either would start every vendor's runtime,
    which crashes some computers with two GPUs.
    """
    if device_type != _CUDA or gpu is None:
        return library().oidnNewDevice(device_type)
    if (ordinal := cuda.ordinal_of(gpu.uuid)) is None:
        raise DenoisingError("CUDA does not know this GPU.")
    return library().oidnNewCUDADevice(c_int(ordinal), c_void_p(), 1)


class Device:
    """Owns its images and filters. Use it from one thread at a time."""

    def __init__(self, gpu: Gpu | None) -> None:
        self._api = api = library()
        self._buffers: list[int] = []
        self._filters: list[int] = []
        self._is_cancelled: Callable[[], bool] = lambda: False
        self._monitor = _Monitor(lambda *_: not self._is_cancelled())
        device_type = _DEVICE_TYPES[gpu.vendor] if gpu else _CPU
        self._handle = _new_device(device_type, gpu)
        self._check()
        self.is_gpu = device_type != _CPU
        if not self.is_gpu:
            api.oidnSetDeviceBool(self._handle, b"setAffinity", False)  # the threads are Blender's
        api.oidnCommitDevice(self._handle)
        try:
            self._check()
        except DenoisingError:
            self.close()
            raise

    def _check(self) -> None:
        message = c_char_p()
        code = self._api.oidnGetDeviceError(self._handle, ctypes.byref(message))
        if code == _CANCELLED:
            raise Cancelled
        if code:
            cause = (message.value or b"no reason given").decode(errors="replace")
            raise DenoisingError(f"Open Image Denoise failed: {cause}.")

    def new_buffer(self, size: int) -> int:
        buffer = self._api.oidnNewBufferWithStorage(self._handle, size, _DEVICE_STORAGE)
        self._check()
        self._buffers.append(buffer)
        return buffer

    def new_filter(self, images: dict[str, tuple[int, tuple[int, ...]]], **options: int) -> int:
        """Each image is a buffer and the shape of its floats, of which three channels count."""
        api = self._api
        handle = api.oidnNewFilter(self._handle, b"RT")
        self._check()
        self._filters.append(handle)
        for role, (buffer, (height, width, depth)) in images.items():
            layout = _FLOAT3, width, height, 0, 4 * depth, 0
            api.oidnSetFilterImage(handle, role.encode(), buffer, *layout)
        for name, value in options.items():
            api.oidnSetFilterInt(handle, name.encode(), value)
        if not self.is_gpu:  # a GPU is too fast to need cancelling
            api.oidnSetFilterProgressMonitorFunction(handle, self._monitor, None)
        api.oidnCommitFilter(handle)
        self._check()
        return handle

    def write(self, buffer: int, pixels: np.ndarray) -> None:
        pixels = np.ascontiguousarray(pixels, np.float32)
        self._api.oidnWriteBuffer(buffer, 0, pixels.nbytes, pixels.ctypes.data)
        self._check()

    def read(self, buffer: int, shape: tuple[int, ...]) -> np.ndarray:
        pixels = np.empty(shape, np.float32)
        self._api.oidnReadBuffer(buffer, 0, pixels.nbytes, pixels.ctypes.data)
        self._check()
        return pixels

    def execute(self, handle: int, is_cancelled: Callable[[], bool]) -> None:
        self._is_cancelled, start = is_cancelled, time.perf_counter()
        self._api.oidnExecuteFilter(handle)
        if self.is_gpu:
            add_gpu_time("denoising", time.perf_counter() - start)
        self._check()

    def clear(self) -> None:
        while self._filters:
            self._api.oidnReleaseFilter(self._filters.pop())
        while self._buffers:
            self._api.oidnReleaseBuffer(self._buffers.pop())

    def close(self) -> None:
        self.clear()
        self._api.oidnReleaseDevice(self._handle)

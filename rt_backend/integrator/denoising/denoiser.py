"""Denoises images that are on the GPU, with the result that Open Image Denoise would give."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Mapping
from itertools import product
from typing import NamedTuple

import numpy as np

from ...device_scene.context import Context
from ...film.denoising import chosen_backend, guide_passes, weights
from ...film.denoising.backend import Cancelled
from ...gpu.bindings import address_words
from ...gpu.budget import MEBIBYTE
from ...gpu.device import Device
from ...gpu.memory import BufferRange
from ...gpu.stream import DeviceArray
from ...kernel.structs import DENOISING_FILTER, GROUP_SIZE, VEC4, Signal
from ...scene import Denoising
from ...util.arithmetic import ceil_div
from . import tiles
from .convolution import Convolver, Tiling, best_tiling
from .unet import UNet

_MEMORY_LIMITS = 96 * MEBIBYTE, 768 * MEBIBYTE  # for tensors: 1080p is one tile
_BIN_SIDE = 16
_KERNELS = "luminances", "exposure", "input", "output"


class DeviceImage(NamedTuple):
    """The struct of that name."""

    values: int = 0
    counts: int = 0
    channels: int = 4


def suits_network(device: Device) -> bool:
    """The library is faster than a Vulkan driver that runs on the CPU."""
    choice = chosen_backend()
    return device.adapter.kind != "CPU" if choice == "auto" else choice == "vulkan"


def networks_for(settings: Denoising) -> dict[str, str]:
    """Their names in order, by role."""
    prefiltered = guide_passes(settings) if settings.prefilter == "ACCURATE" else {}
    return {role: weights.network_name(role, settings) for role in (*prefiltered, "color")}


class DeviceDenoiser:
    """Its work joins the context's stream. Closing the context frees it."""

    def __init__(self, context: Context, tiling: Tiling | None = None) -> None:
        self._context, self._stream = context, context.stream
        self.convolver = Convolver(context, tiling or best_tiling(context.device.adapter))
        self._kernels = {name: context.kernel(f"denoise_{name}") for name in _KERNELS}
        self._networks: dict[str, UNet] = {}
        self._arrays: dict[str, DeviceArray] = defaultdict(
            lambda: DeviceArray(context.stream, context.working_memory)
        )

    def prepare(self, settings: Denoising) -> dict[str, UNet]:
        """Uploads the weights and starts the compiles. Returns the networks in order, by role."""
        names = networks_for(settings)
        for name in names.values() - self._networks.keys():
            self._networks[name] = UNet(self._context, self.convolver, name)
        return {role: self._networks[name] for role, name in names.items()}

    def denoise(
        self,
        images: Mapping[str, DeviceImage],
        size: tuple[int, int],
        settings: Denoising,
        is_cancelled: Callable[[], bool] = lambda: False,
        flips: int = 1,
    ) -> BufferRange:
        """Takes the images by role, and their width and height. May raise `Cancelled`.

        Returns float RGBA, with the colour's own alpha, which lasts until the next call.
        It is the mean over so many `flips` of the images, of which there are four.
        """
        images = dict(images)
        for role, network in self.prepare(settings).items():
            denoised, row = self._arrays[role], np.zeros((), DENOISING_FILTER.dtype)
            denoised.reserve(VEC4.size * size[0] * size[1])
            row["noisy"], row["denoised"] = images[role], denoised.address
            row["size"], row["signal"] = size, Signal[role.upper()]
            for guide in guide_passes(settings) if role == "color" else ():
                row[guide] = images[guide]
            for row["flip"] in range(flips if role == "color" else 1):
                self._filter(network, row, is_cancelled)
            images[role] = DeviceImage(denoised.address)
        return self._arrays["color"].buffer_range

    def release(self) -> None:
        """Frees the memory that grows with the image."""
        self._stream.release(*(each.buffer_range for each in self._arrays.values()))
        self._arrays.clear()

    def _memory_for_tensors(self) -> int:
        budget, held = self._context.device.budget, self._arrays["tensors"].buffer_range.size
        return int(np.clip((budget.size - budget.on_gpu.total() + held) // 2, *_MEMORY_LIMITS))

    def _filter(self, network: UNet, row: np.ndarray, is_cancelled: Callable[[], bool]) -> None:
        width, height = row["size"].tolist()
        max_pixels = int(self._memory_for_tensors() / network.bytes_for_a_pixel)
        columns, rows = tiles.cut(width, height, network.margin, max_pixels)
        row["tile_size"] = tile = columns[0].size, rows[0].size
        row["bins"] = across, up = ceil_div(width, _BIN_SIDE), ceil_div(height, _BIN_SIDE)
        tensors, exposure = self._arrays["tensors"], self._arrays["exposure"]
        tensors.reserve(int(network.bytes_for_a_pixel * tile[0] * tile[1]))
        exposure.reserve(4 * (1 + across * up))
        row["first_tensor"], row["last_tensor"] = network.place(tensors.address, *tile)
        row["exposure"], row["luminances"] = exposure.address, exposure.address + 4
        self._arrays["filter"].write(row)
        if row["signal"] == Signal.COLOR:
            self._launch("luminances", across * up)
            self._launch("exposure", 1)
        for (left, _, x), (bottom, _, y) in product(columns, rows):
            self._launch("input", tile[0] * tile[1], left, bottom)
            for _ in network.layer_by_layer():
                if is_cancelled():
                    raise Cancelled
            self._launch("output", len(x) * len(y), left, bottom, x.start, y.start, len(x), len(y))
            if self._context.device.is_timed:  # a command buffer has only so many timestamps
                self._stream.submit()

    def _launch(self, name: str, threads: int, *arguments: int) -> None:
        commands, row = self._stream.work(), address_words(self._arrays["filter"].address)
        self._kernels[name].launch(commands, ceil_div(threads, GROUP_SIZE), *row, *arguments)
        commands.next_stage()
        commands.lap(f"denoise {name}")

"""Launches the layers of a network, on cooperative matrices where the device has them."""

from __future__ import annotations

from typing import NamedTuple

from ...device_scene.context import Context
from ...gpu.adapter import Adapter
from ...gpu.bindings import address_words
from ...gpu.pipelines import ComputeKernel
from ...gpu.shaderc import knows_extension
from ...kernel.source import assemble
from ...util.arithmetic import ceil_div

BLOCK = 16
"""Channels that lie together in a tensor."""
_TILE_WIDTH = 16
_SHARED_BYTES = 20 << 10  # of the usual tilings
_MAX_GROUPS = 65535
_PRODUCTS_AT_ONCE = 100_000_000_000  # a fifth of a second on an old card
_COOPERATIVE_SPEED_UP = 4  # at least


class Tiling(NamedTuple):
    """What a workgroup computes: 16 columns of some rows, for some of the output channels."""

    rows: int = 16
    max_channels: int = 32
    subgroups: int = 0
    """That share the rows, with cooperative matrices. With none, the plain kernel runs."""

    def channels(self, outputs: int) -> int:
        return next(n for n in range(self.max_channels, 0, -BLOCK) if outputs % n == 0)


PLAIN, COOPERATIVE = Tiling(), Tiling(subgroups=4)


def best_tiling(adapter: Adapter) -> Tiling:
    limits = adapter.limits
    if limits["maxComputeSharedMemorySize"] < _SHARED_BYTES:
        return Tiling(max_channels=BLOCK)
    threads = COOPERATIVE.subgroups * limits["subgroupSize"]
    is_cooperative = (
        adapter.matrix_shape
        and adapter.kind != "CPU"  # which only emulates them
        and threads <= limits["maxComputeWorkGroupInvocations"]
        and knows_extension("GL_KHR_cooperative_matrix")
    )
    return COOPERATIVE if is_cooperative else PLAIN


class Convolver:
    def __init__(self, context: Context, tiling: Tiling) -> None:
        self._context, self.tiling = context, tiling
        self._kernels: dict[int, ComputeKernel] = {}
        self._products, self._counted_in = 0, 0
        self._speed_up = _COOPERATIVE_SPEED_UP if tiling.subgroups else 1

    def kernel(self, outputs: int) -> ComputeKernel:
        """Starts to compile that of a layer with so many output channels."""
        if (channels := self.tiling.channels(outputs)) not in self._kernels:
            adapter, subgroups = self._context.device.adapter, self.tiling.subgroups
            macros = {"TILE_WIDTH": _TILE_WIDTH, "TILE_HEIGHT": self.tiling.rows}
            macros |= {"CHANNELS": channels, "THREADS": self.tiling.rows * channels // 4}
            if subgroups:
                assert adapter.matrix_shape
                names = "MATRIX_M", "MATRIX_N", "MATRIX_K"
                macros |= dict(zip(names, adapter.matrix_shape, strict=True), SUBGROUPS=subgroups)
                macros["THREADS"] = subgroups * adapter.limits["subgroupSize"]
            name = "cooperative" if subgroups else "plain"
            self._kernels[channels] = self._context.compiler.compute(
                assemble(f"kernels/convolve_{name}.comp", macros), full_subgroups=subgroups > 0
            )
        return self._kernels[channels]

    def launch(self, layer: int, width: int, height: int, inputs: int, outputs: int) -> None:
        """`layer` is the address of its `Convolution`. Submits whenever enough is recorded."""
        stream, rows, channels = (
            self._context.stream,
            self.tiling.rows,
            self.tiling.channels(outputs),
        )
        groups = ceil_div(width, _TILE_WIDTH) * ceil_div(height, rows) * (outputs // channels)
        products = 9 * _TILE_WIDTH * rows * inputs * channels
        limit = self._context.device.for_one_submission(self._speed_up * _PRODUCTS_AT_ONCE)
        step = min(ceil_div(limit, products), _MAX_GROUPS)
        for first in range(0, groups, step):
            count = min(step, groups - first)
            if self._counted_in == stream.submissions and self._products >= limit:
                stream.submit()
            if self._counted_in != stream.submissions:
                self._products, self._counted_in = 0, stream.submissions
            self.kernel(outputs).launch(stream.work(), count, *address_words(layer), first)
            self._products += count * products
        stream.work().next_stage()

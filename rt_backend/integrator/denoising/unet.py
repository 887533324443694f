"""One of Open Image Denoise's U-Nets on the GPU: its weights, and where its tensors lie."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from ...device_scene.context import Context
from ...film.denoising.weights import LayerWeights, load
from ...kernel.structs import CONVOLUTION
from ...util.arithmetic import round_up
from .convolution import BLOCK, Convolver

ALIGNMENT = 16
"""Of a tile's sides and its place, since the network halves them four times."""
_POOLS, _UPSAMPLES = re.compile(r"enc_conv[1-4]b?"), re.compile(r"dec_conv\da")


class Tensor(NamedTuple):
    slot: str
    """Tensors with the same slot are never needed at once, and share their memory."""
    channels: int
    level: int
    """How often the tile has been halved."""

    @property
    def bytes_for_a_pixel(self) -> float:
        return 2 * self.channels / (1 << 2 * self.level)


class Layer(NamedTuple):
    """A 3 x 3 convolution and a ReLU. Its tensors' levels tell whether it upsamples or pools."""

    name: str
    source: Tensor
    skipped: Tensor | None
    target: Tensor
    level: int

    @property
    def inputs(self) -> int:
        return self.source.channels + (self.skipped.channels if self.skipped else 0)


def _layers(weights: Mapping[str, LayerWeights]) -> Iterator[Layer]:
    source = Tensor("level 0", BLOCK, 0)
    skipped = [source]
    for index, (name, (_, biases)) in enumerate(weights.items()):
        upsamples, pools = bool(_UPSAMPLES.fullmatch(name)), bool(_POOLS.fullmatch(name))
        level = source.level - upsamples
        slot = f"level {level + 1}" if pools else ("even", "odd")[index % 2]
        target = Tensor(slot, round_up(len(biases), BLOCK), level + pools)
        yield Layer(name, source, skipped[level] if upsamples else None, target, level)
        skipped += [target] * pools
        source = target


def _packed(source: LayerWeights) -> LayerWeights:
    outputs, inputs = source.weights.shape[:2]
    weights = np.zeros((round_up(outputs, BLOCK), round_up(inputs, BLOCK), 3, 3), np.float16)
    biases = np.zeros(len(weights), np.float32)
    weights[:outputs, :inputs], biases[:outputs] = source
    blocks = weights.reshape(len(weights), -1, BLOCK, 3, 3).transpose(1, 0, 4, 3, 2)
    return LayerWeights(np.ascontiguousarray(blocks), biases)


@lru_cache(maxsize=3)  # those of one render
def packed_weights(network: str) -> dict[str, LayerWeights]:
    """By layer, as a `Convolution` has them."""
    return {name: _packed(each) for name, each in load(network).items()}


class UNet:
    def __init__(self, context: Context, convolver: Convolver, name: str) -> None:
        weights = packed_weights(name)
        self._stream, self._convolver = context.stream, convolver
        self.layers = layers = list(_layers(weights))
        self._table = context.array()
        self._rows = CONVOLUTION.zeros(len(layers))
        self._slot_sizes: dict[str, float] = defaultdict(float)
        for row, layer in zip(self._rows, layers, strict=True):
            convolver.kernel(layer.target.channels)
            row["weights"], row["biases"] = (
                context.stream.store(context.memory, each).address for each in weights[layer.name]
            )
            row["source_blocks"] = layer.source.channels // BLOCK
            row["input_blocks"], row["outputs"] = layer.inputs // BLOCK, layer.target.channels
            row["upsamples"] = layer.source.level - layer.level
            row["pools"] = layer.target.level - layer.level
            for slot, size in ((t.slot, t.bytes_for_a_pixel) for t in (layer.source, layer.target)):
                self._slot_sizes[slot] = max(self._slot_sizes[slot], size)
        self.bytes_for_a_pixel = sum(self._slot_sizes.values())
        # Pooling may add almost a whole pixel of the coarsest level to the convolutions' reach.
        self.margin = round_up(sum(1 << each.level for each in layers) + ALIGNMENT - 1, ALIGNMENT)
        """How far from a tile's edge its result is that of the whole image."""

    def place(self, memory: int, width: int, height: int) -> tuple[int, int]:
        """Lays out a tile from that address on. Returns those of the first and last tensor."""
        sizes = (int(each * width * height) for each in self._slot_sizes.values())
        addresses = dict(zip(self._slot_sizes, accumulate(sizes, initial=memory), strict=False))
        rows, layers = self._rows, self.layers
        rows["source"] = [addresses[each.source.slot] for each in layers]
        rows["skipped"] = [addresses[each.skipped.slot] if each.skipped else 0 for each in layers]
        rows["target"] = [addresses[each.target.slot] for each in layers]
        rows["size"] = [(width >> each.level, height >> each.level) for each in layers]
        self._table.write(rows)
        return int(rows["source"][0]), int(rows["target"][-1])

    def layer_by_layer(self) -> Iterator[None]:
        """Runs on the tile that was placed. It yields wherever it may be cancelled."""
        sizes = self._rows["size"].tolist()
        for index, (layer, (width, height)) in enumerate(zip(self.layers, sizes, strict=True)):
            address = self._table.address + index * CONVOLUTION.size
            self._convolver.launch(address, width, height, layer.inputs, layer.target.channels)
            self._stream.work().lap(f"denoise {layer.name}")
            yield

"""Finds a preview's pixels in the earlier frames, and samples those that have found too little."""

from __future__ import annotations

from collections import defaultdict

import numpy as np

from ...film.denoising import guide_passes, with_normals
from ...film.passes import FOR_PREVIEWS
from ...gpu.bindings import address_words
from ...gpu.pipelines import Kernel
from ...gpu.stream import DeviceArray
from ...kernel.features import KernelFeatures
from ...kernel.structs import (
    CHANGE,
    CHANGE_TILE,
    GROUP_SIZE,
    HISTORY,
    HISTORY_TILE,
    HISTORY_TOTALS,
    MAX_PREVIEW_RATE,
    PAST_SAMPLE,
    VEC2,
    VEC3,
    VEC4,
)
from ...kernel.structs.wavefront import LAUNCH
from ...scene import Film, Scene
from ...util.arithmetic import ceil_div, round_up
from ..renderer import Renderer
from ..wavefront import Batch
from .denoiser import DeviceImage
from .film import pass_on_device
from .past_frames import PastFrames

MAX_SAMPLES = 16
"""That a pixel takes in one frame."""
_SEQUENCE_LENGTH = 1 << 16
_BYTES_FOR_A_PIXEL = {
    "motions": 4,
    "means": PAST_SAMPLE.size,
    "changes": VEC2.size,
    "needs": 4,
    "listed_pixels": 4 * (MAX_PREVIEW_RATE + 1),  # each pixel may round its share up
    "color": VEC4.size,
    "albedo": VEC3.size,
    "normal": VEC3.size,
}
_KERNELS = "gather", "needs", "list", "store", "compare", "merge"


class SampleHistory:
    def __init__(self, renderer: Renderer) -> None:
        self._renderer, self._context = renderer, renderer.context
        self.frames = PastFrames(renderer.context)
        self._next_sample = 0
        self._arrays: dict[str, DeviceArray] = defaultdict(
            lambda: DeviceArray(self._context.stream, self._context.working_memory)
        )
        self._record: tuple[KernelFeatures, Kernel] | None = None
        self._kernels = {name: self._context.kernel(f"history_{name}") for name in _KERNELS}

    @property
    def _film(self) -> Film:
        assert self._renderer.scene
        return self._renderer.scene.film

    def sample(self, scene: Scene, now: float, rate: float) -> dict[str, DeviceImage]:
        """Gives the renderer's empty image of `scene` about `rate` paths for each pixel.

        Returns it and its guides by role, averaged with the earlier samples that still hold.
        """
        self.frames.add(scene, self._film, now)
        # Only single samples can be compared, to find the light that an edit has changed.
        most = 1 if self.frames.are_outdated else MAX_SAMPLES
        first = round_up(self._next_sample, most) % _SEQUENCE_LENGTH
        self._next_sample = first + most
        guides = guide_passes(with_normals(scene.denoising))
        row = self._describe(guides | {name: name for name in FOR_PREVIEWS})
        row["paths"] = min(rate, MAX_PREVIEW_RATE) * self._film.pixel_count
        row["first_sample"], row["max_samples"] = first, most
        self._arrays["history"].write(row)
        if paths := self._list_pixels():
            listed, batch = self._arrays["listed_pixels"].address, Batch(paths, first, 1)
            self._renderer.path_tracer.sample_pixels(batch, listed, self.frames.present)
        self._launch("store")
        if self.frames.are_outdated:
            tiles = self._tile_count(CHANGE_TILE, CHANGE_TILE)
            self._launch("compare", ceil_div(tiles, GROUP_SIZE))
        self._launch("merge")
        merged = {role: DeviceImage(self._arrays[role].address, channels=3) for role in guides}
        return merged | {"color": DeviceImage(self._arrays["color"].address)}

    def release(self) -> None:
        self._context.stream.release(*(each.buffer_range for each in self._arrays.values()))
        self._arrays.clear()
        self.frames.release()

    def _tile_count(self, across: int, up: int) -> int:
        width, height = self._film.region[2:]
        return ceil_div(width, across) * ceil_div(height, up)

    def _describe(self, passes: dict[str, str]) -> np.ndarray:
        """Returns a `History`. `passes` has their names by role."""
        arrays, row = self._arrays, np.zeros((), HISTORY.dtype)
        sizes = {name: size * self._film.pixel_count for name, size in _BYTES_FOR_A_PIXEL.items()}
        sizes["tile_changes"] = CHANGE.size * self._tile_count(CHANGE_TILE, CHANGE_TILE)
        for name, size in (sizes | {"totals": HISTORY_TOTALS.size}).items():
            arrays[name].reserve(size)
            row[name] = arrays[name].address
        for role, name in passes.items():
            row[f"{role}_pass"] = pass_on_device(self._renderer, name).values
        tables = self.frames.tables(self._renderer.device_scene.instances)
        for name, table in tables.items():
            row[name] = arrays[name].write(table)
        row["frame_count"], row["moved_count"] = len(self.frames), len(tables["moved_instances"])
        row["is_edited"] = self.frames.are_outdated
        return row

    def _list_pixels(self) -> int:
        """Returns how many paths they take."""
        stream, totals = self._context.stream, self._arrays["totals"].buffer_range
        frame = self._renderer.device_scene.frame()
        frame["film"] = self._renderer.path_tracer.buffers.uniforms
        self._context.bind_frame(frame)
        stream.clear(totals)
        self._record_surfaces()
        self._launch("gather")
        if not self.frames.are_outdated:  # or else all pixels get the same share
            self._launch("needs")
        self._launch("list", self._tile_count(HISTORY_TILE, GROUP_SIZE // HISTORY_TILE))
        return int(stream.download(totals, HISTORY_TOTALS.dtype, 1)["paths"][0])

    def _recording_kernel(self) -> Kernel:
        features, route = self._renderer.plan.features, self._renderer.device_scene.route
        if not self._record or self._record[0] != features:
            self._record = features, route.kernel("kernels/history_record.glsl", features, "path")
        return self._record[1]

    def _record_surfaces(self) -> None:
        pixels, sizes = self._film.pixel_count, self._arrays["launch"]
        groups = ceil_div(pixels, GROUP_SIZE)
        sizes.write(np.array([((groups, 1, 1), (pixels, 1, 1))], LAUNCH.dtype))
        commands = self._context.stream.work()
        arguments = address_words(self._arrays["history"].address)
        self._recording_kernel().launch_indirect(commands, sizes.buffer_range, 0, *arguments)
        commands.next_stage()
        commands.lap("history_record")

    def _launch(self, name: str, groups: int = 0) -> None:
        """By default, with a thread for each pixel."""
        commands, history = self._context.stream.work(), self._arrays["history"].address
        groups = groups or ceil_div(self._film.pixel_count, GROUP_SIZE)
        self._kernels[name].launch(commands, groups, *address_words(history))
        commands.next_stage()
        commands.lap(f"history_{name}")

"""The sums of samples for each pixel, and the image and passes made from them."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

import numpy as np

from ..device_scene.context import Context
from ..errors import OhaoError
from ..film import subpixels
from ..film.filters import filter_offsets
from ..film.pass_layout import PassLayout
from ..film.passes import MILLISECONDS, VARIANCE_SAVED, Pass, PassBuffer
from ..film.render_state import COUNTS, LIGHT, NOISE_SUMS
from ..film.resolve import resolve_passes
from ..gpu.memory import BufferRange
from ..gpu.pipelines import ComputeKernel
from ..gpu.stream import DeviceArray
from ..kernel.structs import (
    FILM,
    GROUP_SIZE,
    NOISE,
    NOISE_TILE,
    PASS_BUFFER,
    VEC4,
    new_frame,
)
from ..scene import Film
from ..scene.bake import covered_tiles
from ..scene.limits import SIDE
from ..util.arithmetic import ceil_div

_PASS_SETTINGS = (
    *("alpha_threshold", "mist", "occlusion_distance"),
    *("guides_follow_reflections", "guides_weigh_roughness"),
)
_PIXELS_AT_ONCE = 1 << 22


def _tile_sizes(width: int, height: int) -> np.ndarray:
    """How many pixels each has, row by row."""
    sides = (
        np.minimum(side - np.arange(0, side, NOISE_TILE), NOISE_TILE) for side in (height, width)
    )
    return np.outer(*sides).ravel().astype(np.uint32)


class RenderBuffers:
    """Arrays that come back are of the film's region, bottom row first."""

    def __init__(self, context: Context) -> None:
        self._context, self._stream = context, context.stream
        names = ("pixels", "tile_starts", "sums", "counts", "noise", "image", "filter_offsets")
        self._tables = {name: self._table() for name in (*names, "pass_buffers")}
        self._sums: dict[PassBuffer, DeviceArray] = {}
        self._film: Film | None = None
        self._milliseconds = 0.0
        self.pixels_left = 0
        """That still take samples."""
        self._tile_sizes = np.zeros(0, np.uint32)
        """How many of those each tile has."""
        self.uniforms = np.zeros((), FILM.dtype)
        self._list_pixels = context.kernel("film_list_pixels")
        self._resolve = context.kernel("film_resolve")
        self._measure_noise = context.kernel("film_measure_noise")

    def _table(self) -> DeviceArray:
        return DeviceArray(self._stream, self._context.working_memory)

    def release(self) -> None:
        tables = [*self._tables.values(), *self._sums.values()]
        self._stream.release(*(each.buffer_range for each in tables))

    def restart(self, film: Film, layout: PassLayout, measures_noise: bool = False) -> None:
        """Makes this an empty film of the given kind."""
        SIDE.check(max(film.width, film.height))
        uniforms, tables, count = self.uniforms, self._tables, film.pixel_count
        is_listed = film == self._film and self.pixels_left == count
        if not is_listed:
            self._film, self._tile_sizes = film, _tile_sizes(*film.region[2:])
            if film.bake:
                self._tile_sizes *= covered_tiles(film, NOISE_TILE).ravel()
            tables["pixels"].reserve(4 * count)
            tables["tile_starts"].reserve(4 * (len(self._tile_sizes) + 1))
            tables["filter_offsets"].write(filter_offsets(film.filter, film.filter_width))
        tables["image"].reserve(VEC4.size * count)
        for name, size in {
            "sums": VEC4.size,
            "counts": 4,
            "noise": NOISE.size * measures_noise,
        }.items():
            self._empty(tables[name], size * count)
        self._restart_sums(layout, count)
        self._describe_pass_buffers(layout)
        if layout.has_subpixels:
            for each in subpixels.BUFFERS:
                uniforms[each.field] = self.address_of(each)
            uniforms["subpixel_taps"] = subpixels.filter_taps(film)
            uniforms["subpixel_share"] = subpixels.SHARE
        self._milliseconds = 0.0
        for name, table in tables.items():
            uniforms[name] = table.address
        uniforms["measures_noise"], uniforms["tile_noise"] = measures_noise, uniforms["image"]
        uniforms["size"], uniforms["region"] = (film.width, film.height), film.region
        uniforms["exposure"], uniforms["transparent"] = film.exposure, film.transparent
        uniforms["clear_glass"] = -1 if film.clear_glass is None else film.clear_glass**2
        for name in _PASS_SETTINGS:
            uniforms[name] = getattr(film.passes, name)
        if not is_listed:
            self._list_pixels_left()

    def _list_pixels_left(self) -> None:
        starts = np.zeros(len(self._tile_sizes) + 1, np.uint32)
        np.cumsum(self._tile_sizes, out=starts[1:])
        self.pixels_left = int(starts[-1])
        self._stream.upload(self._tables["tile_starts"].buffer_range, starts)
        self.launch_over(self._list_pixels, len(self._tile_sizes))
        self._stream.work().next_stage()

    def _empty(self, table: DeviceArray, size: int) -> None:
        table.reserve(size)
        self._stream.clear(table.buffer_range)

    def _restart_sums(self, layout: PassLayout, count: int) -> None:
        wanted = layout.summed_buffers
        self._stream.release(
            *(t.buffer_range for key, t in self._sums.items() if key not in wanted)
        )
        self._sums = {each: self._sums.get(each) or self._table() for each in wanted}
        for each, table in self._sums.items():
            self._empty(table, each.size * count)

    def _describe_pass_buffers(self, layout: PassLayout) -> None:
        rows = []
        for each in layout.pass_buffers:
            sums, place = self.address_of(each), layout.pass_data.places[each.field, each.name]
            rows.append((sums, place, each.width, each.ranks, each.mode, each.batch_kind, 0))
        self._tables["pass_buffers"].write(np.array(rows, PASS_BUFFER.dtype))
        self.uniforms["pass_buffer_count"] = len(rows)
        saved = self._sums.get(VARIANCE_SAVED)
        self.uniforms["variances_saved"] = saved.address if saved else 0

    def add_time(self, seconds: float) -> None:
        """For the Render Time pass, which keeps it in its first pixel."""
        if table := self._sums.get(MILLISECONDS):
            self._milliseconds += 1000 * seconds
            self._stream.upload(table.buffer_range, np.array([self._milliseconds], np.float32))

    def launch_over(self, kernel: ComputeKernel, count: int, *arguments: int) -> None:
        """With a thread for each of `count` items. Its last argument is its first item."""
        self._context.bind_frame(new_frame(film=self.uniforms))
        for first in range(0, count, _PIXELS_AT_ONCE):
            groups = ceil_div(min(count - first, _PIXELS_AT_ONCE), GROUP_SIZE)
            kernel.launch(self._stream.work(), groups, *arguments, first)

    def _download(self, table: DeviceArray, dtype: str, width: int) -> np.ndarray:
        assert self._film
        values = self._stream.download(
            table.buffer_range, np.dtype(dtype), self._film.pixel_count * width
        )
        return values.reshape(self._film.region[3], self._film.region[2], width)

    def image(self) -> np.ndarray:
        """Linear, premultiplied RGBA."""
        self.resolve_image()
        return self._download(self._tables["image"], "f4", 4)

    @property
    def resolved(self) -> BufferRange:
        return self._tables["image"].buffer_range

    def resolve_image(self) -> None:
        """Leaves the image on the GPU, for the kernels that follow."""
        assert self._film
        self.launch_over(self._resolve, self._film.pixel_count)
        self._stream.work().next_stage()

    def address_of(self, pass_buffer: PassBuffer) -> int:
        return self._sums[pass_buffer].address

    def resolve(self, passes: Iterable[Pass], samples: int) -> list[np.ndarray]:
        assert self._film
        arrays, exposure = self._gathered(), self._film.exposure
        return resolve_passes(
            passes, lambda name: self._download(*arrays[name]), self.image, exposure, samples
        )

    def _gathered(self) -> dict[str, tuple[DeviceArray, str, int]]:
        """The arrays that samples add to, with their types and channels."""
        tables = self._tables
        arrays = {LIGHT: (tables["sums"], "f4", 4), COUNTS: (tables["counts"], "u4", 1)}
        if self.uniforms["measures_noise"]:
            arrays[NOISE_SUMS] = tables["noise"], "f4", NOISE.size // 4
        for each, table in self._sums.items():
            arrays[each.key] = table, each.dtype, each.width * each.ranks
        return arrays

    def state(self) -> dict[str, np.ndarray]:
        return {name: self._download(*array) for name, array in self._gathered().items()}

    def restore(self, state: Mapping[str, np.ndarray], samples_done: int) -> None:
        """Of an empty film, to the end of the pass that brought it to `samples_done` samples."""
        assert self._film
        columns, rows = self._film.region[2:]
        for name, (table, dtype, width) in self._gathered().items():
            sums = state.get(name)
            if sums is None or (sums.dtype, sums.shape) != (dtype, (rows, columns, width)):
                raise OhaoError("The saved samples are of another film. Delete the checkpoint.")
            self._stream.upload(table.buffer_range, sums)
        if MILLISECONDS in self._sums:
            self._milliseconds = float(state[MILLISECONDS.key][0, 0, 0])
        self.keep_sampling(state[COUNTS][::NOISE_TILE, ::NOISE_TILE, 0] == samples_done)

    def measure_noise(self) -> tuple[int, int]:
        """Leaves each tile's `TILE_NOISE` in `resolved`. Returns their rows and columns."""
        assert self._film
        columns, rows = (ceil_div(side, NOISE_TILE) for side in self._film.region[2:])
        self.launch_over(self._measure_noise, columns * rows)
        self._stream.work().next_stage()
        return rows, columns

    def pixels_left_by_row(self) -> np.ndarray:
        assert self._film
        height = self._film.region[3]
        heights = _tile_sizes(1, height)
        return (self._tile_sizes.reshape(len(heights), -1).sum(1) // heights).repeat(heights)

    def keep_sampling(self, tiles: np.ndarray) -> None:
        """The pixels of the other tiles take no more samples."""
        is_kept = tiles.ravel()
        if self._tile_sizes[~is_kept].any():
            self._tile_sizes *= is_kept
            self._list_pixels_left()

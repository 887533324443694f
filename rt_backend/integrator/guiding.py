"""What a render learns from its own paths, in the cells of a hash grid.

The visibility cache lets light selection pass over hidden lights (lights/visibility_cache.glsl),
and the guiding field sends bounces to where the light comes from (guiding/mixture.glsl).
Neither can bias the picture, so what an earlier frame has learned costs only noise if it is wrong.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..device_scene.context import Context
from ..film.render_state import Arrays
from ..gpu.bindings import address_words
from ..gpu.pipelines import ComputeKernel
from ..gpu.stream import DeviceArray
from ..kernel.structs import (
    GROUP_SIZE,
    GUIDING_LOBES,
    GUIDING_MIXTURE,
    LOBE_STATISTICS,
    new_frame,
)
from ..scene import Film, Panorama, Scene
from ..scene.bake import view_of_bake
from ..scene.diff import diff_scenes
from ..util.arithmetic import ceil_div, round_up
from .cell_tables import rehashed
from .light_entries import MAX_ENTRIES, LightEntries, same_layout, visibility_cache_for

# After so many samples, what the paths have found is put to use.
UPDATE_SAMPLES = 1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, *(1 << bits for bits in range(7, 16))
_WARM_UPDATE_SAMPLES = 1, 4, *(1 << bits for bits in range(5, 16))
_MAX_TRAINING_SAMPLES = 16  # before each update, and half as many after a warm start
_MIN_SAMPLES_TO_KEEP = 8
_MEMORY, _WARM_MEMORY = 0.5, 0.8  # the share of the guiding field's sums that outlasts an update
_MAX_AGE_IN_A_VIEWPORT = 16  # a preview has too few paths to visit every cell
_SEEN_BY_CAMERA = 1 << 31  # in a key
_CELL_PIXELS = 24
_PIXELS_FOR_A_CELL = 32
_PIXEL_LIMITS = 1 << 17, 1 << 21
_PARTS = "hash_grid", "visibility_cache", "guiding_field"


class _Change(NamedTuple):
    """How far a render trusts what the last one learned."""

    memory: float
    """The share of the guiding field's sums that it keeps."""
    shadow_rays: int
    """The most that an entry counts for, so that a light which has come into view is soon found."""


_CAMERA_MOVED, _EDITED, _RELIT = _Change(1, 256), _Change(0.5, 64), _Change(0.1, 16)


def _cell_count(pixels: int) -> int:
    return round_up(int(np.clip(pixels, *_PIXEL_LIMITS)) // _PIXELS_FOR_A_CELL, 4)


def _bytes_for_a_cell(entry_count: int) -> dict[tuple[str, str], int]:
    """In each table, by the member of the frame that has its address."""
    return {
        ("hash_grid", "keys"): 4,
        ("hash_grid", "claims"): 4,
        ("hash_grid", "ages"): 4,
        ("visibility_cache", "shadow_counts"): 8 * entry_count,
        ("visibility_cache", "occlusions"): 4 * entry_count,
        ("guiding_field", "mixtures"): GUIDING_MIXTURE.size,
        ("guiding_field", "radiances"): 4,
        ("guiding_field", "statistics"): (GUIDING_LOBES + 1) * LOBE_STATISTICS.size,
    }


def max_memory(pixels: int) -> int:
    return _cell_count(pixels) * sum(_bytes_for_a_cell(MAX_ENTRIES).values())


def _pixel_size(scene: Scene) -> tuple[float, float]:
    """About how wide a pixel is at the camera, and how much wider for each metre."""
    camera, across = scene.camera, scene.film.width
    width = abs(camera.window[2] - camera.window[0]) / across
    if isinstance(camera.kind, Panorama):
        return 0, np.pi * width
    return (width, 0.1 / across) if camera.kind == "ORTHOGRAPHIC" else (0, width)


def _view_of(scene: Scene) -> tuple[np.ndarray, float, float]:
    """The viewpoint, and the `_pixel_size`."""
    if scene.film.bake:
        return view_of_bake(scene, _PIXEL_LIMITS[1])
    return scene.camera.transform[:, 3], *_pixel_size(scene)


def _is_coarser(film: Film, finest: Film) -> bool:
    """Whether it shows the same view in fewer pixels, as a viewport's preview does."""
    divider = finest.width / film.width
    return divider > 1 and abs(film.height - finest.height / divider) < 2


def _frame_of(film: Film) -> tuple[object, ...]:
    return film.width, film.height, film.layer, film.view


def _paying(updates: Iterable[int], samples: int) -> list[int]:
    """An update pays only if at least as many samples follow it."""
    return [each for each in updates if 2 * each <= samples]


def _warm_updates(samples: int) -> list[int]:
    """With only the first two, a short frame would leave a moved light unfound for many frames."""
    updates = _paying(_WARM_UPDATE_SAMPLES, samples)
    return updates if len(updates) > 2 else [*updates, *_paying([8], samples)]


def _float_word(value: float) -> int:
    return int(np.float32(value).view(np.uint32))


class Guiding:
    """In a `Context.sequence`, a render goes on from the cells of the last where it can."""

    def __init__(self, context: Context) -> None:
        self._context, self._stream = context, context.stream
        self._frame = new_frame()
        self._tables = {name: self._table() for _, name in _bytes_for_a_cell(0)}
        self._sizes: dict[str, int] = {}
        self._entries, self._entry_sources = LightEntries(context), context.array()
        self._update_visibility = context.kernel("update_visibility")
        self._update_guiding = context.kernel("update_guiding")
        self._carry_cells = context.kernel("carry_cells")
        self._move_counts = context.kernel("move_shadow_counts")
        self._last: Scene | None = None
        """Of the render whose cells the next may take over."""
        self._finest = Film(1, 1)
        """The film that sets the cells' size."""
        self._update_samples: list[int] = []
        self._last_update = 0
        self._is_warm = self._has_trained = False

    def _table(self) -> DeviceArray:
        return DeviceArray(self._stream, self._context.working_memory)

    @property
    def uniforms(self) -> dict[str, np.ndarray]:
        """By their members of the frame."""
        return {part: self._frame[part] for part in _PARTS}

    def restart(self, scene: Scene, lights: np.ndarray) -> None:
        """For an empty image. `lights` is the scene's `Lights` struct."""
        if self._last and self._can_go_on(self._last, scene):
            self._go_on(self._last, scene, lights)
        else:
            self._start_afresh(scene, lights)
        self._last_update = 0

    def resume(self, lights: np.ndarray) -> None:
        """Amid an image, after the light tree may have been built anew."""
        cache = visibility_cache_for(lights)
        if self._cell_count and not same_layout(self._frame["visibility_cache"], cache):
            self._move_entries(cache, self._entries.follow(lights)[0])

    def release(self) -> None:
        self._stream.release(*(each.buffer_range for each in self._tables.values()))

    def _can_go_on(self, last: Scene, scene: Scene) -> bool:
        if self._context.sequence == "viewport" and _is_coarser(scene.film, self._finest):
            return True
        if not self._is_worth_keeping(scene) or _frame_of(scene.film) != _frame_of(self._finest):
            return False
        if _cell_count(scene.film.pixel_count) > 1.5 * self._cell_count:
            return False
        # With the same seed and camera, the noise must stand still, as Cycles' does.
        is_still = scene.camera is last.camera and scene.sampling.seed == last.sampling.seed
        return self._context.sequence == "viewport" or not is_still

    def _is_worth_keeping(self, scene: Scene) -> bool:
        is_long = scene.sampling.samples >= _MIN_SAMPLES_TO_KEEP
        return bool(self._context.sequence) and is_long and not scene.film.bake

    def _start_afresh(self, scene: Scene, lights: np.ndarray) -> None:
        self._frame, self._sizes, self._finest, self._last = new_frame(), {}, scene.film, None
        self._is_warm = self._has_trained = False
        self._update_samples = _paying(UPDATE_SAMPLES, scene.sampling.samples)
        if len(self._update_samples) < 2:  # the first only makes the cells
            self._update_samples = []
            return
        self._frame["hash_grid"]["cell_count"] = _cell_count(scene.film.pixel_count)
        self._frame["visibility_cache"] = visibility_cache_for(lights)
        self._set_view(scene)
        self._empty_tables(*self._tables)
        if self._is_worth_keeping(scene):
            self._entries.follow(lights)
            self._last = scene

    def _go_on(self, last: Scene, scene: Scene, lights: np.ndarray) -> None:
        if self._has_trained:  # a preview, which ended before its first update
            self._update()
        change, cache = _CAMERA_MOVED, visibility_cache_for(lights)
        # A world that follows the camera gets other regions without any edit.
        if diff_scenes(last, scene) or not same_layout(self._frame["visibility_cache"], cache):
            sources, is_relit = self._entries.follow(lights)
            change = _RELIT if is_relit else _EDITED
            self._move_entries(cache, sources)
        is_viewport = self._context.sequence == "viewport"
        self._carry(change, _MAX_AGE_IN_A_VIEWPORT if is_viewport else 1)
        if scene.film.width == self._finest.width:
            self._finest = scene.film
        self._set_view(scene)
        self._last, self._is_warm = scene, change is not _RELIT
        if self._is_warm and not is_viewport:
            self._update_samples = _warm_updates(scene.sampling.samples)
        else:
            self._update_samples = _paying(UPDATE_SAMPLES, scene.sampling.samples)
        self._context.work["guiding_carries"] += 1

    def _set_view(self, scene: Scene) -> None:
        grid = self._frame["hash_grid"]
        grid["viewpoint"], *pixel_size = _view_of(replace(scene, film=self._finest))
        grid["cell_width"], grid["cell_spread"] = np.multiply(_CELL_PIXELS, pixel_size)

    def _empty_tables(self, *names: str) -> None:
        cells, entries = self._cell_count, int(self._frame["visibility_cache"]["entry_count"])
        for (part, name), size in _bytes_for_a_cell(entries).items():
            if name in names:
                table, self._sizes[name] = self._tables[name], cells * size
                table.reserve(cells * size)
                self._stream.clear(table.buffer_range)
                self._frame[part][name] = table.address

    @property
    def _cell_count(self) -> int:
        return int(self._frame["hash_grid"]["cell_count"])

    def _move_entries(self, cache: np.ndarray, sources: np.ndarray) -> None:
        """Lays the visibility cache out anew. `sources` has each entry's old place, or NONE."""
        old = self._frame["visibility_cache"].copy()
        if same_layout(old, cache) and np.array_equal(sources, np.arange(len(sources))):
            return
        counts, self._tables["shadow_counts"] = self._tables["shadow_counts"], self._table()
        self._frame["visibility_cache"] = cache
        self._empty_tables("shadow_counts", "occlusions")
        if old["entry_count"] and cache["entry_count"]:
            addresses = address_words(counts.address, self._entry_sources.write(sources))
            self._launch(self._move_counts, *addresses, int(old["entry_count"]))
        self._stream.release(counts.buffer_range)

    def _carry(self, change: _Change, max_age: int) -> None:
        self._launch(self._carry_cells, _float_word(change.memory), change.shadow_rays, max_age)
        self._weigh_entries()

    def training_intervals(self, samples: range) -> Iterator[range]:
        """Cuts a range of samples where training starts or ends, and makes each update in turn."""
        while samples:
            start = samples.start
            if start in self._update_samples and start > self._last_update:
                if start == 1 and self._is_warm and self._context.sequence == "animation":
                    self._look_for_a_cut()
                self._update()
                self._last_update = start
            following = next((each for each in self._update_samples if each > start), None)
            stop, is_training = samples.stop, False
            if following:
                first = following - _MAX_TRAINING_SAMPLES // (1 + self._is_warm)
                is_training = start >= first
                stop = min(stop, following if is_training else first)
            self._frame["hash_grid"]["is_training"] = is_training
            self._has_trained |= is_training
            yield range(start, stop)
            samples = range(stop, samples.stop)

    def _look_for_a_cut(self) -> None:
        """After one sample. If the camera sees mostly other cells, those left behind make room."""
        keys, claims, ages = map(self._download, ("keys", "claims", "ages"))
        seen_again = np.count_nonzero((keys >= _SEEN_BY_CAMERA) & (ages == 0))
        if self._last and seen_again < np.count_nonzero(claims >= _SEEN_BY_CAMERA) / 2:
            self._carry(_CAMERA_MOVED, max_age=1)
            self._is_warm = False
            self._update_samples = _paying(UPDATE_SAMPLES, self._last.sampling.samples)
            self._context.work["guiding_cuts"] += 1

    def _update(self) -> None:
        memory = _MEMORY
        if self._last and self._is_warm and self._last_update < _MIN_SAMPLES_TO_KEEP:
            memory = _WARM_MEMORY ** (self._last.film.pixel_count / self._finest.pixel_count)
        self._launch(self._update_guiding, _float_word(memory))
        self._weigh_entries()
        self._stream.copy(self._tables["keys"].buffer_range, self._tables["claims"].buffer_range)
        self._has_trained = False

    def _launch(self, kernel: ComputeKernel, *arguments: int) -> None:
        """With a thread for each cell."""
        self._context.bind_frame(self._frame)
        commands = self._stream.work()
        kernel.launch(commands, ceil_div(self._cell_count, GROUP_SIZE), *arguments)
        commands.next_stage()

    def _weigh_entries(self) -> None:
        """After a `_launch`, whose frame it uses."""
        if entries := self._cell_count * int(self._frame["visibility_cache"]["entry_count"]):
            commands = self._stream.work()
            self._update_visibility.launch(commands, ceil_div(entries, GROUP_SIZE))
            commands.next_stage()

    def _download(self, name: str) -> np.ndarray:
        source = self._tables[name].buffer_range
        return self._stream.download(source, np.dtype("u4"), self._sizes[name] // 4)

    def state(self) -> Arrays:
        state = {name: self._download(name) for name, size in self._sizes.items() if size}
        return state | {"last_update": np.array([self._last_update])}

    def restore(self, state: Mapping[str, np.ndarray]) -> None:
        """The cells may be those of another region of the film, or of `joined_cells`."""
        count = np.size(state.get("keys", ()))
        sizes = {name: size // self._cell_count for name, size in self._sizes.items() if size}
        cells = {name: state[name].ravel() for name in sizes.keys() & state.keys()}
        fits = (each.dtype == "u4" and each.nbytes == count * sizes[n] for n, each in cells.items())
        if count and sizes and len(cells) == len(sizes) and all(fits):
            for name, table in rehashed(cells, self._cell_count).items():
                self._stream.upload(self._tables[name].buffer_range, table)
        self._last_update = int(state["last_update"][0]) if "last_update" in state else 0

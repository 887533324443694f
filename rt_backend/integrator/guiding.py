"""What a render learns from its own paths, in the cells of a hash grid.

The visibility cache lets light selection pass over hidden lights (lights/visibility_cache.glsl),
and the guiding field sends bounces to where the light comes from (guiding/mixture.glsl).
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from itertools import accumulate, pairwise

import numpy as np

from ..device_scene.context import Context
from ..film.render_state import Arrays
from ..gpu.stream import DeviceArray
from ..kernel.structs import (
    CACHED_NODES,
    CACHED_SUNS,
    GROUP_SIZE,
    GUIDING_LOBES,
    GUIDING_MIXTURE,
    LOBE_STATISTICS,
    WORLD_REGIONS,
    new_frame,
)
from ..scene import Panorama, Scene
from ..scene.bake import view_of_bake
from ..util.arithmetic import ceil_div, round_up

# After so many samples, what the paths have found is put to use.
UPDATE_SAMPLES = 1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, *(1 << bits for bits in range(7, 16))
_MAX_TRAINING_SAMPLES = 16  # before each update
_CELL_PIXELS = 24
_PIXELS_FOR_A_CELL = 32
_PIXEL_LIMITS = 1 << 17, 1 << 21
_MAX_ENTRIES = WORLD_REGIONS + 4 + CACHED_SUNS + CACHED_NODES
_PARTS = "hash_grid", "visibility_cache", "guiding_field"


def _cell_count(pixels: int) -> int:
    return round_up(int(np.clip(pixels, *_PIXEL_LIMITS)) // _PIXELS_FOR_A_CELL, 4)


def _bytes_for_a_cell(entry_count: int) -> dict[tuple[str, str], int]:
    """In each table, by the member of the frame that has its address."""
    return {
        ("hash_grid", "keys"): 4,
        ("hash_grid", "claims"): 4,
        ("visibility_cache", "shadow_counts"): 8 * entry_count,
        ("visibility_cache", "occlusions"): 4 * entry_count,
        ("guiding_field", "mixtures"): GUIDING_MIXTURE.size,
        ("guiding_field", "radiances"): 4,
        ("guiding_field", "statistics"): (GUIDING_LOBES + 1) * LOBE_STATISTICS.size,
    }


def max_memory(pixels: int) -> int:
    return _cell_count(pixels) * sum(_bytes_for_a_cell(_MAX_ENTRIES).values())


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


def _entry_counts(lights: np.ndarray) -> dict[str, int]:
    """The entries of a cell for each source of light, in order, by the field that locates them."""
    return {
        "regions": int(lights["region_count"]),  # which come first, and so need no field
        "portals_entry": 1,
        "sun_discs_entry": 1,
        "first_sun_entry": min(int(lights["sun_count"]), CACHED_SUNS),
        "first_node_entry": min(int(lights["node_count"]), CACHED_NODES),
    }


def _has_choice(lights: np.ndarray) -> bool:
    kinds = "region", "sun", "emitter", "portal", "sun_disc"
    return sum(int(lights[f"{kind}_count"]) for kind in kinds) > 1


class Guiding:
    def __init__(self, context: Context) -> None:
        self._context, self._stream = context, context.stream
        self._frame = new_frame()
        self._tables = {
            name: DeviceArray(self._stream, context.working_memory)
            for _, name in _bytes_for_a_cell(0)
        }
        self._sizes: dict[str, int] = {}
        self._update_visibility = context.kernel("update_visibility")
        self._update_guiding = context.kernel("update_guiding")
        self._update_samples: list[int] = []
        self._last_update = 0

    @property
    def uniforms(self) -> dict[str, np.ndarray]:
        """By their members of the frame."""
        return {part: self._frame[part] for part in _PARTS}

    def restart(self, scene: Scene, lights: np.ndarray) -> None:
        """Forgets everything. `lights` is the scene's `Lights` struct."""
        self._frame, self._last_update, self._sizes = new_frame(), 0, {}
        # An update pays only if at least as many samples follow it.
        self._update_samples = [
            each for each in UPDATE_SAMPLES if 2 * each <= scene.sampling.samples
        ]
        if len(self._update_samples) < 2:  # the first only makes the cells
            self._update_samples = []
            return
        grid, cache = self._frame["hash_grid"], self._frame["visibility_cache"]
        grid["cell_count"] = cells = _cell_count(scene.film.pixel_count)
        grid["viewpoint"], *pixel_size = _view_of(scene)
        grid["cell_width"], grid["cell_spread"] = np.multiply(_CELL_PIXELS, pixel_size)
        if _has_choice(lights):
            counts = _entry_counts(lights)
            for name, start in zip(list(counts)[1:], accumulate(counts.values()), strict=False):
                cache[name] = start
            cache["entry_count"] = round_up(sum(counts.values()), 4)
        for (part, name), size in _bytes_for_a_cell(int(cache["entry_count"])).items():
            if size:
                table, self._sizes[name] = self._tables[name], cells * size
                table.reserve(cells * size)
                self._stream.clear(table.buffer_range)
                self._frame[part][name] = table.address

    def training_intervals(self, samples: range) -> Iterator[range]:
        """Cuts a range of samples where training starts or ends, and makes each update in turn."""
        updates = self._update_samples
        training = [
            range(max(last, each - _MAX_TRAINING_SAMPLES), each)
            for last, each in pairwise([0, *updates])
        ]
        edges = {edge for each in training for edge in (each.start, each.stop) if edge in samples}
        for start, stop in pairwise(sorted({samples.start, *edges, samples.stop})):
            if start in updates and start > self._last_update:
                self._update()
                self._last_update = start
            self._frame["hash_grid"]["is_training"] = any(start in each for each in training)
            yield range(start, stop)

    def _update(self) -> None:
        self._context.bind_frame(self._frame)
        commands, cells = self._stream.work(), int(self._frame["hash_grid"]["cell_count"])
        if entries := cells * int(self._frame["visibility_cache"]["entry_count"]):
            self._update_visibility.launch(commands, ceil_div(entries, GROUP_SIZE))
        self._update_guiding.launch(commands, ceil_div(cells, GROUP_SIZE))
        commands.next_stage()
        self._stream.copy(self._tables["keys"].buffer_range, self._tables["claims"].buffer_range)

    def state(self) -> Arrays:
        state = {
            name: self._stream.download(self._tables[name].buffer_range, np.dtype("u4"), size // 4)
            for name, size in self._sizes.items()
        }
        return state | {"last_update": np.array([self._last_update])}

    def restore(self, state: Mapping[str, np.ndarray]) -> None:
        for name, size in self._sizes.items():
            if name in state and state[name].nbytes == size:
                self._stream.upload(self._tables[name].buffer_range, state[name])
        self._last_update = int(state["last_update"][0]) if "last_update" in state else 0

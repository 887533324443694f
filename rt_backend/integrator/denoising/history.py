"""Keeps the samples of a viewport's last frames, and finds them again after things have moved."""

from __future__ import annotations

import math
from collections import defaultdict
from dataclasses import dataclass, field, replace

import numpy as np

from ...film.denoising import SPECULAR_ALBEDO, guide_passes, with_normals
from ...gpu.bindings import address_words
from ...gpu.budget import MEBIBYTE
from ...gpu.pipelines import Kernel
from ...gpu.stream import DeviceArray
from ...kernel.features import KernelFeatures
from ...kernel.structs import GROUP_SIZE, HISTORY, PAST_FRAME, PAST_SAMPLE, VEC3, VEC4
from ...kernel.structs.wavefront import LAUNCH
from ...scene import Scene
from ...scene.diff import diff_scenes
from ...scene.transforms import rank
from ...util.arithmetic import ceil_div
from ..renderer import Renderer
from .denoiser import DeviceImage
from .film import pass_on_device
from .reprojection import reprojections, world_to_pixels

MAX_FRAMES = 32
OUTDATED_SECONDS = 0.15
"""How long a frame is kept after an object or a lamp has moved."""
_MAX_MEMORY = 1280 * MEBIBYTE
_MAX_MOVED_INSTANCES = 128  # each costs the host a matrix for each frame
_BYTES_FOR_A_PIXEL = {
    "motions": 4,
    "means": 3 * PAST_SAMPLE.size,
    "changes": 8,
    "color": VEC4.size,
    "albedo": VEC3.size,
    "normal": VEC3.size,
}


@dataclass(eq=False)
class _Frame:
    samples: DeviceArray
    size: tuple[int, int]
    view: np.ndarray
    transforms: dict[str, np.ndarray] = field(default_factory=dict)
    """Where the objects were that have moved since."""
    expiry: float = math.inf


def _look(scene: Scene) -> tuple[object, ...]:
    """The settings that change a sample, and that a `SceneDiff` leaves out."""
    film = replace(scene.film, width=1, height=1, border=None)
    return film, scene.sampling, scene.denoising, scene.camera.aperture


def _are_few(moved: dict[str, np.ndarray]) -> bool:
    return sum(map(len, moved.values())) <= _MAX_MOVED_INSTANCES


class SampleHistory:
    def __init__(self, renderer: Renderer) -> None:
        self._renderer, self._context = renderer, renderer.context
        self._frames: list[_Frame] = []
        """The newest first."""
        self._scene: Scene | None = None
        self._arrays: dict[str, DeviceArray] = defaultdict(self._new_array)
        self._record: tuple[KernelFeatures, Kernel] | None = None
        self._gather = self._context.kernel("history_gather")
        self._merge = self._context.kernel("history_merge")

    def __len__(self) -> int:
        return len(self._frames)

    @property
    def has_outdated_frames(self) -> bool:
        return any(each.expiry < math.inf for each in self._frames)

    def _new_array(self) -> DeviceArray:
        return DeviceArray(self._context.stream, self._context.working_memory)

    def add(self, scene: Scene, now: float) -> dict[str, DeviceImage]:
        """Takes the renderer's image of `scene`, which has one sample and may have a coarser film.

        Returns it and its guides by role, averaged with the earlier samples that still hold.
        """
        assert self._renderer.scene
        film = self._renderer.scene.film
        view = world_to_pixels(scene.camera, film)
        assert view is not None
        self._follow(scene, now)
        kept = [each for each in self._frames if each.expiry > now]
        spare = self._keep(kept[: self._capacity(scene, film.pixel_count) - 1])
        spare.reserve(PAST_SAMPLE.size * film.pixel_count)
        self._frames.insert(0, _Frame(spare, film.region[2:], view))
        self._launch(self._describe(scene, film.pixel_count), film.pixel_count)
        guides = guide_passes(with_normals(scene.denoising))
        merged = {role: DeviceImage(self._arrays[role].address, channels=3) for role in guides}
        return merged | {"color": DeviceImage(self._arrays["color"].address)}

    def release(self) -> None:
        arrays = [*self._arrays.values(), *(each.samples for each in self._frames)]
        self._context.stream.release(*(each.buffer_range for each in arrays))
        self._arrays.clear()
        self._frames, self._scene = [], None

    def _follow(self, scene: Scene, now: float) -> None:
        """Sets the frames to expire that an edit has outdated: at once, unless it was a move."""
        last, self._scene = self._scene, scene
        diff = diff_scenes(last, scene)
        if last is None or (not diff and _look(last) == _look(scene)):
            return
        can_follow = diff.moved_only and _look(last) == _look(scene)
        moved = {key: last.objects[key].transforms for key in diff.objects.changed if can_follow}
        if not (
            can_follow and _are_few(moved) and all((rank(t) == 3).all() for t in moved.values())
        ):
            moved, can_follow = {}, False
        for each in self._frames:
            each.transforms = moved | each.transforms
            is_kept = can_follow and _are_few(each.transforms)
            each.expiry = min(each.expiry, now + OUTDATED_SECONDS * is_kept)

    def _capacity(self, scene: Scene, pixels: int) -> int:
        budget = self._context.device.budget
        held = sum(each.samples.buffer_range.size for each in self._frames)
        memory = min((budget.size - budget.on_gpu.total() + held) // 3, _MAX_MEMORY)
        return max(
            min(memory // (PAST_SAMPLE.size * pixels), MAX_FRAMES, scene.sampling.samples), 1
        )

    def _keep(self, frames: list[_Frame]) -> DeviceArray:
        """Frees the others, but for one whose memory the next frame can take."""
        dropped = [each.samples for each in self._frames if each not in frames]
        self._frames = frames
        self._context.stream.release(*(each.buffer_range for each in dropped[1:]))
        return dropped[0] if dropped else self._new_array()

    def _motions(self, scene: Scene) -> tuple[np.ndarray, np.ndarray]:
        """The rows of the instances that have moved, and their transforms by row and age."""
        instances, moved = self._renderer.device_scene.instances, self._frames[-1].transforms
        # The device may hold an object in parts, which then lose their earlier samples.
        keys = moved.keys() & instances.objects.keys()
        whole = [key for key in keys if len(instances.objects[key].transforms) == len(moved[key])]
        if not whole:
            return np.zeros(0, np.uint32), np.zeros((0, len(self), 3, 4))
        order = list(instances.objects)
        whole.sort(key=order.index)
        rows = np.flatnonzero(np.isin(instances.table["object"], list(map(order.index, whole))))
        by_age = [
            np.concatenate(
                [each.transforms.get(key, scene.objects[key].transforms) for key in whole]
            )
            for each in self._frames
        ]
        return rows.astype(np.uint32), np.stack(by_age, 1)

    def _describe(self, scene: Scene, pixels: int) -> int:
        """Returns the address of the `History`."""
        arrays, row = self._arrays, np.zeros((), HISTORY.dtype)
        for name, size in _BYTES_FOR_A_PIXEL.items():
            arrays[name].reserve(size * pixels)
            row[name] = arrays[name].address
        guides = guide_passes(with_normals(scene.denoising))
        for role, name in (guides | {"specular": SPECULAR_ALBEDO}).items():
            row[f"{role}_pass"] = pass_on_device(self._renderer, name).values
        moved, transforms = self._motions(scene)
        frames = [(each.samples.address, each.size, bool(each.transforms)) for each in self._frames]
        for name, table in {
            "frames": np.array(frames, PAST_FRAME.dtype),
            "reprojections": reprojections(np.stack([f.view for f in self._frames]), transforms),
            "moved_instances": moved,
        }.items():
            row[name] = arrays[name].write(table)
        row["frame_count"], row["moved_count"] = len(frames), len(moved)
        return arrays["history"].write(row)

    def _recording_kernel(self) -> Kernel:
        features, route = self._renderer.plan.features, self._renderer.device_scene.route
        if not self._record or self._record[0] != features:
            self._record = features, route.kernel("kernels/history_record.glsl", features, "path")
        return self._record[1]

    def _launch(self, history: int, pixels: int) -> None:
        renderer, stream, sizes = self._renderer, self._context.stream, self._arrays["launch"]
        groups, arguments = ceil_div(pixels, GROUP_SIZE), address_words(history)
        renderer.path_tracer.buffers.resolve_image()
        frame = renderer.device_scene.frame()
        frame["film"] = renderer.path_tracer.buffers.uniforms
        self._context.bind_frame(frame)
        sizes.write(np.array([((groups, 1, 1), (pixels, 1, 1))], LAUNCH.dtype))
        commands = stream.work()
        self._recording_kernel().launch_indirect(commands, sizes.buffer_range, 0, *arguments)
        commands.next_stage()
        commands.lap("history_record")
        for name, kernel in ("history_gather", self._gather), ("history_merge", self._merge):
            kernel.launch(commands, groups, *arguments)
            commands.next_stage()
            commands.lap(name)

"""A viewport's last frames: how many are kept, until when, and what has moved since each."""

from __future__ import annotations

import math
from dataclasses import dataclass, field, replace

import numpy as np

from ...device_scene.context import Context
from ...device_scene.geometry.instances import Instances
from ...gpu.budget import MEBIBYTE
from ...gpu.stream import DeviceArray
from ...kernel.structs import PAST_FRAME, PAST_SAMPLE
from ...scene import Film, Scene
from ...scene.diff import diff_scenes
from ...scene.transforms import rank
from .reprojection import reprojections, world_to_pixels

MAX_FRAMES = 32
OUTDATED_SECONDS = 0.15
"""How long the last frame is kept after an object or a lamp has moved."""
_MAX_OUTDATED_FRAMES = 5  # they expire in turn: more would outweigh the new light until the end
_MAX_MEMORY = 1280 * MEBIBYTE
_MAX_MOVED_INSTANCES = 128  # each costs the host a matrix for each frame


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


class PastFrames:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._frames: list[_Frame] = []
        """The newest first."""
        self._scene: Scene | None = None

    def __len__(self) -> int:
        return len(self._frames)

    @property
    def are_outdated(self) -> bool:
        """Whether any has light from before an edit."""
        return any(each.expiry < math.inf for each in self._frames)

    @property
    def present(self) -> int:
        """The address of its samples."""
        return self._frames[0].samples.address

    def add(self, scene: Scene, film: Film, now: float) -> None:
        """Makes room for the present frame, whose `film` may be coarser than the scene's."""
        view = world_to_pixels(scene.camera, film)
        assert view is not None
        self._follow(scene, now)
        kept = [each for each in self._frames if each.expiry > now]
        spare = self._keep(kept[: self._capacity(scene, film.pixel_count) - 1])
        spare.reserve(PAST_SAMPLE.size * film.pixel_count)
        self._frames.insert(0, _Frame(spare, film.region[2:], view))

    def tables(self, instances: Instances) -> dict[str, np.ndarray]:
        """By their members of the `History`."""
        moved, transforms = self._motions(instances)
        frames = [(each.samples.address, each.size, bool(each.transforms)) for each in self._frames]
        return {
            "frames": np.array(frames, PAST_FRAME.dtype),
            "reprojections": reprojections(np.stack([f.view for f in self._frames]), transforms),
            "moved_instances": moved,
        }

    def release(self) -> None:
        self._context.stream.release(*(each.samples.buffer_range for each in self._frames))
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
        for age, each in enumerate(self._frames):
            each.transforms = moved | each.transforms
            if not (can_follow and _are_few(each.transforms)):
                each.expiry = now
            elif each.expiry == math.inf:
                each.expiry = now + OUTDATED_SECONDS * (1 - age / _MAX_OUTDATED_FRAMES)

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
        self._frames, stream = frames, self._context.stream
        stream.release(*(each.buffer_range for each in dropped[1:]))
        return dropped[0] if dropped else DeviceArray(stream, self._context.working_memory)

    def _motions(self, instances: Instances) -> tuple[np.ndarray, np.ndarray]:
        """The rows of the instances that have moved, and their transforms by row and age."""
        assert self._scene
        objects, moved = self._scene.objects, self._frames[-1].transforms
        # The device may hold an object in parts, which then lose their earlier samples.
        keys = moved.keys() & instances.objects.keys()
        whole = [key for key in keys if len(instances.objects[key].transforms) == len(moved[key])]
        if not whole:
            return np.zeros(0, np.uint32), np.zeros((0, len(self), 3, 4))
        order = list(instances.objects)
        whole.sort(key=order.index)
        rows = np.flatnonzero(np.isin(instances.table["object"], list(map(order.index, whole))))
        by_age = [
            np.concatenate([each.transforms.get(key, objects[key].transforms) for key in whole])
            for each in self._frames
        ]
        return rows.astype(np.uint32), np.stack(by_age, 1)

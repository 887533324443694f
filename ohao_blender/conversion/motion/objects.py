"""The motion of objects, their instances and their meshes."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from rt_backend.scene import Deformation, Mesh, Object, Scene

from ..geometry.meshes import readable
from ..geometry.particle_hair import HAIR_SUFFIX, ParticleHair
from ..geometry.subdivision import AdaptiveObject
from ..geometry.types import GEOMETRY_TYPES
from .instance_matching import InstancePair, InstanceSnapshot
from .interval import Interval, key_times
from .shapes import (
    Shape,
    ShapeReader,
    by_shapes,
    by_velocity,
    can_change_shape,
    read_velocities,
    shape_of_hair,
)


@dataclass
class _GroupMotion:
    key_count: int = 1
    is_particle: bool = False
    velocities: np.ndarray | None = None
    shape: Shape | None = None
    shapes: dict[float, Shape | None] = field(default_factory=dict)
    hair_shapes: dict[float, Shape | None] = field(default_factory=dict)


class _Tracks:
    """The transforms of the instances that have equally many keys."""

    def __init__(self, rows: np.ndarray, count: int, middle: np.ndarray) -> None:
        self.rows, self.times = rows, key_times(count)
        self.transforms = middle[rows, None].repeat(count, 1)
        self._is_missing = np.zeros((len(rows), count), bool)

    def observe(self, time: float, transforms: np.ndarray, found: np.ndarray) -> None:
        """`found` has each instance's row among `transforms`, or -1.

        As in Cycles, the middle key stands in for a missing one, but the first for the last.
        """
        key, found = self.times.index(time), found[self.rows]
        self._is_missing[:, key] = is_missing = found < 0
        self.transforms[~is_missing, key] = transforms[found[~is_missing]]
        if key == len(self.times) - 1:  # the first came before
            self.transforms[is_missing, key] = self.transforms[is_missing, 0]

    @cached_property
    def moves(self) -> np.ndarray:
        return (self.transforms != self.transforms[:, len(self.times) // 2, None]).any((1, 2, 3))

    @cached_property
    def persists(self) -> np.ndarray:
        """Whether each exists at every key."""
        return ~self._is_missing.any(1)


class ObjectKeys:
    def __init__(
        self, scene: Scene, depsgraph: Any, rows: Mapping[str, np.ndarray], interval: Interval
    ) -> None:
        self._scene, self._depsgraph, self._rows, self._interval = scene, depsgraph, rows, interval
        self._reader = ShapeReader()
        self._deforming: dict[InstancePair, tuple[float, ...]] = {}
        """With the times of their keys, as is the next."""
        self._hairy: dict[InstancePair, tuple[float, ...]] = {}
        self._shapes_now: dict[int, Shape | None] = {}
        self._snapshot = snapshot = InstanceSnapshot(depsgraph, self._describe)
        counts = np.array([group.key_count for group in snapshot.descriptions], int)[
            snapshot.groups
        ]
        self._tracks = {
            count: _Tracks(np.flatnonzero(counts == count), count, snapshot.transforms)
            for count in np.unique(counts).tolist()
        }
        self.key_count = max(self._tracks, default=1)

    def _moving_data(self, instance: Any) -> tuple[int, AbstractContextManager[Any]]:
        """Its address, and the object to read it from. A control mesh moves before it is diced."""
        if adaptive := AdaptiveObject.of(instance, self._depsgraph.mode == "VIEWPORT"):
            return adaptive.data.as_pointer(), adaptive.control()
        return instance.object.data.as_pointer(), readable(instance.object)

    def _shape(self, instance: Any, *, with_normals: bool) -> Shape | None:
        address, opened = self._moving_data(instance)
        if address not in self._shapes_now:
            with opened as source:
                self._shapes_now[address] = self._reader.read(source, with_normals=with_normals)
        return self._shapes_now[address]

    def _describe(self, instance: Any, pair: InstancePair) -> _GroupMotion:
        """As in Cycles, lamps do not blur."""
        if (geometry := GEOMETRY_TYPES.get(instance.object.type)) is None:
            return _GroupMotion()
        owners = instance.instance_object or instance.object, instance.parent
        group = _GroupMotion(
            self._interval.key_count(*owners), instance.particle_system is not None
        )
        if geometry.can_deform and self._interval.may_deform(*owners):
            with self._moving_data(instance)[1] as source:
                group.velocities = read_velocities(source.data)
            if group.velocities is None and can_change_shape(instance, self._depsgraph.scene):
                group.shape = self._shape(instance, with_normals=False)
                self._deforming[pair] = key_times(group.key_count)
            if instance.object.particle_systems and can_change_shape(
                instance, self._depsgraph.scene
            ):
                self._hairy[pair] = key_times(group.key_count)
        return group

    def observe(self, time: float) -> None:
        def shapes_of(instance: Any, pair: InstancePair) -> tuple[Shape | None, Shape | None]:
            """Of its mesh, and of its particle hair."""
            shape = hair = None
            if time in self._deforming.get(pair, ()) and instance.object.type in GEOMETRY_TYPES:
                shape = self._shape(instance, with_normals=True)
            if time in self._hairy.get(pair, ()):
                hair = ParticleHair.of(instance, self._depsgraph)
            return shape, shape_of_hair(hair.positions()) if hair else None

        if time == 0:  # where the first snapshot was taken
            return
        self._shapes_now, first = {}, self._snapshot
        now = InstanceSnapshot(self._depsgraph, shapes_of, first)
        found = first.rows_in(now)
        is_there = found >= 0
        for tracks in self._tracks.values():
            if time in tracks.times:
                tracks.observe(time, now.transforms, found)
        groups, first_rows = np.unique(first.groups[is_there], return_index=True)
        for group, later in zip(groups, now.groups[found[is_there][first_rows]], strict=True):
            motion = first.descriptions[group]
            motion.shapes[time], motion.hair_shapes[time] = now.descriptions[later]

    def _deformation(self, key: str, mesh: Mesh, group: _GroupMotion) -> Deformation | None:
        times = key_times(group.key_count)
        if key.endswith(HAIR_SUFFIX):
            own = shape_of_hair(mesh.positions)
            return by_shapes(mesh, own, [group.hair_shapes.get(t) for t in times])
        if group.velocities is not None:
            return by_velocity(mesh, group.velocities, self._interval.seconds)
        if group.shape is None:
            return None
        return by_shapes(mesh, group.shape, [group.shapes.get(t) for t in times])

    def _moving(self, source: Object, group: _GroupMotion, rows: np.ndarray) -> Object:
        tracks = self._tracks[group.key_count]
        among = tracks.rows.searchsorted(rows)
        if np.count_nonzero(tracks.moves[among]):
            source = replace(source, motion=tracks.transforms[among])
        # Cycles hides a particle that is born or dies in the interval.
        if group.is_particle and not (persists := tracks.persists[among]).all():
            return source.take(persists)
        return source

    def moving_scene(self) -> Scene:
        scene, snapshot = self._scene, self._snapshot
        objects, meshes = dict(scene.objects), dict(scene.meshes)
        for key, rows in self._rows.items():
            if source := scene.objects.get(key):
                group, mesh = snapshot.descriptions[snapshot.groups[rows[0]]], meshes[source.mesh]
                objects[key] = self._moving(source, group, rows)
                if mesh.motion or mesh.voxels:
                    continue
                if motion := self._deformation(key, mesh, group):
                    meshes[source.mesh] = replace(mesh, motion=motion)
        return replace(scene, objects=objects, meshes=meshes)

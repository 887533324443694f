"""The hair of particle systems. Blender's API gives it only one vertex at a time."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from rt_backend.scene import Attribute, Mesh, Strands
from rt_backend.util.color import from_srgb

from ..depsgraph.names import name_of
from .strands import NO_TRIANGLES, HairStyle, measure, measured_attribute

HAIR_SUFFIX = "~hair"
"""Appended to an object's key to make the key of its hair."""
_PAINT = "CORNER", "BYTE_COLOR"
_UP = np.array([0, 0, 1], np.float32)


class _System(NamedTuple):
    modifier: Any
    numbers: range
    """Of the particles that show: the children if there are any, or else the parents."""
    vertex_count: int


def _systems(source: Any, is_final: bool) -> Iterator[_System]:
    for modifier in source.modifiers:
        is_on = modifier.show_render if is_final else modifier.show_viewport
        if modifier.type != "PARTICLE_SYSTEM" or not is_on:
            continue
        system, settings = modifier.particle_system, modifier.particle_system.settings
        if (settings.type, settings.render_type) != ("HAIR", "PATH"):
            continue
        parents, children = len(system.particles), len(system.child_particles)
        if not is_final:
            children = children * settings.display_percentage // 100
        first = parents if children and settings.child_type != "NONE" else 0
        vertex_count = 2 ** (settings.render_step if is_final else settings.display_step) + 1
        vertex_count += settings.kink_extra_steps if settings.kink == "SPIRAL" else 0
        if numbers := range(first, parents + children):
            yield _System(modifier, numbers, vertex_count)


def _world_positions(source: Any, system: _System) -> np.ndarray:
    """(strands, vertices, 3). Past a short hair's end, its tip replaces Blender's zeros."""
    place, count = system.modifier.particle_system.co_hair, system.vertex_count
    floats: list[float] = []
    for number, step in product(system.numbers, range(count)):
        floats += place(source, particle_no=number, step=step)[:]
    positions = np.array(floats, np.float32).reshape(-1, count, 3)
    last_known = np.maximum.accumulate(positions.any(2) * np.arange(count), axis=1)
    return np.take_along_axis(positions, last_known[..., None], 1)


def _radii(settings: Any, fractions: np.ndarray) -> np.ndarray:
    shape = settings.shape
    power = 1 + shape if shape < 0 else 1 / max(1 - shape, 1e-9)
    taper = (1 - fractions).clip(0) ** power
    diameters = settings.tip_radius + taper * (settings.root_radius - settings.tip_radius)
    if settings.use_close_tip:
        diameters[:, -1] = 0
    return 0.5 * settings.radius_scale * diameters


class ParticleHair:
    """The hair of one evaluated object. Valid only during one update."""

    def __init__(self, source: Any, is_final: bool) -> None:
        self.data = source
        is_edited = source.mode in ("EDIT", "PARTICLE_EDIT")
        self._systems = [] if is_edited else list(_systems(source, is_final))

    @classmethod
    def of(cls, instance: Any, depsgraph: Any) -> ParticleHair | None:
        """None unless the instance shows an object that has particles, with its own mesh."""
        source = instance.object
        if source.type != "MESH" or not source.particle_systems or not instance.show_particles:
            return None
        if instance.is_instance and source.data != (source := instance.instance_object).data:
            return None
        return cls(source, depsgraph.mode == "RENDER")

    def _positions(self) -> list[np.ndarray]:
        to_world = np.nan_to_num(np.array(self.data.matrix_world))
        inverse = np.linalg.pinv(to_world[:3, :3]).T
        placed = (_world_positions(self.data, system) for system in self._systems)
        return [((each - to_world[:3, 3]) @ inverse).astype(np.float32) for each in placed]

    def positions(self) -> np.ndarray:
        empty = np.zeros((0, 3), np.float32)
        return np.concatenate([empty, *(each.reshape(-1, 3) for each in self._positions())])

    def convert(self, style: HairStyle) -> Mesh | None:
        if not self._systems:
            return None
        positions, counts = self.positions(), [len(each.numbers) for each in self._systems]
        sizes = np.repeat([each.vertex_count for each in self._systems], counts)
        starts = np.concatenate([[0], sizes.cumsum()]).astype(np.uint32)
        fractions = np.split(measure(positions, starts)[1], starts[np.cumsum(counts)[:-1]])
        settings = [each.modifier.particle_system.settings for each in self._systems]
        radii = [
            _radii(own, part.reshape(count, -1)).ravel()
            for own, part, count in zip(settings, fractions, counts, strict=True)
        ]
        slots = np.repeat([max(each.material - 1, 0) for each in settings], counts)
        strands = Strands(
            style.shape, np.concatenate(radii, dtype=np.float32), starts, style.subdivisions
        )
        return Mesh(positions, NO_TRIANGLES, slots=slots.astype(np.uint32), strands=strands)

    def _at_roots(self, function: str, **layer: int) -> np.ndarray:
        rows: list[tuple[float, ...]] = []
        for modifier, numbers, _ in self._systems:
            system = modifier.particle_system
            lookup, parents = getattr(system, function), system.particles[:]
            rows += (
                lookup(
                    modifier, particle=parents[min(n, len(parents) - 1)], particle_no=n, **layer
                )[:]
                for n in numbers
            )
        return np.array(rows, np.float32)

    def attribute(self, mesh: Mesh, key: str) -> Attribute | None:
        """A hair takes the emitter's value at its root."""
        emitter = self.data.data
        kind, _, name = key.partition(":")
        if kind == "generated":
            assert mesh.strands and mesh.strands.starts is not None
            half = np.array(emitter.texspace_size, np.float32)
            roots = mesh.positions[mesh.strands.starts[:-1]] - np.float32(emitter.texspace_location)
            return Attribute("STRAND", roots / np.where(half, 2 * half, np.inf) + 0.5)
        if kind == "normal":  # it has none, and Cycles then takes Z
            assert mesh.strands and mesh.strands.starts is not None
            return Attribute("STRAND", np.tile(_UP, (len(mesh.strands.starts) - 1, 1)))
        if kind not in ("uv", "named"):
            return measured_attribute(mesh, key)
        for number, layer in enumerate(emitter.uv_layers):
            if layer.active_render if key == "uv:" else name_of(layer) == name:
                return Attribute("STRAND", self._at_roots("uv_on_emitter", uv_no=number))
        paints = [name_of(a) for a in emitter.attributes if (a.domain, a.data_type) == _PAINT]
        if name not in paints:
            return None
        colors = self._at_roots("mcol_on_emitter", vcol_no=paints.index(name))
        return Attribute("STRAND", from_srgb(colors))

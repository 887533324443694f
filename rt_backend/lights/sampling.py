"""Keeps the GPU's light tables in step with the scene."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from ..context import Context
from ..geometry.instances import Instances
from ..geometry.meshes import Meshes
from ..materials import WORLD, Materials, Use
from ..scene import Lamp, Scene
from ..structs import EMITTER, NONE, LightKind, Visibility
from .lamps import lamp_leaves, lamp_rows
from .tree import build_tree
from .triangles import glowing_instances, triangle_lights
from .world import importance_map, map_size


class Lights:
    def __init__(
        self, context: Context, meshes: Meshes, instances: Instances, materials: Materials
    ) -> None:
        self._context, self._meshes, self._instances = context, meshes, instances
        self._materials = materials
        self._frame = context.frame["lights"]
        names = ("lamps", "emitters", "nodes", "instances", "ranks", "world_cdf")
        self._tables = {name: context.table() for name in names}
        self._emitters_state: object = None
        self._world_state: object = None

    def _write(self, name: str, array: np.ndarray) -> None:
        self._frame[name] = self._tables[name].write(array)

    def update_emitters(self, scene: Scene) -> None:
        lamps, instances, materials = (
            list(scene.lamps.values()),
            self._instances,
            self._materials.table,
        )
        glowing = glowing_instances(instances, materials)
        glowing_meshes = set(instances.table["mesh"][glowing].tolist())
        state = (
            lamps,
            [each.source for each in self._meshes.resident.values() if each.row in glowing_meshes],
            [each.tobytes() for each in (glowing, instances.table[glowing], instances.slots)],
            [materials[name].tobytes() for name in ("emission", "flags")],
        )
        if state != self._emitters_state:
            self._build(lamps)
            self._emitters_state = state

    def _lamp_rows(self, lamps: list[Lamp]) -> np.ndarray:
        colors, rows = np.ones((len(lamps), 3)), np.full(len(lamps), NONE)
        for index, lamp in enumerate(lamps):
            if lamp.material:
                use = Use(lamp.material, "LIGHT")
                if (program := self._materials.programs[use]).emission_is_constant:
                    colors[index] = program.emission
                else:
                    rows[index] = self._materials.rows[use]
        made = lamp_rows(lamps, colors, rows)
        # Only shadow rays run a lamp's material, so nothing else may meet such a lamp.
        made["multiple_importance"][made["material"] != NONE] = 0
        made["visibility"][made["material"] != NONE] &= (~Visibility.CAMERA).value
        return made

    def _build(self, lamps: list[Lamp]) -> None:
        rows = self._lamp_rows(lamps)
        suns = int(np.count_nonzero(rows["kind"] == LightKind.SUN))
        local = EMITTER.zeros(len(rows) - suns)
        local["instance"], local["index"] = NONE, np.arange(suns, len(rows))
        triangles = triangle_lights(self._instances, self._meshes, self._materials.table)
        triangles.starts[:, 0] += len(local)
        emitters = np.concatenate([local, triangles.emitters])
        nodes, emitters["node"] = build_tree(
            np.concatenate([lamp_leaves(rows[suns:]), triangles.leaves])
        )
        self._write("lamps", rows)
        self._write("emitters", emitters)
        self._write("nodes", nodes)
        self._write("instances", triangles.starts)
        self._write("ranks", triangles.ranks)
        self._frame["sun_count"], self._frame["emitter_count"] = suns, len(emitters)
        self._context.work["light_builds"] += 1

    def update_world(self, scene: Scene, render_panorama: Callable[[int, int], np.ndarray]) -> None:
        """A world of one colour needs no map: the BSDF's own samples are the best for it."""
        world, program = scene.world, self._materials.programs[WORLD]
        self._frame["world_visibility"] = world.visibility if world else Visibility.ALL
        images = [scene.images[key] for key in sorted(program.needs("image") & scene.images.keys())]
        is_sampled = world and world.sampled and not program.emission_is_constant
        state = is_sampled and world and (world.material, images, world.map_resolution)
        if state == self._world_state:
            return
        self._frame["world_irradiance"] = 0
        if world and is_sampled:
            size = self._frame["world_size"] = map_size(world, images)
            tables, self._frame["world_irradiance"] = importance_map(render_panorama(*size))
            self._write("world_cdf", tables)
            self._context.work["world_maps"] += 1
        self._world_state = state

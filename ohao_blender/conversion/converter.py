"""Turns a depsgraph into a scene."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import bpy
import numpy as np

from rt_backend.scene import Lamp, Mesh, Object, Scene

from . import settings
from .bulk import key_of
from .camera import scene_camera
from .color_spaces import working_space
from .hashes import name_hash
from .images import ImageLibrary
from .lamps import convert_lamp
from .materials import MaterialLibrary
from .meshes import convert_mesh, with_attributes
from .object_attributes import ObjectAttributes
from .trees import TreeReader
from .walk import walk

_UNSUPPORTED = {"CURVES": "hair", "POINTCLOUD": "a point cloud", "VOLUME": "a volume"}
_UNPLACED = np.zeros((0, 3, 4), np.float32)


def convert(depsgraph: bpy.types.Depsgraph) -> Scene:
    """The whole scene as the back end takes it. This needs no GPU."""
    return _Conversion(depsgraph).scene()


class _Conversion:
    def __init__(self, depsgraph: Any) -> None:
        self._depsgraph = depsgraph
        self._warnings: list[str] = []
        self._color_space = working_space()
        self._images = ImageLibrary(self._warnings, depsgraph.scene_eval.frame_current)
        trees = TreeReader(self._images, depsgraph)
        self._materials = MaterialLibrary(trees, self._color_space, False)
        self._attributes = ObjectAttributes(depsgraph)
        self._meshes: dict[str, Mesh | None] = {}
        self._mesh_keys: dict[int, str] = {}
        self._asked: dict[str, set[str]] = {}
        self._keys: dict[str, int] = {}

    def scene(self) -> Scene:
        source = self._depsgraph.scene_eval
        film = settings.film(source)
        camera = scene_camera(source, film.width / film.height, self._warnings)
        objects, lamps = {}, {}
        for placed in walk(self._depsgraph, self._visit):
            key, part = placed.found
            if isinstance(part, Object):
                random = part.random
                if random is None:
                    random = (placed.random_ids / 2**32).astype(np.float32)
                attributes = self._attributes.values(key, placed.rows)
                objects[key] = replace(
                    part, transforms=placed.transforms, random=random, attributes=attributes
                )
            else:
                for index, transform in enumerate(placed.transforms):
                    lamps[f"{key}/{index}"] = replace(part, transform=transform)
        world = self._materials.world(source.world)
        programs = self._materials.programs.values()
        images = self._images.load({key for each in programs for key in each.needs("image")})
        return Scene(
            camera,
            film,
            settings.sampling(source, self._depsgraph.view_layer),
            world,
            {key: mesh for key, mesh in self._meshes.items() if mesh},
            objects,
            self._materials.materials,
            images,
            lamps,
            self._color_space,
            tuple(dict.fromkeys([*self._warnings, *(w for p in programs for w in p.warnings)])),
        )

    def _visit(self, instance: Any) -> tuple[str, Object | Lamp] | None:
        source = instance.object
        if not instance.show_self:
            return None
        if source.type in _UNSUPPORTED:
            what = _UNSUPPORTED[source.type]
            self._warnings.append(f"Object {source.name!r} is {what}, which is not supported.")
        if source.type not in ("MESH", "LIGHT"):  # text, curves and metaballs come again as meshes
            return None
        visibility = settings.object_visibility(source)
        key = key_of(source)
        if instance.is_instance:
            visibility &= settings.object_visibility(instance.parent)
            key = f"{key_of(instance.parent)}/{key}"
        key = self._unique(key)
        if source.type == "LIGHT":
            return key, convert_lamp(
                source, _UNPLACED, self._materials.lamp(source.data), visibility
            )
        materials = [self._materials.surface(slot.material) for slot in source.material_slots]
        materials = materials or [self._materials.surface(None)]
        programs = self._materials.programs
        wanted = {name for each in materials for name in programs[each].needs("attribute")}
        if not (mesh := self._mesh(source, key, wanted)):
            return None
        self._attributes.ask(key, instance, wanted)
        own = getattr(source.original, "ohao", None)
        random = np.array([name_hash(source.name) / 2**32], np.float32)
        return key, Object(
            source.name,
            mesh,
            tuple(materials),
            _UNPLACED,
            None if instance.is_instance else random,
            visibility,
            own.opacity if own else "AUTO",
            tuple(source.color),
            source.pass_index,
            *settings.terminator_offsets(source),
        )

    def _unique(self, key: str) -> str:
        """Geometry Nodes can give one object many meshes."""
        self._keys[key] = count = self._keys.get(key, 0) + 1
        return key if count == 1 else f"{key}#{count}"

    def _mesh(self, source: Any, owner: str, wanted: set[str]) -> str | None:
        """A mesh has the key of the first object that shows it."""
        key = self._mesh_keys.setdefault(source.data.as_pointer(), owner)
        if key not in self._meshes:
            self._meshes[key], self._asked[key] = convert_mesh(source.data), set()
        if (mesh := self._meshes[key]) is None:
            return None
        self._meshes[key] = with_attributes(mesh, source, wanted - self._asked[key])
        self._asked[key] |= wanted
        return key

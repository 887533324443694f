"""The shaders of materials, lamps and the world."""

from __future__ import annotations

from typing import Any

import bpy

from rt_backend.graph.compiler import Program, Target, compile_material
from rt_backend.graph.flatten import OUTPUT_KINDS
from rt_backend.graph.tree import Node, Socket, Tree
from rt_backend.scene import ColorSpace, Material, World

from .bulk import key_of
from .settings import world_visibility
from .trees import TreeReader

_NO_MATERIAL = "default"


def _one_node(target: Target, kind: str, **values: Any) -> Tree:
    inputs = {
        name: Socket("RGBA", value) if isinstance(value, tuple) else Socket("VALUE", value)
        for name, value in values.items()
    }
    output = Node(OUTPUT_KINDS[target], {"Surface": Socket("SHADER", link=("shader", "out"))})
    return Tree({"shader": Node(kind, inputs, {"out": Socket("SHADER")}), "output": output})


def _uses_nodes(owner: Any) -> bool:
    """Since Blender 5.1 everything does."""
    return owner.node_tree is not None and (bpy.app.version >= (5, 1) or owner.use_nodes)


class MaterialLibrary:
    """Converts each shader once, and knows which images and attributes it reads."""

    def __init__(self, trees: TreeReader, color_space: ColorSpace, editable: bool) -> None:
        self._trees, self._color_space, self._editable = trees, color_space, editable
        self.materials: dict[str, Material] = {}
        self.programs: dict[str, Program] = {}

    def _add(self, key: str, material: Material, target: Target) -> None:
        self.materials[key] = material
        self.programs[key] = compile_material(
            material, self._color_space, target, editable=self._editable
        )

    def surface(self, source: Any) -> str:
        key = key_of(source) if source else _NO_MATERIAL
        if key not in self.materials:
            self._add(key, self._surface(source), "MATERIAL")
        return key

    def _surface(self, source: Any) -> Material:
        if source is None:
            return Material("Default", _diffuse((0.8, 0.8, 0.8)))
        return Material(
            source.name,
            self._trees.read(source.node_tree)
            if _uses_nodes(source)
            else _diffuse(source.diffuse_color),
            source.cycles.emission_sampling,
            source.use_transparent_shadow,
            source.cycles.use_bump_map_correction,
            source.pass_index,
            source.displacement_method,
        )

    def lamp(self, light: Any) -> str | None:
        if not _uses_nodes(light):
            return None
        if (key := key_of(light)) not in self.materials:
            self._add(key, Material(light.name, self._trees.read(light.node_tree)), "LIGHT")
        return key

    def world(self, source: Any) -> World | None:
        if source is None:
            return None
        if (key := key_of(source)) not in self.materials:
            plain = _one_node(
                "WORLD", "ShaderNodeBackground", Color=tuple(source.color), Strength=1
            )
            tree = self._trees.read(source.node_tree) if _uses_nodes(source) else plain
            self._add(key, Material(source.name, tree), "WORLD")
        method = source.cycles.sampling_method
        resolution = source.cycles.sample_map_resolution if method == "MANUAL" else None
        return World(self.materials[key], world_visibility(source), method != "NONE", resolution)


def _diffuse(color: Any) -> Tree:
    return _one_node("MATERIAL", "ShaderNodeBsdfDiffuse", Color=tuple(color), Roughness=0)

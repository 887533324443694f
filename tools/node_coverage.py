"""Tries every node that Blender offers in a shader tree, and finds what the compiler ignores.

An input counts as supported if taking it away changes the result, a mode if no other gives the same
result, and an output if there is one. None may cause a warning. Parity scenes check the images.
"""

from __future__ import annotations

import inspect
import itertools
from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from zlib import crc32

import bpy

from ohao_blender.conversion.settings.render import image_limit
from ohao_blender.conversion.shading.decoded_images import DecodedImages
from ohao_blender.conversion.shading.images import ImageLibrary
from ohao_blender.conversion.shading.trees import TreeReader
from rt_backend.graph.expr import Call, Constant, Expr, Table, walk
from rt_backend.graph.lower import HANDLERS, Lowering, lower
from rt_backend.graph.nodes.unsupported import FOREIGN
from rt_backend.graph.sockets import SOCKET_TYPES
from rt_backend.scene import ColorSpace
from rt_backend.scene.node_tree import Node, Socket, Tree

# These mean nothing alone, so tests of whole trees cover them.
_FLATTENED = {"NodeReroute", "NodeGroupInput", "NodeGroupOutput", "NodeFrame", "NodeComment"}
_FLATTENED |= {"ShaderNodeOutputMaterial", "ShaderNodeOutputWorld", "ShaderNodeOutputLight"}
_FLATTENED |= {"ShaderNodeOutputAOV"}
_WIRING = {"ShaderNodeGroup", "GeometryNodeRepeatInput", "GeometryNodeRepeatOutput"}
_WIRING |= {"NodeCombineBundle", "NodeJoinBundle", "GeometryNodeMenuSwitch"}
_WIRING |= {"NodeClosureInput", "NodeClosureOutput", "NodeEvaluateClosure", "NodeSeparateBundle"}
_INHERITED = bpy.types.Node.bl_rna.properties.keys()
_PROFILE = "TILT=NONE\n1 1000 1 3 1 1 2 0 0 0\n1 1 20\n0 45 90\n0\n9 {candelas} 1\n"


@dataclass(frozen=True)
class Finding:
    name: str
    """Blender's identifier without its prefix, such as "BsdfPrincipled"."""
    label: str
    gaps: list[str]
    """Sockets, modes as "property=VALUE", or just "" if the whole node is unsupported."""


@dataclass(frozen=True)
class _Trial:
    outputs: Mapping[str, Hashable]
    warns: bool


def read_tree(source: Any) -> Tree:
    depsgraph = bpy.context.evaluated_depsgraph_get()
    images = ImageLibrary(1, image_limit(depsgraph), DecodedImages())
    return TreeReader(images, depsgraph).read(source)


def _fingerprint(value: Any) -> Hashable:
    if not isinstance(value, Expr):
        return repr(value)
    prints: dict[Expr, int] = {}
    for expr in walk([value]):
        if isinstance(expr, Call):
            prints[expr] = hash((expr.function.template, *(prints[a] for a in expr.arguments)))
        elif isinstance(expr, Constant | Table):
            numbers = expr.value if isinstance(expr, Constant) else expr.values
            prints[expr] = hash(numbers.tobytes())
        else:
            prints[expr] = hash(expr.key)
    return prints[value]


def _try(node: Node, linked: list[str]) -> _Trial:
    """Feeds the `linked` inputs a number each."""
    flat, inputs = {}, dict(node.inputs)
    for key in linked:
        number = 2 + crc32(key.encode()) % 1009 / 200
        flat[f"to {key}"] = Node("ShaderNodeValue", outputs={"Value": Socket("VALUE", number)})
        inputs[key] = replace(inputs[key], link=(f"to {key}", "Value"))
    flat["node"] = replace(node, inputs=inputs)
    flat["end"] = Node(
        "", {key: Socket(s.type, link=("node", key)) for key, s in node.outputs.items()}
    )
    lowering = Lowering("MATERIAL", ColorSpace())
    flows = lower(flat, lowering).arriving
    outputs = {key: (flow.type, _fingerprint(flow.value)) for key, flow in flows.items()}
    return _Trial(outputs, bool(lowering.warnings))


def _linkable(node: Node) -> list[str]:
    return [key for key, s in node.inputs.items() if s.type in SOCKET_TYPES or s.type == "SHADER"]


def modes(source: Any) -> Iterator[dict[str, Any]]:
    """Puts the node into each combination of its menus and checkboxes that a shader tree allows."""
    choices = {
        each.identifier: each.enum_items.keys() if each.type == "ENUM" else [False, True]
        for each in source.bl_rna.properties
        if each.identifier not in _INHERITED and not each.is_readonly
        if each.type == "BOOLEAN" or (each.type == "ENUM" and each.enum_items)
    }
    for values in itertools.product(*choices.values()):
        mode = dict(zip(choices, values, strict=True))
        try:
            for name, value in mode.items():
                if getattr(source, name) != value:
                    setattr(source, name, value)
        except TypeError:
            continue
        yield mode


def _gaps(source: Any) -> list[str]:
    if source.bl_idname in FOREIGN or source.bl_idname not in HANDLERS:
        return [""]
    offered: dict[str, None] = {}
    working: set[str] = set()
    results: list[tuple[dict[str, Any], Hashable]] = []
    for mode in modes(source):
        node = read_tree(source.id_data).nodes[source.name]
        offered |= dict.fromkeys(f"{name}={value}" for name, value in mode.items())
        if _try(node, []).warns:
            continue
        offered |= dict.fromkeys([*node.inputs, *(f"{key} output" for key in node.outputs)])
        linked = [key for key in _linkable(node) if key in working or not _try(node, [key]).warns]
        whole = _try(node, linked)
        working |= {f"{key} output" for key in whole.outputs}
        for key in node.inputs.keys() - working - (set(_linkable(node)) - set(linked)):
            without = replace(node, inputs={k: s for k, s in node.inputs.items() if k != key})
            if _try(without, [each for each in linked if each != key]) != whole:
                working.add(key)
        results.append((mode, tuple(whole.outputs.items())))
    working |= _distinct_modes(results)
    return [each for each in offered if each not in working] if results else [""]


def _distinct_modes(results: list[tuple[dict[str, Any], Hashable]]) -> set[str]:
    """Those that, somewhere, give another result than all earlier values of their property."""
    distinct, seen = set(), set()
    for mode, result in results:
        for name, value in mode.items():
            key = name, tuple(v for other, v in mode.items() if other != name), result
            if key not in seen:
                seen.add(key)
                distinct.add(f"{name}={value}")
    return distinct


def _node_kinds() -> list[str]:
    members = inspect.getmembers(bpy.types, inspect.isclass)
    return [name for name, each in members if issubclass(each, bpy.types.Node)]


def measure_coverage() -> list[Finding]:
    with TemporaryDirectory() as folder:
        profile = Path(folder, "coverage.ies")
        profile.write_text(_PROFILE.format(candelas=5), encoding="utf-8")
        return _measure(profile)


def _measure(profile: Path) -> list[Finding]:
    material = bpy.data.materials.new("Coverage")
    if bpy.app.version < (5, 0):
        material.use_nodes = True
    image = bpy.data.images.new("Coverage", 1, 1)
    text = bpy.data.texts.load(str(profile))  # an external profile takes over its path
    text.from_string(_PROFILE.format(candelas=7))
    findings = []
    for kind in _node_kinds():
        material.node_tree.nodes.clear()
        try:
            source = material.node_tree.nodes.new(kind)
        except RuntimeError:  # not one for shaders
            continue
        if hasattr(source, "image"):
            source.image = image
        if hasattr(source, "ies"):
            source.ies = text
        is_wiring = kind in _FLATTENED or (kind in _WIRING and kind in HANDLERS)
        gaps = [] if is_wiring else _gaps(source)
        findings.append(Finding(kind.partition("Node")[2], source.bl_label, gaps))
    bpy.data.batch_remove([material, image, text])
    return findings

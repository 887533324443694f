"""Node trees as plain data. What the nodes mean is the graph compiler's business."""

from __future__ import annotations

from functools import cache
from typing import Any

import bpy

from rt_backend.graph.tree import Node, Socket, Tree

from .bulk import key_of
from .images import ImageLibrary

_PLAIN = ("BOOLEAN", "INT", "FLOAT", "STRING", "ENUM")


@cache
def _property_names(kind: str) -> tuple[str, ...]:
    """Those that this kind of node adds to any node's."""
    common = bpy.types.Node.bl_rna.properties
    own = getattr(bpy.types, kind, bpy.types.Node).bl_rna.properties
    return tuple(p.identifier for p in own if p.type in _PLAIN and p.identifier not in common)


def _plain(value: Any) -> Any:
    if value is None or isinstance(value, bool | int | float | str):
        return value
    return None if isinstance(value, bpy.types.ID) else tuple(value)


def _socket(source: Any, link: tuple[str, str] | None = None) -> Socket:
    return Socket(source.type, _plain(getattr(source, "default_value", None)), link)


class TreeReader:
    def __init__(self, images: ImageLibrary) -> None:
        self._images = images
        self._groups: dict[str, Tree] = {}

    def read(self, source: Any) -> Tree:
        live = [each for each in source.links if each.is_valid and not each.is_muted]
        links = {
            each.to_socket.as_pointer(): (each.from_node.name, each.from_socket.identifier)
            for each in live
            if each.from_socket.enabled
        }
        used = {each.from_socket.as_pointer() for each in live}
        return Tree({node.name: self._node(node, links, used) for node in source.nodes})

    def _group(self, source: Any) -> Tree:
        if (key := key_of(source)) not in self._groups:
            self._groups[key] = Tree()  # a group that holds itself finds nothing there
            self._groups[key] = self.read(source)
        return self._groups[key]

    def _node(self, node: Any, links: dict[int, tuple[str, str]], used: set[int]) -> Node:
        properties = {name: _plain(getattr(node, name)) for name in _property_names(node.bl_idname)}
        if hasattr(node, "image"):
            properties["image"] = self._images.key_for(node)
            alpha = node.outputs.get("Alpha")
            properties["alpha_is_linked"] = alpha is not None and alpha.as_pointer() in used
        bypass = None
        if node.mute:
            bypass = {
                each.to_socket.identifier: each.from_socket.identifier
                for each in node.internal_links
            }
        group = getattr(node, "node_tree", None)
        return Node(
            node.bl_idname,
            {s.identifier: _socket(s, links.get(s.as_pointer())) for s in node.inputs if s.enabled},
            {s.identifier: _socket(s) for s in node.outputs if s.enabled},
            properties,
            bypass,
            self._group(group) if group else None,
        )

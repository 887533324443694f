"""Turns nodes into expressions, through one handler for each kind of node."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from ..scene import ColorSpace
from .expr import FLOAT, VEC3, Expr, constant
from .flatten import PASS_THROUGH
from .sockets import convert, unlinked
from .tree import Node


@dataclass
class Lowering:
    """What the nodes of one tree share."""

    target: str
    color_space: ColorSpace
    warnings: list[str] = field(default_factory=list)


Outputs = Mapping[str, Expr]
Handler = Callable[["NodeView"], Outputs | Expr]
"""Returns the outputs by identifier, or just the expression if the node has one output."""

HANDLERS: dict[str, Handler] = {}


def handles(*kinds: str) -> Callable[[Handler], Handler]:
    def register(handler: Handler) -> Handler:
        HANDLERS.update(dict.fromkeys(kinds, handler))
        return handler

    return register


@dataclass
class NodeView:
    """A node as its handler sees it: `node["Scale"]` is an input, in the socket's own type."""

    name: str
    node: Node
    linked: dict[str, Expr]
    lowering: Lowering

    def __getitem__(self, key: str) -> Expr:
        if key not in self.linked:
            return unlinked(self.node.inputs[key])
        return self.linked[key]

    def get(self, key: str, default: float | tuple[float, ...]) -> Expr:
        """For inputs that other versions of Blender, or other modes of the node, lack."""
        if key in self.node.inputs:
            return self[key]
        return constant(VEC3 if isinstance(default, tuple) else FLOAT, default)

    def numbered(self, key: str, count: int) -> list[Expr]:
        """The first inputs of those that share a name."""
        return [self[f"{key}_{k:03}" if k else key] for k in range(count)]

    def link_or(self, key: str, implied: Expr) -> Expr:
        """For inputs such as a texture's vector, which mean something else when unlinked."""
        return self.linked.get(key, implied)

    def property(self, key: str, default: Any = None) -> Any:
        return self.node.properties.get(key, default)

    def warn(self, problem: str) -> None:
        self.lowering.warnings.append(f"node {self.name!r} {problem}")


def _unsupported(node: NodeView) -> Outputs:
    """No output is set, so whatever it fed falls back to its own value."""
    kind = node.node.kind.removeprefix("ShaderNode")
    node.warn(f"({kind}) is not supported and was left out")
    return {}


@handles(PASS_THROUGH)
def _pass_through(node: NodeView) -> Outputs:
    socket = node.node.inputs["value"]
    return {"value": node["value"]} if "value" in node.linked or socket.value is not None else {}


def lower(nodes: dict[str, Node], lowering: Lowering) -> NodeView:
    """Takes flattened nodes, and returns the last with its inputs."""
    results: dict[str, Outputs] = {}

    def view(name: str, node: Node) -> NodeView:
        linked = {}
        for key, socket in node.inputs.items():
            if socket.link and (value := results[socket.link[0]].get(socket.link[1])):
                source = nodes[socket.link[0]].outputs[socket.link[1]].type
                if converted := convert(value, source, socket.type, lowering.color_space):
                    linked[key] = converted
        return NodeView(name.replace("\0", " > "), node, linked, lowering)

    *inner, output = nodes.items()
    for name, node in inner:
        result = HANDLERS.get(node.kind, _unsupported)(view(name, node))
        results[name] = (
            result if isinstance(result, Mapping) else dict.fromkeys(node.outputs, result)
        )
    return view(*output)

"""Turns nodes into expressions, through one handler for each kind of node."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from ..scene import ColorSpace
from .expr import FLOAT, INT, VEC3, Expr, Function, constant
from .flatten import PASS_THROUGH
from .operators import dot, multiply, splat
from .shaders import EMISSION, NOTHING
from .tree import Node, Socket

SOCKET_TYPES = {"VALUE": FLOAT, "INT": INT, "BOOLEAN": INT, "VECTOR": VEC3, "RGBA": VEC3}
_to_float = Function("float({0})", FLOAT, fold=lambda x: x)
_to_int = Function("int({0})", INT, fold=lambda x: x)
_is_positive = Function("int({0} > 0.0)", INT, fold=lambda x: x > 0)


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

    def link_or(self, key: str, implied: Expr) -> Expr:
        """For inputs such as a texture's vector, which mean something else when unlinked."""
        return self.linked.get(key, implied)

    def property(self, key: str, default: Any = None) -> Any:
        return self.node.properties.get(key, default)

    def warn(self, problem: str) -> None:
        self.lowering.warnings.append(f"node {self.name!r} {problem}")


def unlinked(socket: Socket) -> Expr:
    if socket.type not in SOCKET_TYPES:
        return NOTHING
    kind = SOCKET_TYPES[socket.type]
    if kind == VEC3:
        return constant(kind, (*(socket.value or ()), 0, 0, 0)[:3])
    return constant(kind, socket.value or 0)


def convert(value: Expr, source: str, target: str, color_space: ColorSpace) -> Expr | None:
    """Between socket types. None means that the link is invalid."""
    if source == target or {source, target} == {"VECTOR", "RGBA"}:
        return value
    if source not in SOCKET_TYPES:
        return None
    if value.type == INT:
        value = _to_float(value)
    if target in ("VECTOR", "RGBA", "SHADER"):
        color = value if value.type == VEC3 else splat(value)
        return EMISSION(color) if target == "SHADER" else color
    if source == "RGBA":
        value = dot(value, constant(VEC3, color_space.luminance))
    elif source == "VECTOR":
        value = multiply(dot(value, (1.0, 1.0, 1.0)), 1 / 3)
    if target == "VALUE":
        return value
    return {"INT": _to_int(value), "BOOLEAN": _is_positive(value)}.get(target)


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

"""Turns a tree into one list of the nodes that feed its output, each after those that feed it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

from .tree import Link, Node, Socket, Tree

PASS_THROUGH = "PassThrough"
"""A node that hands on its one input. Groups and reroutes become these, as they convert types."""

MOST_NODES = 100_000
OUTPUT_KINDS = {
    "MATERIAL": "ShaderNodeOutputMaterial",
    "WORLD": "ShaderNodeOutputWorld",
    "LIGHT": "ShaderNodeOutputLight",
}


class GraphTooLarge(Exception):
    pass


@dataclass(frozen=True, eq=False)
class _Scope:
    """One use of a tree: the material's own, or that of a group node."""

    tree: Tree
    path: str = ""
    caller: Node | None = None
    outer: _Scope | None = None

    def enter(self, name: str, caller: Node) -> _Scope:
        assert caller.group
        return _Scope(caller.group, f"{self.path}{name}\0", caller, self)


_Placed = tuple[str, Node, _Scope]
"""A node's unique name, the node, and the scope that its links refer to."""


def choose_output(tree: Tree, kind: str) -> Node | None:
    """An output meant for Cycles beats one for all engines, and then the active one wins."""

    def rank(node: Node) -> tuple[bool, bool]:
        properties = node.properties
        return properties.get("target") == "CYCLES", properties.get("is_active_output", False)

    outputs = (node for node in tree.nodes.values() if node.kind == kind)
    return max(
        (n for n in outputs if n.properties.get("target") != "EEVEE"), key=rank, default=None
    )


def _find_output(scope: _Scope, kind: str) -> tuple[Node, _Scope] | None:
    """Looks inside groups too, where the tree itself has none."""
    if output := choose_output(scope.tree, kind):
        return output, scope
    groups = (scope.enter(name, node) for name, node in scope.tree.nodes.items() if node.group)
    return next(filter(None, (_find_output(inner, kind) for inner in groups)), None)


def _resolve(scope: _Scope, link: Link) -> tuple[_Placed, str] | None:
    """The node behind a link and its output, or None if the link leads nowhere."""
    name, output = link
    node = scope.tree.nodes.get(name)
    if node is None or output not in node.outputs:
        return None

    def hand_on(socket: Socket | None, source: _Scope) -> tuple[_Placed, str] | None:
        if socket is None:
            return None
        relay = Node(PASS_THROUGH, {"value": socket}, {"value": Socket(socket.type)})
        return (f"{scope.path}{name}\0\0{output}", relay, source), "value"

    if node.bypass is not None:
        return hand_on(node.inputs.get(node.bypass.get(output, "")), scope)
    if node.kind == "NodeReroute":
        (socket,) = node.inputs.values()
        return hand_on(socket, scope) if socket.link else None
    if node.kind == "NodeGroupInput":
        if scope.caller is None or scope.outer is None:
            return None
        return hand_on(scope.caller.inputs.get(output), scope.outer)
    if node.group:
        inner = choose_output(node.group, "NodeGroupOutput")
        return hand_on(inner.inputs.get(output), scope.enter(name, node)) if inner else None
    return (scope.path + name, node, scope), output


def flatten(tree: Tree, target: str) -> dict[str, Node]:
    """The output node comes last. Links that close a loop or lead nowhere are cut."""
    found = _find_output(_Scope(tree), OUTPUT_KINDS[target])
    if found is None:
        return {}
    finished: dict[str, Node] = {}
    open_names: set[str] = set()

    def visit(name: str, node: Node, scope: _Scope) -> Iterator[_Placed]:
        open_names.add(name)
        inputs = {}
        for key, socket in node.inputs.items():
            link = None
            if socket.link and (source := _resolve(scope, socket.link)):
                placed, output = source
                if placed[0] not in open_names:
                    link = placed[0], output
                    if placed[0] not in finished:
                        yield placed
            inputs[key] = replace(socket, link=link) if socket.link else socket
        open_names.remove(name)
        finished[name] = replace(node, inputs=inputs)

    # Generators in place of recursion: a chain of nodes may be longer than Python's stack.
    stack = [visit("", *found)]
    while stack:
        if len(finished) + len(stack) > MOST_NODES:
            raise GraphTooLarge
        if needed := next(stack[-1], None):
            stack.append(visit(*needed))
        else:
            stack.pop()
    return finished

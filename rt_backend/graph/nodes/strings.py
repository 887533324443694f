"""Nodes that work on text. All of it is constant, so none of it reaches a kernel."""

from __future__ import annotations

import re
import string
from typing import Any

import numpy as np

from ..expr import FLOAT, INT, Expr, constant
from ..lower import NodeView, Outputs, handles

_LONGEST = 100_000  # since a repeat zone can double a string with each pass
_DIGITS = string.digits + string.ascii_lowercase
_NUMBER = re.compile(r"-?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|inf(inity)?|nan)", re.IGNORECASE | re.ASCII)
_FIELD = re.compile(r"\{\{|\}\}|\{(\w*)(?::(\D{0,4}\d{0,3}(?:\.(?:\d{1,3}|#+))?\D?))?\}")
_MATCHES = {"Starts With": str.startswith, "Ends With": str.endswith, "Contains": str.__contains__}


@handles("FunctionNodeInputString")
def _string(node: NodeView) -> str:
    return node.property("string")


@handles("FunctionNodeInputSpecialCharacters")
def _special_characters(node: NodeView) -> dict[str, str]:
    return {"Line Break": "\n", "Tab": "\t"}


@handles("FunctionNodeStringLength")
def _length(node: NodeView) -> Expr:
    return constant(INT, len(node.known("String")))


@handles("FunctionNodeFindInString")
def _find(node: NodeView) -> Outputs:
    text, search = node.known("String"), node.known("Search")
    find = {"From Start": text.find, "From End": text.rfind}[node.known("Mode")]
    found, count = (max(find(search), 0), text.count(search)) if search else (0, 0)
    return {"First Found": constant(INT, found), "Count": constant(INT, count)}


@handles("FunctionNodeMatchString")
def _match(node: NodeView) -> Expr:
    return constant(INT, _MATCHES[node.known("Operation")](node.known("String"), node.known("Key")))


@handles("FunctionNodeReplaceString")
def _replace(node: NodeView) -> str:
    text, old, new = (node.known(key) for key in ("String", "Find", "Replace"))
    return text.replace(old, new, _LONGEST // (len(new) or 1))[:_LONGEST] if old else text


@handles("FunctionNodeReverseString")
def _reverse(node: NodeView) -> str:
    return node.known("String")[::-1]


@handles("FunctionNodeSetStringCase")
def _set_case(node: NodeView) -> str:
    change = {"Uppercase": str.upper, "Lowercase": str.lower}[node.known("Case")]
    return change(node.known("String"))


@handles("FunctionNodeSliceString")
def _slice(node: NodeView) -> str:
    start = node.known("Position")
    return node.known("String")[max(start, 0) : max(start + node.known("Length"), 0)]


@handles("FunctionNodeTrimString")
def _trim(node: NodeView) -> str:
    text = node.known("String")
    unwanted = node.known("Characters") + string.whitespace * node.known("Whitespace")
    text = text.lstrip(unwanted) if node.known("Start") else text
    return text.rstrip(unwanted) if node.known("End") else text


@handles("FunctionNodeStringToValue")
def _to_value(node: NodeView) -> Outputs:
    """Reads as much as makes a number."""
    text = node.known("String")
    if {"FLOAT": True, "INT": False}[node.property("data_type")]:
        read = match[0] if (match := _NUMBER.match(text)) else ""
        return {"Value": constant(FLOAT, float(read or 0)), "Length": constant(INT, len(read))}
    base, value, length = node.known("Base"), 0, 0
    match = re.match(f"-?[{_DIGITS[:base]}]{{1,99}}", text.lower()) if 2 <= base <= 36 else None
    if match and -(2**31) <= int(match[0], base) < 2**31:
        value, length = int(match[0], base), len(match[0])
    return {"Value": constant(INT, value), "Length": constant(INT, length)}


@handles("FunctionNodeValueToString")
def _to_string(node: NodeView) -> str:
    value = node.known("Value")
    if {"FLOAT": True, "INT": False}[node.property("data_type")]:
        return f"{value:.{np.clip(node.known('Decimals'), 0, _LONGEST)}f}"
    base = node.known("Base")
    digits = np.base_repr(value, base).lower() if 2 <= base <= 36 else ""
    return digits and digits.zfill(min(node.known("Padding"), _LONGEST))


def _formatted(value: Any, style: str) -> str:
    """Python's styles, and Blender's own, where each # stands for a digit."""
    if hashes := re.fullmatch(r"(#*)(\.#+)?", style) if style else None:
        decimals = len(hashes[2] or ".") - 1
        return f"{value:0{len(style)}.{decimals}f}"
    if isinstance(value, float) and not style:
        return np.format_float_positional(np.float32(value), trim="-")
    return format(value, style)


@handles("FunctionNodeFormatString")
def _format(node: NodeView) -> str:
    """Not `str.format`, which would let the text reach into Python's objects."""
    items = {s.name: node.known(key) for key, s in node.node.inputs.items() if key != "Format"}
    in_order = iter(items.values())

    def fill(field: re.Match[str]) -> str:
        if field[1] is None:
            return field[0][0]
        return _formatted(items[field[1]] if field[1] else next(in_order), field[2] or "")

    try:
        return _FIELD.sub(fill, node.known("Format"))[:_LONGEST]
    except (KeyError, StopIteration, ValueError):
        node.warn("has a format that does not fit its inputs, and gives no text")
        return ""

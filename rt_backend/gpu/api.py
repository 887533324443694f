"""Calls into Vulkan with dicts for structs and lists for arrays.

Arguments become C data only for the length of one call, so no struct can outlive what it points
to. `sType` and the count before an array are filled in.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from ..errors import OUT_OF_HOST_MEMORY, DeviceLost, NotCompiled, OhaoError, OutOfMemory
from .libraries import load_vulkan, vulkan_declarations

NO_DRIVER = (
    "No Vulkan driver was found. Install your GPU's graphics driver, or Mesa's lavapipe to "
    "render on the CPU."
)

ffi = vulkan_declarations()
try:
    vk = load_vulkan(ffi)
except OSError as error:
    raise OhaoError(NO_DRIVER) from error

VULKAN_1_2 = (1 << 22) | (2 << 12)
Handle = Any

_TAGS = {
    name.removeprefix("VK_STRUCTURE_TYPE_").replace("_", ""): value
    for name, value in ffi.typeof("VkStructureType").relements.items()
}

OUT_OF_GPU_MEMORY = "The GPU is out of memory. Close other programs, or use Simplify."
_FAILURES = {
    vk.VK_ERROR_INCOMPATIBLE_DRIVER: (OhaoError, NO_DRIVER),
    vk.VK_ERROR_OUT_OF_DEVICE_MEMORY: (OutOfMemory, OUT_OF_GPU_MEMORY),
    vk.VK_ERROR_OUT_OF_HOST_MEMORY: (OutOfMemory, OUT_OF_HOST_MEMORY),
    vk.VK_ERROR_DEVICE_LOST: (
        DeviceLost,
        "The GPU stopped responding. Render again, or update its driver.",
    ),
}
_NOT_COMPILED = (
    "The graphics driver could not compile a shader. Update it, or choose another route."
)
_DRIVER_ERROR = "The graphics driver reported an error. Try updating it."


def failure(function: str, code: int) -> OhaoError:
    is_compile = function.endswith(("Pipelines", "PipelinesKHR", "ShaderModule"))
    otherwise = (NotCompiled, _NOT_COMPILED) if is_compile else (OhaoError, _DRIVER_ERROR)
    kind, advice = _FAILURES.get(code, otherwise)
    return kind(f"{advice} (vk{function}: {ffi.string(ffi.cast('VkResult', code))})")


class Extension(NamedTuple):
    """A struct for a `pNext`, whose type the signature does not tell."""

    name: str
    fields: dict[str, Any]


@cache
def _members(struct: Any) -> tuple[dict[str, Any], dict[str, str], dict[str, int]]:
    """A struct's member types, the count that goes with each array, and its `sType`."""
    types = {name: field.type for name, field in struct.fields}
    names = list(types)
    counts = {b: a for a, b in pairwise(names) if a.endswith("Count")}
    if "sType" not in types:
        return types, counts, {}
    # From the name: the binding's own constructors have the wrong tag for some structs.
    return types, counts, {"sType": _TAGS[struct.cname.split("Vk", 1)[1].upper()]}


@cache
def _array_of(item: Any) -> Any:
    return ffi.typeof(ffi.getctype(item, "[]"))


def _struct_to_c(fields: dict[str, Any], struct: Any, alive: list[Any]) -> dict[str, Any]:
    types, counts, tag = _members(struct)
    made = tag | fields
    for name, value in fields.items():
        if type(value) is not int:
            made[name] = _to_c(value, types[name], alive)
            if type(value) is list and name in counts:
                made.setdefault(counts[name], len(value))
    return made


def _to_c(value: Any, ctype: Any, alive: list[Any]) -> Any:
    """The most common kinds of value come first."""
    kind = type(value)
    if kind is int or isinstance(value, ffi.CData):
        return value
    if kind is dict:
        if ctype.kind != "pointer":
            return _struct_to_c(value, ctype, alive)
        made = ffi.new(ctype, _struct_to_c(value, ctype.item, alive))
    elif value is None:
        return ffi.NULL
    elif kind is list:
        items = [_to_c(each, ctype.item, alive) for each in value]
        if ctype.kind == "array":
            return items
        made = ffi.new(_array_of(ctype.item), items)
    elif kind is Extension:
        return _to_c(value.fields, ffi.typeof(f"{value.name}*"), alive)
    elif isinstance(value, str):
        made = ffi.new("char[]", value.encode())
    elif isinstance(value, np.ndarray | bytes):
        alive.append(ffi.from_buffer(value))
        made = ffi.cast(ctype, alive[-1])
    else:
        return value
    alive.append(made)
    return made


def new(name: str, **fields: Any) -> Any:
    """A struct for Vulkan to fill in, or for many calls. It keeps nothing else alive."""
    return ffi.new(f"{name}*", _struct_to_c(fields, ffi.typeof(name), []))


def as_dict(struct: Any) -> dict[str, Any]:
    """A copy of a struct's numbers, strings and nested structs."""

    def copy(value: Any) -> Any:
        if not isinstance(value, ffi.CData):
            return value
        ctype = ffi.typeof(value)
        if ctype.kind == "struct":
            return {n: copy(getattr(value, n)) for n, _ in ctype.fields if n != "pNext"}
        if ctype.item.cname == "char":
            return ffi.string(value).decode(errors="replace")
        return [copy(item) for item in value]

    return copy(struct)


class Api:
    """The functions of an instance or a device, without the `vk`. Failures raise."""

    def __init__(self, find: Callable[[Handle, bytes], Any], owner: Handle) -> None:
        self._find, self._owner = find, owner

    def __getattr__(self, name: str) -> Callable[..., Any]:
        address = self._find(self._owner, f"vk{name}".encode())
        if not address:
            raise OhaoError(f"The graphics driver lacks vk{name}. Try updating it.")
        function = ffi.cast(f"PFN_vk{name}", address)
        signature = ffi.typeof(function)
        can_fail, c_data = signature.result.kind == "enum", ffi.CData
        pointers = [(i, each) for i, each in enumerate(signature.args) if each.kind == "pointer"]

        def call(*arguments: Any) -> Any:
            alive: list[Any] = []
            converted = list(arguments)
            for index, ctype in pointers:  # a frame of the viewport makes hundreds of calls
                if not isinstance(arguments[index], c_data):
                    converted[index] = _to_c(arguments[index], ctype, alive)
            result = function(*converted)
            if can_fail and result < 0:
                raise failure(name, result)
            return result

        setattr(self, name, call)
        return call


def fetch(ctype: str, function: Callable[..., Any], *arguments: Any) -> Any:
    """Calls a function whose last parameter receives a handle or a number."""
    result = ffi.new(f"{ctype}*")
    function(*arguments, result)
    return result[0]


def fetch_all(ctype: str, function: Callable[..., Any], *arguments: Any) -> list[Any]:
    """Calls a function that lists things: handles stay handles, structs become dicts."""
    count = ffi.new("uint32_t*")
    function(*arguments, count, None)
    is_struct = ffi.typeof(ctype).kind == "struct"
    tag = _members(ffi.typeof(ctype))[2] if is_struct else None
    items = ffi.new(f"{ctype}[]", [tag] * count[0] if tag else count[0])
    function(*arguments, count, items)
    return [as_dict(item) if is_struct else item for item in items[0 : count[0]]]

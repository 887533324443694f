"""GPU structs as NumPy dtypes, and the GLSL that says the same."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from enum import Enum

import numpy as np


@dataclass(frozen=True)
class GpuType:
    glsl: str
    dtype: np.dtype
    declaration: str = ""
    uses: tuple[GpuType, ...] = field(default=(), repr=False)

    def zeros(self, count: int) -> np.ndarray:
        return np.zeros(count, self.dtype)

    @property
    def size(self) -> int:
        return self.dtype.itemsize

    def offset(self, name: str) -> int:
        assert self.dtype.fields is not None
        return self.dtype.fields[name][1]


FLOAT, UINT, INT = (
    GpuType(n, np.dtype(t)) for n, t in (("float", "f4"), ("uint", "u4"), ("int", "i4"))
)
VEC2, VEC3, VEC4 = (GpuType(f"vec{n}", np.dtype(("f4", (n,)))) for n in (2, 3, 4))
UVEC2, UVEC3, UVEC4 = (GpuType(f"uvec{n}", np.dtype(("u4", (n,)))) for n in (2, 3, 4))
IVEC3 = GpuType("ivec3", np.dtype(("i4", (3,))))
ADDRESS = GpuType("uvec2", np.dtype("u8"))
# NumPy's rows become GLSL's columns, so vectors multiply from the left: `vec4(p, 1) * transform`.
TRANSFORM = GpuType("mat3x4", np.dtype(("f4", (3, 4))))
MATRIX = GpuType("mat3", np.dtype(("f4", (3, 3))))


def struct(name: str, /, **members: GpuType) -> GpuType:
    """GLSL's scalar layout is C's, except that it leaves no padding at the end of a struct.

    Metal does, as C does, so the padding is declared as a last member.
    """
    dtype = np.dtype([(key, member.dtype) for key, member in members.items()], align=True)
    assert dtype.fields is not None
    used = max(place[1] + place[0].itemsize for place in dtype.fields.values())
    declared = members | ({"end_padding": UINT} if used < dtype.itemsize else {})
    body = "".join(f"    {member.glsl} {key};\n" for key, member in declared.items())
    return GpuType(name, dtype, f"struct {name} {{\n{body}}};", tuple(members.values()))


def array(item: GpuType) -> GpuType:
    """The address of an array, which GLSL reads as `name.at[index]`."""
    name = f"{item.glsl[0].upper()}{item.glsl[1:]}Array"
    alignment = min(item.size & -item.size, 16)
    declaration = (
        f"layout(buffer_reference, scalar, buffer_reference_align = {alignment}) "
        f"buffer {name} {{ {item.glsl} at[]; }};"
    )
    return GpuType(name, np.dtype("u8"), declaration, (item,))


def declare_types(*roots: GpuType) -> str:
    """The GLSL of some types and of all that they use, each once."""

    def declarations(each: GpuType) -> list[str]:
        return [line for used in each.uses for line in declarations(used)] + [each.declaration]

    lines = dict.fromkeys(line for root in roots for line in declarations(root))
    return "\n".join(filter(None, lines))


def declare_enum(enum: type[Enum]) -> str:
    """`LightKind.SUN` becomes `LIGHT_KIND_SUN`."""
    prefix = re.sub(r"(?<!^)(?=[A-Z])", "_", enum.__name__).upper()
    members = enum.__members__.items()
    return "\n".join(f"const uint {prefix}_{name} = {member.value}u;" for name, member in members)


def declare_switch(name: str, is_on: bool) -> str:
    """For both `if` and `#if`. Drivers inline a dead branch before they drop it, so large ones
    compile sooner behind `#if`."""
    return f"#define {name} ({int(is_on)} != 0)"

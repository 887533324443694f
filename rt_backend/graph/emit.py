"""Writes a material's kernel, and the words that it and the shading kernel read.

The words are the kernel's values, then a record for each closure: its kind, its weight and its
parameters. A parameter is a constant, or the number of the register where the kernel leaves it.
"""

from __future__ import annotations

from dataclasses import dataclass
from zlib import crc32

import numpy as np

from .expr import BOOL, FLOAT, INT, UINT, VEC3, Call, Constant, Expr, Resource, Table, walk
from .shaders import CLOSURES, Closure, Weighted

_REGISTER = 0xFFC00000  # a NaN that no constant is
_WIDTHS = {FLOAT: 1, VEC3: 3}


@dataclass(frozen=True)
class Code:
    kernel: str | None
    """None when every input of every closure is constant."""
    words: np.ndarray
    resources: dict[int, Resource]
    """The words that the renderer must fill in."""
    first_closure: int
    registers: int


def _bits(value: np.ndarray) -> list[int]:
    if value.dtype == np.float32:
        value = np.where(np.isnan(value), np.float32("nan"), value)
    else:
        value = value.astype(np.int32)
    return value.reshape(-1).view(np.uint32).tolist()


def _literal(expr: Constant) -> str:
    if expr.type == BOOL:
        return str(expr.value.item()).lower()
    numbers = ", ".join(map(str, expr.value.reshape(-1)))
    return f"({numbers})" if expr.type in (FLOAT, INT) else f"{expr.type}({numbers})"


def _kind(closure: Closure) -> int:
    """From the name, so that the shading kernel's source does not depend on import order."""
    return crc32(closure.name.encode())


class _Writer:
    def __init__(self) -> None:
        self.words: list[int] = []
        self.resources: dict[int, Resource] = {}
        self.tables: dict[int, Table] = {}
        self.names: dict[Expr, str] = {}
        self.lines: list[str] = []
        self.files: set[str] = set()

    def operand(self, expr: Expr) -> str:
        """Every use of a value gets a word of its own, so that equal values change no code."""
        if isinstance(expr, Call):
            return self.names[expr]
        if isinstance(expr, Constant) and expr.fixed:
            return _literal(expr)
        position = len(self.words)
        if isinstance(expr, Constant):
            self.words += _bits(expr.value)
            return f"value_{expr.type}(values + {position}u)"
        self.words.append(0)
        if isinstance(expr, Resource):
            self.resources[position] = expr
            return f"value_{UINT}(values + {position}u)"
        self.tables[position] = expr
        return f"(values + value_{UINT}(values + {position}u))"

    def compute(self, call: Call) -> None:
        operands = [self.operand(argument) for argument in call.arguments]
        name = self.names[call] = f"v{len(self.names)}"
        glsl = call.function.template.format(*operands, all=", ".join(operands))
        self.lines.append(f"{call.type} {name} = {glsl};")
        self.files.update(filter(None, [call.function.file]))

    def append_tables(self) -> None:
        starts: dict[Table, int] = {}
        for position, table in self.tables.items():
            if table not in starts:
                starts[table] = len(self.words)
                self.words += _bits(table.values.astype(np.float32))
            self.words[position] = starts[table]

    def source(self) -> str:
        includes = "".join(f'#include "{file}"\n' for file in sorted(self.files))
        body = "".join(f"    {line}\n" for line in self.lines)
        return f"{includes}\nvoid run_graph(ShadingPoint point, uint values) {{\n{body}}}\n"


def emit(closures: list[Weighted]) -> Code:
    writer = _Writer()
    inputs = [expr for each in closures for expr in (each.weight, *each.arguments.values())]
    varying = list(dict.fromkeys(expr for expr in inputs if not isinstance(expr, Constant)))
    for expr in walk(varying):
        if isinstance(expr, Call):
            writer.compute(expr)
    registers: dict[Expr, int] = {}
    count = 0
    for expr in varying:
        registers[expr] = count
        writer.lines.append(f"set_register(point.slot, {count}u, {writer.operand(expr)});")
        count += _WIDTHS[expr.type]
    writer.append_tables()

    words, first_closure = writer.words, len(writer.words)
    for each in closures:
        record: list[int] = []
        for expr in (each.weight, *each.arguments.values()):
            if isinstance(expr, Constant):
                record += _bits(expr.value)
            else:
                record += [_REGISTER + registers[expr] + k for k in range(_WIDTHS[expr.type])]
        words += [_kind(each.closure), len(record) + 2, *record]
    kernel = writer.source() if varying else None
    return Code(kernel, np.array(words, np.uint32), writer.resources, first_closure, count)


def closure_dispatch(used: set[str], features: set[str], lobes: int) -> dict[str, str]:
    """The generated files of a kernel that reads the `used` closures."""
    closures = [CLOSURES[name] for name in sorted(used)]
    files = sorted({str(each.file) for each in closures})
    known = sorted({part.feature for each in CLOSURES.values() for part in each.parts})
    flags = [f"const bool HAS_{name} = {str(name in features).lower()};" for name in known]
    accessors = []
    for _, each in sorted(CLOSURES.items()):
        offset = 0
        for name, kind in each.parameters.items():
            accessors.append(
                f"{kind} {each.name}_{name}(Closure c) {{ return parameter_{kind}(c, {offset}u); }}"
            )
            offset += _WIDTHS[kind]
    adds = [f"case {_kind(c)}u: add_{c.name}(c, weight); break;" for c in closures]
    emitters = [c for c in closures if "emission" in c.parameters]
    emissions = [f"case {_kind(c)}u: return emission_of_{c.name}(c);" for c in emitters]
    kinds = [
        f"const uint CLOSURE_{name.upper()} = {_kind(c)}u;" for name, c in sorted(CLOSURES.items())
    ]
    return {
        "generated/features.glsl": "\n".join(
            [*flags, f"const uint MOST_LOBES = {max(lobes, 1)}u;"]
        ),
        "generated/parameters.glsl": "\n".join([*kinds, *accessors]),
        "generated/closures.glsl": "\n".join(
            [
                *(f'#include "{file}"' for file in files),
                "void add_closure(Closure c, float weight) { switch (c.kind) {",
                *adds,
                "default: break; } }",
                "vec3 closure_emission(Closure c) { switch (c.kind) {",
                *emissions,
                "default: return vec3(0); } }",
            ]
        ),
    }

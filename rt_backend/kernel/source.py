"""Assembles a shader's source from the files in shaders/ and the generated ones."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from enum import Enum
from functools import cache, lru_cache
from itertools import takewhile
from pathlib import Path

from . import structs
from .layout import UVEC4, array, declare_enum, declare_switch, declare_types
from .structs import constants

_PACKAGE = Path(__file__).parents[1]
# A wheel carries the shaders inside the package; a checkout has them beside it.
SHADERS = _PACKAGE / "shaders" if (_PACKAGE / "shaders").is_dir() else _PACKAGE.parent / "shaders"
_INCLUDE = re.compile(r'^#include "(.+)"$', re.MULTILINE)
_PREAMBLE = "#version 460\n#extension GL_GOOGLE_cpp_style_line_directive : require\n"
# Kernels get the addresses of these as arguments.
_OUTSIDE_THE_FRAME = (
    *(structs.WORLD_PATCH, structs.IMAGE_BAND, structs.ERROR_ESTIMATE, UVEC4),
    *(structs.DENOISING_FILTER, structs.CONVOLUTION, structs.HISTORY),
)


def _declarations() -> str:
    numbers = {name: each for name, each in vars(constants).items() if name.isupper()}
    classes = [each for each in vars(structs).values() if isinstance(each, type)]
    return "\n".join(
        [
            *(f"const uint {name} = {number}u;" for name, number in numbers.items()),
            *(declare_enum(each) for each in classes if issubclass(each, Enum) and len(each)),
            declare_types(structs.FRAME, *map(array, _OUTSIDE_THE_FRAME)),
        ]
    )


@cache
def _read(name: str) -> str:
    if name == "generated/structs.glsl":
        return _declarations()
    return (SHADERS / name).read_text(encoding="utf-8")


@lru_cache(maxsize=1024)
def _sections(name: str, text: str) -> list[tuple[str, str]]:
    """Each stretch of a file with its line number, and the file to include after it, if any."""
    parts, line, sections = [*_INCLUDE.split(text), ""], 1, []
    for stretch, include in zip(parts[::2], parts[1::2], strict=True):
        sections.append((f'#line {line} "{name}"\n{stretch}\n', include))
        line += stretch.count("\n")
    return sections


@lru_cache(maxsize=4096)
def _macro_names(text: str) -> frozenset[str]:
    return frozenset(re.findall(r"\b[A-Z][A-Z_]+\b", text))


def read_ahead(is_wanted: Callable[[], bool]) -> None:
    """Fills the caches of `assemble`, for as long as the caller has to wait anyway."""
    names = ["generated/structs.glsl"]
    names += (each.relative_to(SHADERS).as_posix() for each in SHADERS.rglob("*.glsl"))
    for name in takewhile(lambda _: is_wanted(), names):
        for text, _ in _sections(name, _read(name)):
            _macro_names(text)


def _define(name: str, value: int) -> str:
    return declare_switch(name, value) if isinstance(value, bool) else f"#define {name} {value}"


def assemble(
    name: str,
    macros: Mapping[str, int] | None = None,
    generated: Mapping[str, str] | None = None,
) -> str:
    """Each file is included once, whatever `#if` stands around it. `generated` overrides files.

    Only the macros that the source names are defined, so that the others cannot cause a compile.
    """
    included = {""}
    overrides = generated or {}
    pieces: list[str] = []

    def expand(name: str) -> None:
        if name not in included:
            included.add(name)
            for text, include in _sections(
                name, overrides[name] if name in overrides else _read(name)
            ):
                pieces.append(text)
                expand(include)

    expand(name)
    named = frozenset[str]().union(*map(_macro_names, pieces))
    defines = [_define(*macro) for macro in (macros or {}).items() if macro[0] in named]
    return "\n".join([_PREAMBLE, *defines, "".join(pieces)])

"""Assembles a shader's source from the files in shaders/ and the generated ones."""

from __future__ import annotations

import re
from collections.abc import Mapping
from functools import cache, lru_cache
from pathlib import Path

from . import structs
from .layout import UVEC4, VEC2, array, declare_enum, declare_types

_PACKAGE = Path(__file__).parent
# A wheel carries the shaders inside the package; a checkout has them beside it.
SHADERS = _PACKAGE / "shaders" if (_PACKAGE / "shaders").is_dir() else _PACKAGE.parent / "shaders"
_INCLUDE = re.compile(r'^#include "(.+)"$', re.MULTILINE)
_CONSTANTS = (
    "NONE",
    "LEAF",
    "GROUP_SIZE",
    "CONSTANT_BINS",
    "BVH_HEIGHT",
    "WORLD_MATERIAL",
    "NOISE_BLOCK",
    "NOISE_TILE",
    "TOP_KEYS",
    "SHUTTER_STEPS",
    "BRICK",
    "WORLD_REACH",
    "MASK_SIDE",
    "WORLD_REGIONS",
    "LEARNED_SUNS",
    "LEARNED_NODES",
)
_PREAMBLE = "#version 460\n#extension GL_GOOGLE_cpp_style_line_directive : require\n"


@cache
def _read(name: str) -> str:
    if name == "generated/structs.glsl":
        return "\n".join(
            [
                *(f"const uint {key} = {getattr(structs, key)}u;" for key in _CONSTANTS),
                *map(declare_enum, structs.ENUMS),
                declare_types(structs.FRAME, array(VEC2), array(UVEC4)),
            ]
        )
    return (SHADERS / name).read_text(encoding="utf-8")


@lru_cache(maxsize=1024)
def _sections(name: str, text: str) -> list[tuple[str, str]]:
    """Each stretch of a file with its line number, and the file to include after it, if any."""
    parts, line, sections = [*_INCLUDE.split(text), ""], 1, []
    for stretch, include in zip(parts[::2], parts[1::2], strict=True):
        sections.append((f'#line {line} "{name}"\n{stretch}\n', include))
        line += stretch.count("\n")
    return sections


def assemble(
    name: str,
    defines: Mapping[str, int] | None = None,
    generated: Mapping[str, str] | None = None,
) -> str:
    """Each file is included once, whatever `#if` stands around it. `generated` overrides files."""
    included = {""}
    overrides = generated or {}
    pieces = [_PREAMBLE, *(f"#define {k} {int(v)}\n" for k, v in (defines or {}).items())]

    def expand(name: str) -> None:
        if name not in included:
            included.add(name)
            for text, include in _sections(
                name, overrides[name] if name in overrides else _read(name)
            ):
                pieces.append(text)
                expand(include)

    expand(name)
    return "".join(pieces)

"""Assembles a shader's source from the files in shaders/ and the generated ones."""

from __future__ import annotations

import re
from collections.abc import Mapping
from functools import cache
from pathlib import Path

from . import structs
from .layout import VEC2, array, declare_enum, declare_types

_PACKAGE = Path(__file__).parent
# A wheel carries the shaders inside the package; a checkout has them beside it.
SHADERS = _PACKAGE / "shaders" if (_PACKAGE / "shaders").is_dir() else _PACKAGE.parent / "shaders"
_INCLUDE = re.compile(r'^#include "(.+)"$', re.MULTILINE)
_CONSTANTS = ("NONE", "LEAF", "GROUP_SIZE", "BVH_HEIGHT", "WORLD_MATERIAL")
_PREAMBLE = "#version 460\n#extension GL_GOOGLE_cpp_style_line_directive : require\n"


@cache
def _read(name: str) -> str:
    if name == "generated/structs.glsl":
        return "\n".join(
            [
                *(f"const uint {key} = {getattr(structs, key)}u;" for key in _CONSTANTS),
                *map(declare_enum, structs.ENUMS),
                declare_types(structs.FRAME, array(VEC2)),
            ]
        )
    return (SHADERS / name).read_text(encoding="utf-8")


def assemble(
    name: str,
    defines: Mapping[str, int] | None = None,
    generated: Mapping[str, str] | None = None,
) -> str:
    """Each file is included once, whatever `#if` stands around it. `generated` overrides files."""
    included = set()
    overrides = generated or {}

    def expand(name: str) -> str:
        if name in included:
            return ""
        included.add(name)
        text = overrides[name] if name in overrides else _read(name)

        def include(match: re.Match[str]) -> str:
            next_line = text.count("\n", 0, match.end()) + 2
            return f'{expand(match[1])}\n#line {next_line} "{name}"'

        return f'#line 1 "{name}"\n{_INCLUDE.sub(include, text)}'

    macros = "".join(f"#define {key} {int(value)}\n" for key, value in (defines or {}).items())
    return _PREAMBLE + macros + expand(name)

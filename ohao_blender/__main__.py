"""Writes a .blend file's scene as a snapshot, which `ohao render` renders without Blender."""

from __future__ import annotations

import argparse
import sys
from pathlib import Path

import addon_utils
import bpy

from rt_backend.errors import OhaoError
from rt_backend.snapshot import save

from .export import convert_for_render


def _export(source: Path, target: Path) -> None:
    addon_utils.enable(__package__, default_set=True, persistent=True)
    try:
        bpy.ops.wm.open_mainfile(filepath=str(source.resolve()), use_scripts=False)
    except RuntimeError as error:
        reason = str(error).removeprefix("Error: ").strip()
        raise OhaoError(f"{reason}. Give the path of a .blend file.") from error
    assert bpy.context.scene
    scene = convert_for_render(bpy.context.scene)
    for warning in scene.warnings:
        print(f"warning: {warning}", file=sys.stderr)
    save(scene, target)


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m ohao_blender", description=__doc__)
    parser.add_argument("source", type=Path, metavar="IN.blend")
    parser.add_argument("target", type=Path, metavar="OUT.ohao")
    arguments = parser.parse_args()
    try:
        _export(arguments.source, arguments.target)
    except OhaoError as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())

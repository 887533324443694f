"""Writes a .blend file's scene as snapshots, which `ohao render` renders without Blender."""

from __future__ import annotations

import argparse
import os
import re
import signal
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import addon_utils
import bpy

from rt_backend.errors import OUT_OF_HOST_MEMORY, OhaoError
from rt_backend.io.shared_files import SharedFiles
from rt_backend.io.snapshot import SNAPSHOT_FILE, save
from rt_backend.util.files import check_replaceable

from .conversion.cache import ConversionCache
from .conversion.depsgraph.names import find, name_of
from .export import convert_layers, export_warnings

_RANGE = re.compile(r"(-?\d{1,7})(?:(?:\.\.|-)(-?\d{1,7}))?")
_INTERRUPTED = 130
_LAST_HASHES = re.compile(r"#+(?=[^#]*$)")


def _frame_list(text: str) -> list[int]:
    frames: list[int] = []
    for part in text.split(","):
        ends = _RANGE.fullmatch(part.strip())
        if not (ends and (span := range(int(ends[1]), int(ends[2] or ends[1]) + 1))):
            raise argparse.ArgumentTypeError(f"{part!r} is neither a frame nor a range like 1..24")
        frames += span
    return list(dict.fromkeys(frames))


def numbered(target: Path, frame: int) -> Path:
    """As in Blender, the last run of # stands for the number."""
    name = target.name if "#" in target.name else f"{target.stem}.####{target.suffix}"
    return target.with_name(_LAST_HASHES.sub(lambda run: f"{frame:0{len(run[0])}}", name))


def _named(choices: Any, name: str, kind: str) -> Any:
    if (found := find(choices, name)) is None:
        names = ", ".join(map(name_of, choices))
        raise OhaoError(f"There is no {kind} {name!r}. Choose one of: {names}.")
    return found


def _open(source: Path, runs_scripts: bool) -> None:
    addon_utils.enable(__package__, default_set=True, persistent=True)
    try:
        bpy.ops.wm.open_mainfile(filepath=str(source.resolve()), use_scripts=runs_scripts)
    except RuntimeError as error:
        reason = str(error).removeprefix("Error: ").strip()
        raise OhaoError(f"{reason}. Give the path of a .blend file.") from error


@contextmanager
def _exiting_on_interrupt() -> Iterator[None]:
    """For calls into Blender, which prints a callback's KeyboardInterrupt and then goes on."""
    scratch = tempfile.TemporaryDirectory()

    def stop(*_: object) -> None:
        with suppress(OSError):
            scratch.cleanup()
        os._exit(_INTERRUPTED)

    handler = signal.signal(signal.SIGINT, stop)
    folder, tempfile.tempdir = tempfile.tempdir, scratch.name
    try:
        yield
    finally:
        tempfile.tempdir = folder
        scratch.cleanup()
        signal.signal(signal.SIGINT, handler)


def _export(arguments: argparse.Namespace) -> None:
    if arguments.target.suffix.lower() != ".ohao":
        raise OhaoError(f"Cannot write {arguments.target}. A snapshot's name must end in .ohao.")
    with _exiting_on_interrupt():
        _open(arguments.source, arguments.enable_autoexec)
    scene = bpy.context.scene
    assert scene
    if arguments.scene:
        scene = _named(bpy.data.scenes, arguments.scene, "scene")
    if arguments.layer:
        _named(scene.view_layers, arguments.layer, "view layer")
    frames = arguments.frames
    if arguments.animation:
        frames = range(scene.frame_start, scene.frame_end + 1, scene.frame_step)
    reported, cache = set[str](), ConversionCache()
    shared = SharedFiles() if len(frames or ()) > 1 and not arguments.self_contained else None
    for frame in frames or [None]:
        target = arguments.target
        if frame is not None:
            with _exiting_on_interrupt():
                scene.frame_set(frame)
            target = numbered(target, frame)
            with suppress(OSError):  # saving reports the error
                target.parent.mkdir(parents=True, exist_ok=True)
        check_replaceable(target, SNAPSHOT_FILE)
        with _exiting_on_interrupt():
            converted = convert_layers(scene, arguments.layer, cache)
        warnings = export_warnings(scene, converted)
        if bpy.app.autoexec_fail:
            warnings.append("The file's scripts and drivers were not run. If you trust it, add -y.")
        for warning in warnings:
            if warning not in reported:
                print(f"warning: {warning}", file=sys.stderr)
                reported.add(warning)
        save(converted, target, shared=shared)
        print(f"Saved: '{target}'", flush=True)


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m ohao_blender", description=__doc__)
    parser.add_argument("source", type=Path, metavar="IN.blend")
    parser.add_argument("target", type=Path, metavar="OUT.ohao", help="#### is the frame's number")
    add = parser.add_mutually_exclusive_group().add_argument
    add("-f", "--frames", type=_frame_list, metavar="LIST", help="such as 1..24,30")
    add("-a", "--animation", action="store_true", help="the scene's own range of frames")
    parser.add_argument("--self-contained", action="store_true", help="let frames share no file")
    parser.add_argument("-S", "--scene", help="default: the active one")
    parser.add_argument("--layer", default="", help="default: all that are rendered")
    parser.add_argument("-y", "--enable-autoexec", action="store_true", help="run its scripts")
    try:
        signal.signal(signal.SIGINT, signal.default_int_handler)
        _export(parser.parse_args())
    except (OhaoError, MemoryError) as error:
        text = error if isinstance(error, OhaoError) else OUT_OF_HOST_MEMORY
        print(f"error: {text}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return _INTERRUPTED
    return 0


if __name__ == "__main__":
    sys.exit(main())

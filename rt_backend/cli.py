"""Render OHAO snapshots on a Vulkan device, without Blender."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import cache
from pathlib import Path

from .errors import OhaoError
from .image_files import check_writable, write_pictures
from .keeper import Keeper
from .pictures import finished
from .shot import Shot
from .snapshot import load

# Commands import the GPU modules themselves: without a Vulkan loader, the import is the error.


def _warn(warning: str) -> None:
    print(f"warning: {warning}", file=sys.stderr)


def _devices(_: argparse.Namespace) -> int:
    from .gpu.selection import list_devices

    for position, device in enumerate(list_devices()):
        print(f"{position}: {device.name}")
        print(f"   {device.kind}, {device.memory / 2**30:.1f} GiB, {device.driver}")
        for route, reason in device.missing.items():
            print(f"   {route:9}{f'missing: {reason}' if reason else 'available'}")
    return 0


def _render(arguments: argparse.Namespace) -> int:
    from tqdm import tqdm

    check_writable(arguments.output)
    scene = load(arguments.snapshot)
    chosen = {name: getattr(arguments, name) for name in ("samples", "seed", "adaptive_threshold")}
    sampling = replace(scene.sampling, **{k: v for k, v in chosen.items() if v is not None})
    if arguments.denoise is not None:
        scene = replace(scene, denoising=replace(scene.denoising, enabled=arguments.denoise))
    shot = Shot(replace(scene, sampling=sampling), Keeper(arguments.device, "auto", editable=False))
    with ExitStack() as stack:
        opened = cache(lambda: stack.enter_context(tqdm(desc=shot.device, total=sampling.samples)))
        shot.expose(lambda now: opened().update(int(now.fraction * sampling.samples) - opened().n))
    pictures = finished(shot)
    for warning in shot.warnings + shot.setbacks:
        _warn(warning)
    write_pictures(arguments.output, pictures, scene)
    return 0


def _audit(arguments: argparse.Namespace) -> int:
    from .audit import audit, audit_scene

    scene = load(arguments.snapshot) if arguments.snapshot else audit_scene()
    report = audit(scene, arguments.device, arguments.rays)
    print(report)
    return int(report.failed)


def _positive(text: str) -> int:
    if not text.isdecimal() or not 0 < int(text) < 2**31:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 1 to {2**31 - 1}")
    return int(text)


def _threshold(text: str) -> float:
    with suppress(ValueError):
        if 0 <= float(text) <= 1:
            return float(text)
    raise argparse.ArgumentTypeError(f"{text!r} is not a number from 0 to 1")


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="ohao", description=__doc__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    devices = commands.add_parser("devices", help="list the devices and their routes")
    devices.set_defaults(run=_devices)

    render = commands.add_parser("render", help="render a snapshot")
    render.add_argument("snapshot", type=Path, metavar="IN.ohao")
    render.add_argument("-o", "--output", type=Path, required=True, help=".exr, .png or .npy")
    render.add_argument("--samples", type=_positive, help="default: the file's")
    render.add_argument("--seed", type=int, help="default: the file's")
    render.add_argument(
        "--adaptive-threshold", type=_threshold, metavar="T", help="0 is off. Default: the file's"
    )
    render.add_argument(
        "--denoise", action=argparse.BooleanOptionalAction, help="default: the file's"
    )
    render.set_defaults(run=_render)

    audit = commands.add_parser("audit", help="check every route against an exhaustive search")
    audit.add_argument("snapshot", type=Path, nargs="?", help="default: a built-in scene")
    audit.add_argument("--rays", type=_positive, help="default: what a few seconds allow")
    audit.set_defaults(run=_audit)
    for each in (render, audit):
        each.add_argument("--device", default="", help="a number from `devices`, or part of a name")
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    parsed = _parser().parse_args(arguments)
    try:
        return int(parsed.run(parsed))
    except OhaoError as error:
        print(f"error: {error}", file=sys.stderr)
    except MemoryError:
        print("error: The computer is out of memory. Close other programs.", file=sys.stderr)
    except KeyboardInterrupt:
        return 130
    return 1

"""Render OHAO snapshots on a Vulkan device, without Blender."""

from __future__ import annotations

import argparse
import glob
import io
import os
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from .errors import OUT_OF_HOST_MEMORY, OhaoError
from .farm.frames import Finish, FrameTask, Watch
from .farm.outputs import as_pattern, check_distinct, is_finished, output_files, output_paths
from .farm.sequence import render_sequence
from .io.snapshot import load_all
from .jobs.group_cache import ALL
from .jobs.status import Status
from .scene import Scene

# Commands import the GPU modules themselves: without a Vulkan loader, the import is the error.

_CHECKPOINT_SECONDS = 60.0

_Files = dict[Path, list[Path]]
"""What each frame writes, by its output."""


def _complain(error: OhaoError | MemoryError, subject: str = "") -> None:
    text = OUT_OF_HOST_MEMORY if isinstance(error, MemoryError) else error
    print(f"error: {subject}{text}", file=sys.stderr)


def _devices(_: argparse.Namespace) -> int:
    from .gpu.selection import list_devices

    for position, device in enumerate(list_devices()):
        print(f"{position}: {device.name}")
        print(f"   {device.kind}, {device.memory / 2**30:.1f} GiB, {device.driver}")
        for route, reason in device.missing.items():
            fault = device.verdicts.get(route)
            state = f"missing: {reason}" if reason else f"failed: {fault}" if fault else "available"
            print(f"   {route:9}{state}")
    return 0


def _render_here(render: Callable[[Watch], Finish]) -> Finish:
    """Prints warnings at once, so that the user can stop early. The result has those left."""
    from tqdm import tqdm

    bar: Any = None
    current: Scene | None = None
    shown: set[str] = set()

    def watch(scene: Scene, status: Status) -> None:
        nonlocal bar, current
        for _, text in status.warnings:
            if text not in shown:
                tqdm.write(f"warning: {text}", sys.stderr)
                shown.add(text)
        assert status.progress
        total = status.progress.total_samples
        done = int(status.progress.fraction * total)
        if scene is not current:  # each layer and view has its own bar
            if bar is not None:
                bar.close()
            current = scene
            bar = tqdm(
                None, status.device, total, initial=done, unit="sample", postfix=status.memory
            )
        bar.update(max(done - bar.n, 0))

    try:
        finish = render(watch)
        return lambda: [each for each in finish() if each not in shown]
    finally:
        if bar is not None:
            bar.close()


class _Report:
    """Tells how each frame has ended. One that fails does not stop the others."""

    def __init__(self, files: _Files) -> None:
        self._files, self._ended, self._failures = files, 0, 0

    def add(self, frame: FrameTask, finish: Finish) -> None:
        from tqdm import tqdm  # the next frame's bar may be showing

        self._ended, count = self._ended + 1, len(self._files)
        subject = f"{frame.snapshot.name}: " if count > 1 else ""
        try:
            for warning in finish():
                tqdm.write(f"warning: {subject}{warning}", sys.stderr)
            for path in self._files[frame.output]:
                tqdm.write(f"Saved: '{path}' ({self._ended} of {count})", sys.stdout)
            sys.stdout.flush()
        except (OhaoError, MemoryError) as error:
            with tqdm.external_write_mode(sys.stderr):
                _complain(error, subject)
            self._failures += 1

    def exit_status(self) -> int:
        if self._failures and (count := len(self._files)) > 1:
            raise OhaoError(
                f"{self._failures} of {count} frames failed. The same command renders only those."
            )
        return int(self._failures > 0)


def _expanded(pattern: str) -> list[Path]:
    """The shells of Windows leave `*` and `?` to the program, and brackets are plain there."""
    matches = [] if os.path.exists(pattern) else glob.glob(pattern.replace("[", "[[]"))
    return [Path(each) for each in sorted(matches) or [pattern]]


def _frames(arguments: argparse.Namespace) -> tuple[list[FrameTask], _Files]:
    """The frames that are left to render, and their files."""
    chosen = {name: getattr(arguments, name) for name in ("samples", "seed", "adaptive_threshold")}
    sampling = {name: value for name, value in chosen.items() if value is not None}
    settings = sampling, arguments.denoise, arguments.checkpoint, tuple(arguments.device)
    snapshots = [path for each in arguments.snapshots for path in _expanded(each)]
    outputs = output_paths(arguments.output, snapshots)
    frames = [FrameTask(a, b, *settings) for a, b in zip(snapshots, outputs, strict=True)]
    skips = as_pattern(arguments.output) and not arguments.overwrite
    files, done = {each: [each] for each in outputs}, set()
    for frame in frames:
        with suppress(OhaoError):  # the frame's render will report it
            snapshot = frame.read(only_settings=True)
            files[frame.output] = list(output_files(frame.output, snapshot.scenes))
            if skips and is_finished(frame.output, snapshot):
                done.add(frame.output)
    check_distinct(path for paths in files.values() for path in paths)
    left = [each for each in frames if each.output not in done]
    if skipped := len(frames) - len(left):
        print(f"Skipping {skipped} of {len(frames)} frames as finished. --overwrite redoes them.")
    return left, {each.output: files[each.output] for each in left}


def _check_devices(names: Sequence[str]) -> None:
    """A render would go on without a misspelt one."""
    from .gpu.selection import choose_adapter, list_devices

    devices = list_devices()
    for name in set(names) - {ALL}:
        choose_adapter(devices, name)


def _render(arguments: argparse.Namespace) -> int:
    is_spread = arguments.scheduler or arguments.workers
    if arguments.split and not is_spread:
        raise OhaoError("--split needs a cluster. Add --workers or --scheduler.")
    if len(arguments.device) > 1 and not is_spread:
        _check_devices(arguments.device)
    frames, files = _frames(arguments)
    report = _Report(files)
    if not (frames and is_spread):
        render_sequence(frames, _render_here, report.add)
        return report.exit_status()
    from .farm.cluster import connect, local_cluster, spread

    workers = arguments.workers
    with local_cluster(workers) if workers else connect(arguments.scheduler) as client:
        if not client.nthreads():
            print("The cluster has no workers yet. Waiting for one.", flush=True)
        for frame, finish in spread(client, frames, arguments.split):
            report.add(frame, finish)
    return report.exit_status()


def _audit(arguments: argparse.Namespace) -> int:
    from .audit import audit, audit_scene

    scene = load_all(arguments.snapshot)[0] if arguments.snapshot else audit_scene()
    report = audit(scene, arguments.device, arguments.rays)
    print(report)
    return int(report.failed)


def _check(arguments: argparse.Namespace) -> int:
    from .audit.check import check

    report = check(arguments.device)
    print(report)
    return int(report.failed)


def _positive(text: str) -> int:
    if not text.isdecimal() or not 0 < int(text) < 2**31:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 1 to {2**31 - 1}")
    return int(text)


def _up_to(most: int) -> Callable[[str], float]:
    def number(text: str) -> float:
        with suppress(ValueError):
            if 0 <= float(text) <= most:
                return float(text)
        raise argparse.ArgumentTypeError(f"{text!r} is not a number from 0 to {most}")

    return number


def _add_render_options(render: argparse.ArgumentParser) -> None:
    add = render.add_argument
    add("snapshots", nargs="+", metavar="IN.ohao")
    add(
        "-o",
        "--output",
        required=True,
        help="a .exr, .png or .npy file. For many: a folder, or a name with {name} in it",
    )
    add("--overwrite", action="store_true", help="of many frames, redo those that are finished")
    add(
        "--checkpoint",
        type=_up_to(86400),
        nargs="?",
        const=_CHECKPOINT_SECONDS,
        metavar="SECONDS",
        help="save the samples this often (default: 60), and go on from those saved before",
    )
    add = render.add_argument_group("in place of the snapshot's settings").add_argument
    add("--samples", type=_positive)
    add("--seed", type=int)
    add("--adaptive-threshold", type=_up_to(1), metavar="T", help="0 is off")
    add("--denoise", action=argparse.BooleanOptionalAction)
    farm = render.add_argument_group("many GPUs and machines")
    farm.add_argument(
        "--device",
        action="append",
        default=[],
        help="a number from `devices`, part of a name, or `all`. Several share each frame",
    )
    add = farm.add_mutually_exclusive_group().add_argument
    add("--workers", type=_positive, metavar="N", help="start a Dask cluster on this computer")
    add("--scheduler", metavar="ADDRESS", help="use a running Dask cluster")
    farm.add_argument(
        "--split",
        type=_positive,
        metavar="N",
        help="cut each frame into N ranges of samples. Default: a lone frame, for each worker",
    )


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="ohao", description=__doc__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    devices = commands.add_parser("devices", help="list the devices and their routes")
    devices.set_defaults(run=_devices)

    render = commands.add_parser("render", help="render snapshots")
    _add_render_options(render)
    render.set_defaults(run=_render)

    audit = commands.add_parser("audit", help="check every route against an exhaustive search")
    audit.add_argument("snapshot", type=Path, nargs="?", help="default: a built-in scene")
    audit.add_argument("--rays", type=_positive, help="default: what a few seconds allow")
    audit.set_defaults(run=_audit)

    check = commands.add_parser("check", help="render known images on each route, and report")
    check.set_defaults(run=_check)
    for each in (audit, check):
        each.add_argument("--device", default="", help="a number from `devices`, or part of a name")
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a code page may lack a path's letters
    parsed = _parser().parse_args(arguments)
    try:
        return int(parsed.run(parsed))
    except (OhaoError, MemoryError) as error:
        _complain(error)
    except KeyboardInterrupt:
        return 130
    return 1

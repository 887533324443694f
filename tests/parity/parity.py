"""Render scenes with OHAO and with Cycles, and say whether the images agree. See README.md."""

from __future__ import annotations

import argparse
import fnmatch
import hashlib
import importlib.util
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

import bpy
import numpy as np

from tests.parity import bakes, files, scenes
from tests.parity.metrics import tone
from tests.parity.verdict import Passes, judge
from tools import scene_kit as kit

bpy.utils.expose_bundled_modules()

import OpenImageIO as oiio  # noqa: E402

SIZE = 96
REFERENCE_SEED = 101


def import_file(path: Path) -> None:
    spec = importlib.util.spec_from_file_location(path.stem, path)
    spec.loader.exec_module(importlib.util.module_from_spec(spec))


def matching(pattern: str) -> list[str]:
    if topics := "/" in pattern and fnmatch.filter(scenes.TOPICS, pattern):
        modules = set(map(scenes.module_of, topics))
        return [name for name, case in kit.CASES.items() if case.build.__module__ in modules]
    return fnmatch.filter(kit.CASES, pattern) or fnmatch.filter(kit.CASES, pattern + ".*")


def load_cases(patterns: list[str], folders: Sequence[Path] = ()) -> list[kit.Case]:
    """Each file in `folders` is one more group."""
    scenes.register_all()
    for folder in folders:
        for path in sorted(folder.glob("*.py")):
            import_file(path)
    chosen = []
    for pattern in patterns or ["*"]:
        if os.path.isfile(pattern):
            chosen.append(files.as_case(Path(pattern).resolve()))
            continue
        names = matching(pattern)
        if not names:
            sys.exit(f"no scene, group, topic or file is called {pattern!r}")
        chosen += [kit.CASES[name] for name in names]
    return chosen


def read_exr(path: str) -> Passes:
    channels: dict[str, list[np.ndarray]] = {}
    source = oiio.ImageInput.open(path)
    part = 0
    while source.seek_subimage(part, 0):
        names, pixels = source.spec().channelnames, source.read_image(part, 0, 0, 9999, "float")
        for index, name in enumerate(names):
            channels.setdefault(name.rpartition(".")[0], []).append(pixels[..., index])
        part += 1
    return {name: np.stack(planes, -1) for name, planes in channels.items()}


def set_sampling(engine: str, samples: int, seed: int) -> None:
    scene = bpy.context.scene
    if scene.render.engine != engine:
        scene.render.engine = engine
    kit.assign(scene.cycles, samples=samples, seed=seed, device="CPU", time_limit=0)
    kit.assign(scene.cycles, use_denoising=False, use_adaptive_sampling=False)


def render(engine: str, samples: int, seed: int, bake: dict | list[dict] | None = None) -> Passes:
    set_sampling(engine, samples, seed)
    scene = bpy.context.scene
    kit.assign(scene.render, use_compositing=False, use_sequencer=False)
    kit.assign(scene.render.image_settings, media_type="MULTI_LAYER_IMAGE", color_depth="32")
    scene.update_tag()
    if bake:
        return bakes.baked(bake)
    scene.render.filepath = kit.scratch("render.exr")
    bpy.ops.render.render(write_still=True)
    return read_exr(scene.render.filepath)


def build_case(case: kit.Case, engine: str, defaults: bool = False) -> object:
    """Returns the edit, if the case has one."""
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    if engine != "CYCLES":
        import addon_utils

        if not addon_utils.enable("ohao_blender", default_set=True, persistent=True):
            sys.exit("the add-on ohao_blender did not load")
    scene = bpy.context.scene
    kit.assign(scene.render, resolution_x=SIZE, resolution_y=SIZE)
    if not defaults:
        kit.assign(scene.cycles, blur_glossy=0, sample_clamp_indirect=0)
    return case.build()


def render_pair(case: kit.Case, engine: str, seed: int, out: Path, defaults: bool) -> None:
    """Runs in a process of its own: two independent renders of one case."""
    edit = build_case(case, engine, defaults)
    if callable(edit):
        if seed != REFERENCE_SEED:  # the reference sees only the edited scene
            bpy.context.scene.render.use_persistent_data = True
            render(engine, 1, seed)
        edit()
    first, second = (render(engine, case.samples, seed + k, case.bake) for k in (0, 1))
    wanted = [n for n in first if any(fnmatch.fnmatch(n, "*." + p) for p in case.passes)]
    np.savez(out, **{name: np.stack([first[name], second[name]]) for name in wanted})


def fetch(case: kit.Case, engine: str, seed: int, out: Path, args: argparse.Namespace) -> Passes:
    with tempfile.TemporaryDirectory() as scratch:
        command = [sys.executable, __file__, case.name, "--child", engine, str(seed), str(out)]
        command += [f"--scenes={folder}" for folder in args.scenes]
        if args.defaults:
            command.append("--defaults")
        done = subprocess.run(
            command,
            env={**os.environ, "TMPDIR": scratch},
            capture_output=True,
            text=True,
            errors="replace",
            timeout=args.timeout,
            check=False,
        )
    if done.returncode:
        last = ((done.stdout + done.stderr).strip().splitlines() or [""])[-1]
        raise RuntimeError(f"{engine} exited with {done.returncode}: {last}")
    return dict(np.load(out))


def reference(case: kit.Case, args: argparse.Namespace) -> Passes:
    source = case.name if os.path.isfile(case.name) else case.build.__code__.co_filename
    tools = __file__, kit.__file__, files.__file__, bakes.__file__
    key = b"".join(Path(p).read_bytes() for p in (source, *tools))
    digest = hashlib.sha256(
        key + f"{case.name} {bpy.app.version_string} {args.defaults}".encode()
    ).hexdigest()
    cached = args.out / "cycles" / f"{digest[:20]}.npz"
    cached.parent.mkdir(parents=True, exist_ok=True)
    if cached.exists():
        return dict(np.load(cached))
    return fetch(case, "CYCLES", REFERENCE_SEED, cached, args)


def draw(path: Path, ours: Passes, theirs: Passes) -> None:
    """One row per pass: Cycles, OHAO, and their difference times eight."""
    rows = []
    for name in theirs:
        if name in ours and ours[name].shape == theirs[name].shape:
            left, right = (tone(p[name].mean(0)[..., :3], name) for p in (theirs, ours))
            row = np.hstack([left * 1.2, right * 1.2, np.abs(left - right) * 8])
            rows.append(np.broadcast_to(row[..., :3], (*row.shape[:2], 3)))
    if rows:
        width = max(row.shape[1] for row in rows)
        rows = [np.pad(row, ((0, 0), (0, width - row.shape[1]), (0, 0))) for row in rows]
        sheet = np.nan_to_num(np.vstack(rows)).clip(0, 1).repeat(3, 0).repeat(3, 1)
        oiio.ImageBuf((sheet * 255).astype("u1")).write(str(path))


def argument_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="scenes, groups, GROUP/TOPIC, patterns, files")
    parser.add_argument("--list", action="store_true")
    parser.add_argument("--engine", default="OHAO", help="CYCLES checks this tool itself")
    parser.add_argument(
        "--defaults", action="store_true", help="keep Blender's Indirect clamp and Filter Glossy"
    )
    parser.add_argument("--scenes", type=Path, action="append", default=[], help="one more folder")
    parser.add_argument("--out", type=Path, default=Path(tempfile.gettempdir()) / "ohao-parity")
    parser.add_argument("--timeout", type=float, default=900, help="seconds for one scene")
    parser.add_argument("--child", nargs=3, help=argparse.SUPPRESS)
    return parser


def main() -> int:
    args = argument_parser().parse_args()
    cases = load_cases(args.names, args.scenes)
    if args.list:
        print("\n".join(case.name for case in cases))
        return 0
    if args.child:
        render_pair(cases[0], args.child[0], int(args.child[1]), Path(args.child[2]), args.defaults)
        return 0
    passed = 0
    for case in cases:
        label = Path(case.name).name
        start = time.monotonic()
        try:
            theirs = reference(case, args)
            start = time.monotonic()
            ours = fetch(case, args.engine, 1, args.out / f"{label}.npz", args)
            good, text = judge(case, ours, theirs)
            draw(args.out / f"{label}.png", ours, theirs)
        except (RuntimeError, subprocess.TimeoutExpired) as error:
            good, text = False, str(error)[-200:]
        passed += good
        took = time.monotonic() - start
        print(f"{'ok  ' if good else 'FAIL'} {label:36} {took:5.1f}s  {text}", flush=True)
    print(f"{passed} of {len(cases)} scenes agree with Cycles; images in {args.out}")
    return int(passed < len(cases))


if __name__ == "__main__":
    sys.exit(main())

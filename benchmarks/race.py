"""Times the whole F12 in both engines, and checks that OHAO's finished image is as good.

    python -m benchmarks.race record --device OPTIX --to FOLDER [SCENE...]   Cycles, once
    python -m benchmarks.race run --against FOLDER [SCENE...]                OHAO
    python -m benchmarks.race both --device OPTIX [SCENE...]                 one, then the other

A SCENE is a benchmark's name or a .blend file. Without any, all the race's own scenes are raced.
tests/parity/README.md has the rules.
"""

from __future__ import annotations

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import bpy
import numpy as np

from benchmarks.cycles.devices import use_device
from benchmarks.scenes import (
    production,  # noqa: F401 (registers its scenes)
    sampling,
)
from tests.parity.metrics import tone, variance
from tests.parity.parity import import_file
from tools import scene_kit as kit

bpy.utils.expose_bundled_modules()

import OpenImageIO as oiio  # noqa: E402

SCENES = (
    *("studio", "interior", "portrait", "cumulus", "nave", "chase", "glassware", "hallway"),
    *("market", "terrain", "walkthrough", "walkthrough_afresh"),
)
MAX_SAMPLES = 1024
ANIMATION_FRAMES = 12  # a benchmark that ends on this frame is an animation
ROWS = 24  # of the image, which are rendered to convergence as the reference
REFERENCE_FACTOR = 8  # each of two reference renders takes this many times the scene's samples
SEGMENT = 48  # pixels: a difference wider than this is shift, a narrower one is error
UNSEEN = 0.001  # an RMS error that no one can see
ERROR_LIMIT = 1.15  # at the file's settings, OHAO's RMS error over Cycles'
EFFORTS = (1 / 64, 4)  # the least and the most that the search multiplies the samples by
TIMEOUT = 540  # seconds for one process
SHIFT_LIMIT = 0.01  # how much further than Cycles' its brightness may lie from the reference
PRINTED = ("Vulkan validation", "OHAO profile", "  host ", "  GPU ")  # starts of an engine's lines


class Attempt(NamedTuple):
    effort: float
    seconds: float
    error: float  # over Cycles'
    shift: float  # over its limit

    @property
    def excess(self) -> float:
        return max(self.error, self.shift)


def prepare(name: str, args: argparse.Namespace) -> None:
    """Saves the scene where the timed processes open it."""
    if name.endswith(".blend"):
        bpy.ops.wm.open_mainfile(filepath=os.path.abspath(name), use_scripts=False)
        scene = kit.scene()
        kit.assign(scene.render, resolution_x=1920, resolution_y=1080, use_border=False)
        kit.assign(
            scene.cycles, samples=MAX_SAMPLES, use_adaptive_sampling=True, adaptive_threshold=0.01
        )
        kit.assign(scene.cycles, time_limit=0, use_layer_samples="IGNORE")
    else:
        sampling.build(name)
    scene = kit.scene()
    if name.endswith(".blend") or scene.frame_end != ANIMATION_FRAMES:
        scene.frame_start = scene.frame_end = scene.frame_current
    kit.assign(
        scene.render, resolution_percentage=args.percent, use_compositing=False, use_sequencer=False
    )
    kit.assign(scene.cycles, samples=min(scene.cycles.samples, args.samples), use_denoising=True)
    kit.assign(scene.cycles, denoiser="OPENIMAGEDENOISE", denoising_use_gpu=True)
    bpy.ops.wm.save_as_mainfile(filepath=str(args.blend))


def choose(engine: str) -> str:
    """`engine` is OHAO, or one of Cycles' devices. Returns the names of Cycles' cards."""
    if engine != "OHAO":
        kit.scene().render.engine = "CYCLES"
        return ", ".join(use_device(engine))
    import addon_utils

    if not addon_utils.enable("ohao_blender", default_set=True, persistent=True):
        sys.exit("the add-on ohao_blender did not load")
    kit.scene().render.engine, kit.scene().cycles.device = "OHAO", "GPU"
    return ""


def render_frames() -> tuple[float, np.ndarray]:
    """The wall time of the scene's frames, written as EXR files, and the last of them."""
    scene = kit.scene()
    with tempfile.TemporaryDirectory() as folder:
        kit.assign(
            scene.render.image_settings, file_format="OPEN_EXR", color_depth="16", exr_codec="NONE"
        )
        kit.assign(scene.render, filepath=f"{folder}/", use_file_extension=True)
        start = time.perf_counter()
        bpy.ops.render.render(animation=True)
        seconds = time.perf_counter() - start
        image = bpy.data.images.load(scene.render.frame_path(frame=scene.frame_end))
        pixels = np.empty((image.size[1], image.size[0], 4), "f4")
        image.pixels.foreach_get(pixels.ravel())
    return seconds, pixels[..., :3]


def chosen_rows(height: int) -> np.ndarray:
    count = min(ROWS, height // 4)
    return ((np.arange(count) + 0.5) * height / count).astype(int)


def converged_rows() -> np.ndarray:
    """Two independent renders of the chosen rows, not denoised."""
    scene = kit.scene()
    height = scene.render.resolution_y * scene.render.resolution_percentage // 100
    samples = REFERENCE_FACTOR * scene.cycles.samples
    kit.assign(scene.cycles, samples=samples, use_adaptive_sampling=False, use_denoising=False)
    kit.assign(scene.render, use_persistent_data=True, use_border=True, use_crop_to_border=True)
    kit.assign(scene.render, border_min_x=0, border_max_x=1)
    rows = []
    for seed in (101, 102):
        scene.cycles.seed = seed
        for row in chosen_rows(height):
            kit.assign(
                scene.render, border_min_y=(row + 0.25) / height, border_max_y=(row + 1.25) / height
            )
            (pixels,) = render_frames()[1]
            rows.append(pixels)
    return np.stack(np.split(np.stack(rows), 2))


def child(job: str, engine: str, effort: str, blend: str, out: str) -> None:
    """Runs in a process of its own, so that only caches on disk outlive a render."""
    bpy.ops.wm.open_mainfile(filepath=blend, use_scripts=False)
    start = time.perf_counter()
    cards = choose(engine)
    starting = time.perf_counter() - start
    scene = kit.scene()
    scene.cycles.samples = max(1, round(scene.cycles.samples * float(effort)))
    scene.cycles.adaptive_threshold /= float(effort) ** 0.5
    if job != "timed":
        scene.frame_start = scene.frame_end
    if job == "warm":
        scene.cycles.time_limit = 0.5
    if job == "reference":
        np.savez(out, rows=converged_rows())
    else:
        seconds, pixels = render_frames()
        image = (1.2 * tone(pixels[::-1])).clip(0, 1) * 255
        rows = pixels[chosen_rows(len(pixels))]
        np.savez(out, seconds=starting + seconds, cards=cards, rows=rows, image=image.astype("u1"))


def spawn(job: str, engine: str, blend: Path, effort: float = 1) -> dict[str, np.ndarray]:
    out = blend.with_suffix(".npz")
    command = [sys.executable, "-m", "benchmarks.race", "child"]
    command += [job, engine, str(effort), str(blend), str(out)]
    # Python's bytecode is a cache like the shaders'. Without it, every run compiles the add-on.
    variables = {k: v for k, v in os.environ.items() if k != "PYTHONDONTWRITEBYTECODE"}
    done = subprocess.run(
        command, capture_output=True, text=True, timeout=TIMEOUT, check=False, env=variables
    )
    if done.returncode:
        raise RuntimeError(
            f"{engine} exited with {done.returncode}: {(done.stdout + done.stderr)[-400:]}"
        )
    if job == "timed" and effort == 1:
        for line in (done.stdout + done.stderr).splitlines():
            if "warning" in line.lower() or line.startswith(PRINTED):
                print(f"  {engine}: {line}")
    return dict(np.load(out))


def keep_image(result: dict[str, np.ndarray], name: str, args: argparse.Namespace) -> None:
    if args.images:
        args.images.mkdir(parents=True, exist_ok=True)
        oiio.ImageBuf(result["image"]).write(str(args.images / f"{name}.jpg"))


def distance(rows: np.ndarray, reference: np.ndarray) -> tuple[float, float]:
    """RMS error and shift. A product leaves out the two references' independent noises."""
    difference = tone(rows) - tone(reference)
    whole = difference.shape[2] // SEGMENT * SEGMENT
    segments = difference[:, :, :whole].reshape(2, -1, SEGMENT, 3)
    wide = segments.mean(2, keepdims=True)
    error, shift = (max(float(part.prod(0).mean()), 0) for part in (segments - wide, wide))
    return (error + UNSEEN**2) ** 0.5, shift**0.5


def with_other_devices(new: dict, old: dict) -> dict:
    """Keeps the times of the devices that were not timed again. The fastest one's image counts."""
    if any(new[key] != old[key] for key in ("percent", "samples", "cards")):
        return new
    times = old["seconds"] | new["seconds"]
    is_new = min(times, key=times.__getitem__) in new["seconds"]
    return (new if is_new else old) | {"seconds": times}


def record(scene: str, args: argparse.Namespace) -> None:
    prepare(scene, args)
    name, results = Path(scene).stem, {}
    for device in args.device:
        spawn("warm", device, args.blend)
        results[device] = spawn("timed", device, args.blend)
    times = {device: float(result["seconds"]) for device, result in results.items()}
    best = min(times, key=times.__getitem__)
    stored = dict(np.load(args.records / f"{name}.npz")) if args.keep_references else {}
    if stored:
        reference = stored["reference"]
    else:
        reference = spawn("reference", best, args.blend)["rows"].astype("f2")
    error, shift = distance(results[best]["rows"], reference)
    figures = {
        "seconds": times,
        "error": error,
        "shift": shift,
        "percent": args.percent,
        "samples": args.samples,
    }
    figures |= {"cards": str(results[best]["cards"]), "reference_noise": variance(reference) ** 0.5}
    if stored:
        figures = with_other_devices(figures, json.loads(str(stored["figures"])))
    keep_image(results[best], f"{name}-cycles", args)
    args.records.mkdir(parents=True, exist_ok=True)
    np.savez_compressed(
        args.records / f"{name}.npz", reference=reference, figures=json.dumps(figures)
    )
    print(f"{name:14} {json.dumps(figures)}", flush=True)


def run(scene: str, args: argparse.Namespace) -> tuple[float, float, bool]:
    """The speed-ups at the file's settings and at equal error, and whether the images count."""
    name = Path(scene).stem
    cycles = dict(np.load(args.records / f"{name}.npz"))
    figures = json.loads(str(cycles["figures"]))
    args.percent, args.samples = figures["percent"], figures["samples"]
    prepare(scene, args)

    def attempt(effort: float) -> Attempt:
        result = spawn("timed", args.engine, args.blend, effort)
        error, shift = distance(result["rows"], cycles["reference"])
        if effort == 1:
            keep_image(result, f"{name}-{args.engine.lower()}", args)
        return Attempt(
            effort,
            float(result["seconds"]),
            error / figures["error"],
            shift / (figures["shift"] + SHIFT_LIMIT),
        )

    spawn("warm", args.engine, args.blend)
    as_set = before = last = attempt(1)
    step = 0.5 if as_set.excess <= 1 else 2
    while (
        not args.as_set
        and (last.excess <= 1) == (as_set.excess <= 1)
        and EFFORTS[0] <= last.effort * step <= EFFORTS[1]
    ):
        before, last = last, attempt(last.effort * step)
    better, worse = sorted((before, last), key=lambda each: each.excess)
    if better.excess <= 1 < worse.excess:
        equal = np.exp(
            np.interp(
                0, np.log([better.excess, worse.excess]), np.log([better.seconds, worse.seconds])
            )
        )
    else:
        equal = last.seconds
    theirs = min(figures["seconds"].values())
    good = as_set.error <= ERROR_LIMIT and as_set.shift <= 1 and (args.as_set or better.excess <= 1)
    print(
        f"{name:12} Cycles {theirs:5.1f} s   as set {theirs / as_set.seconds:5.2f}x, "
        f"error {as_set.error:.2f}, shift {as_set.shift:.2f}   "
        + ("" if args.as_set else f"at equal error {theirs / equal:5.2f}x   ")
        + ("counts" if good else "WORSE IMAGE, so this does not count"),
        flush=True,
    )
    return theirs / as_set.seconds, theirs / equal, good


def argument_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    commands = parser.add_subparsers(dest="command", required=True)
    recording, running, both = map(commands.add_parser, ("record", "run", "both"))
    recording.add_argument("--to", dest="records", type=Path, required=True)
    running.add_argument("--against", dest="records", type=Path, required=True)
    both.add_argument("--to", dest="records", type=Path, help="a folder to keep Cycles' records in")
    for each in (recording, both):
        each.add_argument(
            "--keep-references",
            action="store_true",
            help="time Cycles again, against those in --to",
        )
        each.add_argument(
            "--device",
            action="append",
            required=True,
            help="OPTIX, CUDA, HIP, ONEAPI, CPU...; the fastest counts",
        )
        each.add_argument(
            "--percent", type=int, default=100, help="of 1920 x 1080; less only to try things"
        )
        each.add_argument(
            "--samples", type=int, default=MAX_SAMPLES, help="fewer only to try things"
        )
    for each in (running, both):
        each.add_argument("--as-set", action="store_true", help="skip the search for equal error")
        each.add_argument(
            "--engine", default="OHAO", help="one of Cycles' devices checks this tool itself"
        )
    for each in (recording, running, both):
        each.add_argument("--scenes", type=Path, help="one more file of benchmarks")
        each.add_argument("--images", type=Path, help="a folder for the finished images")
        each.add_argument("names", nargs="*", default=SCENES, metavar="SCENE")
    return parser


def check_names(args: argparse.Namespace) -> None:
    """Refuses an unknown name at once, before minutes are spent on the other scenes."""
    for name in args.names:
        if not (os.path.isfile(name) if name.endswith(".blend") else name in sampling.SCENES):
            sys.exit(f"{name!r} is neither a .blend file nor one of: {', '.join(sampling.SCENES)}")
        path = Path(args.records or "", f"{Path(name).stem}.npz")
        stored = np.load(path).files if args.records and path.is_file() else []
        if args.command == "run" and "figures" not in stored:
            sys.exit(f"{args.records} has no record of {name!r}. Make one with `record`.")
        if args.command != "run" and args.keep_references and "reference" not in stored:
            sys.exit(f"--to names no folder with a reference of {name!r}.")


def main() -> int:
    args = argument_parser().parse_args()
    if args.scenes:
        import_file(args.scenes)
    check_names(args)
    results, failures, records = [], 0, args.records
    for scene in args.names:
        with tempfile.TemporaryDirectory() as folder:
            tempfile.tempdir, args.blend = folder, Path(folder, "scene.blend")
            args.records = records or Path(folder, "records")
            try:
                if args.command != "run":
                    record(scene, args)
                if args.command != "record":
                    results.append(run(scene, args))
            except (RuntimeError, subprocess.TimeoutExpired) as error:
                failures += 1
                print(f"{scene} FAILED: {error}", flush=True)
            tempfile.tempdir = None
    if results:
        as_set, equal, good = np.transpose(results)
        for label, ratios in (("as set", as_set), ("at equal error", equal))[
            : 1 if args.as_set else 2
        ]:
            mean = np.exp(np.log(ratios).mean())
            print(f"{label}: geometric mean {mean:.2f}x, least {min(ratios):.2f}x")
        print(f"{sum(good):.0f} of {len(args.names)} count")
    return int(failures > 0 or not all(good for *_, good in results))


if __name__ == "__main__":
    if sys.argv[1:2] == ["child"]:
        child(*sys.argv[2:])
    else:
        sys.exit(main())

"""Times a Combined bake of the room in `interior`, in Cycles and in OHAO, and compares their noise.

    python -m benchmarks.bake FOLDER OPTIX OHAO [--size 2048] [--samples 128]

An engine is OHAO, or one of Cycles' devices. FOLDER keeps the scene and each engine's last record,
so that the engines can run apart, and at different sample counts. docs/baking.md has the method.
"""

from __future__ import annotations

import argparse
import subprocess
import sys
import time
from pathlib import Path

import bpy
import numpy as np

from benchmarks.race import choose
from benchmarks.scenes import sampling
from tests.parity.metrics import bias, blocks, variance
from tools import scene_kit as kit

ROW_STEP = 8  # one row in so many is kept for the comparison
BLOCK = 4
TOLERANCE = 0.01
WARM_UP_SAMPLES = 4  # enough to run every kernel


def prepare(blend: Path) -> None:
    """The room's walls, floor and ceiling are unwrapped, inside and out."""
    sampling.build("interior")
    (room,) = (each for each in kit.scene().objects if "BOOLEAN" in each.modifiers)
    bpy.context.view_layer.update()
    for each in kit.scene().objects:
        each.select_set(each == room)
    bpy.context.view_layer.objects.active = room
    bpy.ops.object.convert(target="MESH")
    bpy.ops.object.mode_set(mode="EDIT")
    bpy.ops.mesh.select_all(action="SELECT")
    bpy.ops.uv.smart_project(island_margin=0.005)
    bpy.ops.object.mode_set(mode="OBJECT")
    bpy.ops.wm.save_as_mainfile(filepath=str(blend))


def timed_bake(image: bpy.types.Image, samples: int, seed: int) -> tuple[float, np.ndarray]:
    kit.assign(kit.scene().cycles, samples=samples, seed=seed)
    start = time.perf_counter()
    bpy.ops.object.bake(type="COMBINED")
    seconds = time.perf_counter() - start
    pixels = np.empty((image.size[1], image.size[0], 4), "f4")
    image.pixels.foreach_get(pixels.ravel())
    return seconds, pixels[::ROW_STEP, :, :3].copy()


def record(engine: str, args: argparse.Namespace) -> None:
    """A short bake, and then two that are timed, with different seeds."""
    bpy.ops.wm.open_mainfile(filepath=str(args.blend))
    choose(engine)
    kit.assign(kit.scene().cycles, use_denoising=False, use_adaptive_sampling=args.threshold > 0)
    kit.scene().cycles.adaptive_threshold = args.threshold
    image = bpy.data.images.new("Baked", args.size, args.size, alpha=True, float_buffer=True)
    nodes = bpy.context.object.active_material.node_tree.nodes
    nodes.active = kit.assign(nodes.new("ShaderNodeTexImage"), image=image)
    timed_bake(image, WARM_UP_SAMPLES, 0)
    seeds = (1, 2) if engine == "OHAO" else (101, 102)
    seconds, pair = zip(*(timed_bake(image, args.samples, seed) for seed in seeds), strict=True)
    np.savez(args.records / engine, seconds=np.mean(seconds), samples=args.samples, pair=pair)


def report(folder: Path) -> None:
    records = {path.stem: np.load(path) for path in sorted(folder.glob("*.npz"))}
    for engine, each in records.items():
        seconds, noise = each["seconds"], variance(each["pair"])
        print(f"{engine:6} {each['samples']:5} samples {seconds:7.2f} s  variance {noise:.3g}")
    if (ours := records.pop("OHAO", None)) is None:
        return
    for engine, theirs in records.items():
        share = ours["seconds"] / theirs["seconds"]
        noise = variance(ours["pair"]) / variance(theirs["pair"])
        shift = bias(blocks(ours["pair"], BLOCK), blocks(theirs["pair"], BLOCK))
        verdict = "same image" if shift <= TOLERANCE else "DIFFERENT IMAGE, so this does not count"
        print(
            f"OHAO takes {share:.2f} of the time of Cycles on {engine}, and has {noise:.2f} of its "
            f"variance; bias {shift:.4f}, {verdict}"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("engines", nargs="*", help="without any, the records are only printed")
    parser.add_argument("--size", type=int, default=2048)
    parser.add_argument("--samples", type=int, default=128)
    parser.add_argument("--threshold", type=float, default=0, help="of adaptive sampling")
    parser.add_argument("--child", help=argparse.SUPPRESS)
    args = parser.parse_args()
    args.blend, args.records = args.folder.resolve() / "room.blend", args.folder / str(args.size)
    if args.child:
        record(args.child, args)
        return
    args.records.mkdir(parents=True, exist_ok=True)
    if not args.blend.exists():
        prepare(args.blend)
    for engine in args.engines:
        command = [sys.executable, "-m", "benchmarks.bake", *sys.argv[1:], "--child", engine]
        subprocess.run(command, check=True)
    report(args.records)


if __name__ == "__main__":
    main()

"""The error that adaptive sampling and denoising leave, against Cycles', on small renders.

Errors are mean squares on the parity suite's tone scale. The reference is a pair of long Cycles
renders. The product of a picture's differences from the two is free of their own noise.
Cycles' pictures are kept in the cache folder, as they take minutes.
"""

import argparse
import hashlib
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
sys.path[:0] = [str(ROOT), str(ROOT / "tests" / "parity")]

import bpy

# isort: split
import addon_utils
import kit
import numpy as np
import parity
from metrics import tone

import benchmarks as scenes

PLAIN = {"use_adaptive_sampling": False, "use_denoising": False}
REFERENCE = PLAIN | {"samples": 2048}
TRIALS = {  # settings, and how many seeds
    "adaptive": (PLAIN | {"samples": 4096, "use_adaptive_sampling": True}, 2),
    "denoised": (PLAIN | {"samples": 16, "use_denoising": True}, 4),
}


def render(engine, settings, seed):
    """RGB, and each pixel's count of samples."""
    scene = kit.scene()
    kit.assign(scene.cycles, seed=seed, adaptive_threshold=0.01, **settings)
    kit.assign(scene.render, engine=engine, filepath=kit.scratch("quality.exr"))
    bpy.ops.render.render(write_still=True)
    passes = parity.read_exr(scene.render.filepath)
    counts = passes["ViewLayer.Debug Sample Count"] * settings["samples"]
    return np.dstack([passes["ViewLayer.Combined"][..., :3], counts])


def from_cycles(name, settings, seed, cache):
    key = (name, kit.scene().render.resolution_x, settings, seed, bpy.app.version_string)
    digest = hashlib.sha256(repr(key).encode() + Path(scenes.__file__).read_bytes()).hexdigest()
    if not (path := cache / f"{name}-{digest[:16]}.npy").exists():
        np.save(path, render("CYCLES", settings, seed))
    return np.load(path)


def figures(renders, reference):
    first, second = (tone(renders[..., :3]) - tone(each[..., :3]) for each in reference)
    return np.mean(first * second), renders[..., 3].mean()


def measure(name, width, trials, cache):
    scenes.build(name)
    addon_utils.enable("ohao_blender", default_set=True)
    kit.assign(kit.scene().render, resolution_x=width, resolution_y=width * 9 // 16)
    kit.assign(kit.scene().render.image_settings, media_type="MULTI_LAYER_IMAGE", color_depth="32")
    bpy.context.view_layer.cycles.pass_debug_sample_count = True
    reference = [from_cycles(name, REFERENCE, seed, cache) for seed in (101, 102)]
    for trial in trials:
        settings, seeds = TRIALS[trial]
        theirs = np.stack([from_cycles(name, settings, seed, cache) for seed in range(seeds)])
        ours = np.stack([render("OHAO", settings, 10 + seed) for seed in range(seeds)])
        (error, samples), (their_error, their_samples) = (
            figures(x, reference) for x in (ours, theirs)
        )
        print(
            f"{name}, {trial}: {error / their_error:.2f}x Cycles' error ({error:.2e}) with "
            f"{samples / their_samples:.2f}x its samples ({samples:.0f})",
            flush=True,
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=["studio", "interior", "city"])
    parser.add_argument("--width", type=int, default=96)
    parser.add_argument("--only", choices=TRIALS)
    parser.add_argument("--cache", type=Path, default=Path(tempfile.gettempdir()) / "ohao-quality")
    arguments = parser.parse_args()
    arguments.cache.mkdir(exist_ok=True)
    for name in arguments.names:
        measure(
            name, arguments.width, [arguments.only] if arguments.only else TRIALS, arguments.cache
        )


if __name__ == "__main__":
    main()

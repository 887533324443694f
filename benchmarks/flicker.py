"""How much the error changes from frame to frame as the camera moves, in both engines.

    python -m benchmarks.flicker --device OPTIX [SCENE]

It renders the middle of the first frames of one of the race's animations. Errors are RMS, on the
race's tone curve, against two independent renders by Cycles with many more samples. Flicker is the
RMS of each pixel's change in error. "Alone" is the last frame rendered by itself, as on a farm, and
its flicker is that of cutting it in after the frame before.
"""

from __future__ import annotations

import argparse
import tempfile
from pathlib import Path

import bpy
import numpy as np

from benchmarks import race
from tests.parity.metrics import tone
from tools import scene_kit as kit


def crop(width: int, height: int) -> None:
    render = kit.assign(kit.scene().render, use_border=True, use_crop_to_border=True)
    scale = render.resolution_percentage / 100
    x, y = width / (scale * render.resolution_x) / 2, height / (scale * render.resolution_y) / 2
    kit.assign(render, border_min_x=0.5 - x, border_max_x=0.5 + x)
    kit.assign(render, border_min_y=0.5 - y, border_max_y=0.5 + y)


def render_frames(first: int, last: int) -> np.ndarray:
    """As one animation that starts from nothing, and on the tone curve."""
    scene, frames = kit.assign(kit.scene(), frame_start=first, frame_end=last), []
    is_persistent, scene.render.use_persistent_data = scene.render.use_persistent_data, False
    scene.render.use_persistent_data = is_persistent
    kit.assign(scene.render.image_settings, file_format="OPEN_EXR", color_depth="32")
    with tempfile.TemporaryDirectory() as folder:
        kit.assign(scene.render, filepath=f"{folder}/", use_file_extension=True)
        bpy.ops.render.render(animation=True)
        for frame in range(first, last + 1):
            image = bpy.data.images.load(scene.render.frame_path(frame=frame))
            frames.append(np.empty((image.size[1], image.size[0], 4), "f4"))
            image.pixels.foreach_get(frames[-1].ravel())
    return tone(np.stack(frames)[..., :3])


def references(frames: int, factor: int) -> np.ndarray:
    cycles = kit.scene().cycles
    kit.assign(cycles, samples=factor * cycles.samples, use_animated_seed=True)
    kit.assign(cycles, use_adaptive_sampling=False, use_denoising=False)
    kit.scene().render.use_persistent_data = True
    return np.stack([render_frames(1, frames) for cycles.seed in (101, 102)])


def rms(errors: np.ndarray) -> np.ndarray:
    """Of each frame. A product leaves out the two references' independent noises."""
    return np.sqrt(errors.prod(0).mean((1, 2, 3)).clip(0))


def measure(frames: np.ndarray, reference: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each frame's error, and each step's flicker."""
    errors = frames - reference
    return rms(errors), rms(np.diff(errors, axis=1))


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    add = parser.add_argument
    add("name", nargs="?", default="walkthrough", choices=race.SCENES[-2:], metavar="SCENE")
    add("--device", required=True, help="Cycles': OPTIX, CUDA, HIP, ONEAPI, CPU...")
    add("--percent", type=int, default=100, help="of 1920 x 1080, before the crop")
    add("--size", type=int, nargs=2, default=(384, 216), help="of the crop, in pixels")
    add("--frames", type=int, default=6, choices=range(2, race.ANIMATION_FRAMES + 1), metavar="N")
    add("--samples", type=int, default=race.MAX_SAMPLES, help="at most")
    add("--reference", type=int, default=4, help="times the samples, for each reference")
    add("--denoise", action=argparse.BooleanOptionalAction, default=True)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        args.blend = Path(folder, "scene.blend")
        race.prepare(args.name, args)
        crop(*args.size)
        kit.scene().cycles.use_denoising = args.denoise
        race.choose("OHAO")
        ours, alone = render_frames(1, args.frames), render_frames(args.frames, args.frames)
        race.choose(args.device)
        theirs = render_frames(1, args.frames)
        reference = references(args.frames, args.reference)
    results = {"Cycles": measure(theirs, reference), "OHAO": measure(ours, reference)}
    for name, (errors, flicker) in results.items():
        listed = " ".join(f"{each:.4f}" for each in errors)
        print(f"{name:7} flicker {np.sqrt(np.mean(flicker**2)):.4f}   error by frame {listed}")
    (_, error), (flicker,) = measure(np.concatenate([ours[-2:-1], alone]), reference[:, -2:])
    print(f"Alone   flicker {flicker:.4f}   error {error:.4f}")
    errors, flicker = (a / b for a, b in zip(results["OHAO"], results["Cycles"], strict=True))
    print(
        f"Over Cycles': flicker {flicker.mean():.2f}, first frame's error {errors[0]:.2f}, "
        f"last frame's {errors[-1]:.2f}, alone {error / results['Cycles'][0][-1]:.2f}"
    )


if __name__ == "__main__":
    main()

"""A denoised viewport in motion: its frames a second, its error, and its ghosts after an edit.

It needs no Blender, only a folder from `benchmarks.cycles.denoised_view`, where it leaves frames.
Errors are mean squares on the parity suite's tone scale, at the scene's own camera. The reference
is two long renders: the product of an image's differences from them is free of their noise.

GPU times and ghosts are of frames at the full size, by a steady clock that runs at 30 a second. The
last lines are of the viewport's own loop, which chooses its resolution and its paths by the real
clock, so that its error differs from run to run.
"""

import argparse
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np

import rt_backend
from rt_backend.film.denoising import for_viewport
from rt_backend.gpu.device import Device
from rt_backend.integrator.denoising.reprojection import square
from rt_backend.integrator.denoising.view import ViewDenoiser
from rt_backend.integrator.renderer import Renderer
from rt_backend.io.image_output import write_images
from rt_backend.jobs.viewport import ViewportRender
from rt_backend.jobs.viewport_thread import ViewportThread
from rt_backend.scene import Denoising, Object, primitives
from rt_backend.util.profiling import profiled
from tests.parity.metrics import tone

PIVOT_DISTANCES = {"interior": 4.9, "city": 75}
FRAME_RATE, MOUSE_RATE = 30, 125
TIMED_FRAMES = 4
AFTER_AN_EDIT = 1, 3, 9  # frames
VISIBLE_CHANGE = 0.05


class Shot:
    """A scene, with what its frames are judged by."""

    def __init__(self, stem, given):
        self.stem, self.speed, loaded = stem, given.speed, rt_backend.load(f"{stem}.ohao")
        sampling = replace(loaded.sampling, samples=1024, adaptive_threshold=0.1)
        denoising = Denoising(True, given.passes, "FAST", given.quality)
        self.scene = replace(loaded, sampling=sampling, denoising=denoising)
        self.distance = given.distance or PIVOT_DISTANCES[stem.name]
        self.pictures = {}

    def judge_by(self, renderer, samples):
        """Renders the reference, unless the folder has it."""
        if not (path := Path(f"{self.stem}-reference-{samples}.npy")).exists():
            np.save(path, [self._rendered(renderer, samples, seed) for seed in (101, 102)])
        self.reference = tone(np.load(path)).astype("f4")
        self.cycles = {}
        if (path := Path(f"{self.stem}-cycles.npz")).exists():
            pictures = {name: each[::-1] for name, each in np.load(path).items()}
            self.cycles = {name: self.error(each) for name, each in pictures.items()}
            self.pictures["cycles"] = pictures["final"]

    def _rendered(self, renderer, samples, seed):
        sampling = replace(self.scene.sampling, samples=samples, seed=seed, adaptive_threshold=0)
        renderer.update(for_viewport(replace(self.scene, sampling=sampling)))  # the same kernels
        list(renderer.run())
        return renderer.image()[..., :3]

    def error(self, image):
        first, second = tone(image[..., :3]).astype("f4") - self.reference
        return float(np.mean(first * second))

    def verdict(self, image):
        error = self.error(image)
        ratios = (f"{error / each:.2f}x Cycles' {name}" for name, each in self.cycles.items())
        return ", ".join([f"error {error:.2e}", *ratios])

    def ahead(self, share):
        return self.scene.camera.transform @ (0, 0, -share * self.distance, 1)

    def turned(self, placed, degrees):
        """A camera or a lamp, about the pivot."""
        cosine, sine, pivot = (
            np.cos(np.radians(degrees)),
            np.sin(np.radians(degrees)),
            self.ahead(1),
        )
        turn = np.array([[cosine, -sine, 0], [sine, cosine, 0], [0, 0, 1]])
        transform = np.c_[turn, pivot - turn @ pivot] @ square(placed.transform)
        return replace(placed, transform=transform.astype("f4"))

    def orbited(self, seconds):
        return replace(self.scene, camera=self.turned(self.scene.camera, self.speed * seconds))

    def edits(self):
        """The scenes before and after each. Those after look like the reference."""
        scene, size = self.scene, self.distance / 12
        materials = next(iter(scene.objects.values())).materials[:1]
        ball = Object("Ball", "ball", materials, primitives.placed(self.ahead(0.7), size))
        gone = replace(ball, transforms=primitives.placed(self.ahead(1) - (0, 0, 24 * size), size))
        staged = replace(scene, meshes=scene.meshes | {"ball": primitives.ball(16)})
        yield (
            "object",
            *(replace(staged, objects=scene.objects | {"ball": b}) for b in (ball, gone)),
        )
        if lamps := {key: self.turned(each, 20) for key, each in scene.lamps.items()}:
            yield "lamps", replace(scene, lamps=lamps), scene

    def save(self, name, image):
        rgba = np.dstack([image[::-1, :, :3], np.ones(image.shape[:2], "f4")])
        write_images(Path(f"{self.stem}-{name}.png"), {"Combined": rgba}, self.scene)


class Player:
    def __init__(self, renderer, rate):
        renderer.context.sequence = "viewport"  # so that guiding learns from frame to frame
        self.view, self.rate, self.frames = ViewDenoiser(renderer), rate, 0

    def play(self, scenes):
        """Returns the last one's image."""
        images = [None]
        for scene in scenes:
            self.frames += 1
            image = self.view.preview(scene, scene.film, self.frames / FRAME_RATE, self.rate)
            shape = scene.film.height, scene.film.width, 4
            self.view.readback.start(image, shape, lambda rgba: images.__setitem__(0, rgba))
        self.view.readback.wait()
        return images[0]


def judge_orbit(shot, player, frames):
    scenes = [shot.orbited(index / FRAME_RATE) for index in reversed(range(frames))]
    shot.pictures["first"] = player.play(scenes[:1])
    player.play(scenes[1:-TIMED_FRAMES])
    with profiled("the orbit") as profile:
        last = player.play(scenes[-TIMED_FRAMES:])
    times = {"wall": profile.total, "of it updating": profile.phases["uploads"]}
    times |= {"GPU": sum(profile.gpu_stages.values()), **profile.gpu_stages}
    print("  ms a frame:", *(f"{k} {1000 * v / TIMED_FRAMES:.2f}," for k, v in times.items()))
    print(
        f"  the last moving frame, of {len(player.view.history.frames)}: {shot.verdict(last)}",
        flush=True,
    )
    shot.pictures["moving"] = last


def ghost_share(before, image, settled):
    """Of an edit's visible change. A pair of settled frames cancels the denoiser's own error."""
    old, new = (
        tone(a[..., :3]) - tone(b[..., :3]) for a, b in zip((before, image), settled, strict=True)
    )
    old *= abs(old) > VISIBLE_CHANGE
    return np.vdot(old, new) / np.vdot(old, old)


def judge_edits(shot, player, frames):
    def line(name, before, frame, image):
        ghost = f"{ghost_share(before, image, settled):.0%} of the old picture"
        return f"  {name} moved {frame / FRAME_RATE:.2f} s ago: {ghost}, {shot.verdict(image)}"

    settled, trials = [], []
    for _ in range(2):
        player.view.history.release()
        settled.append(player.play([shot.scene] * (frames // 3)))
    for name, old, new in shot.edits():
        before = player.play([old] * frames)
        for last, frame in pairwise((0, *AFTER_AN_EDIT)):
            shot.pictures[f"{name}-{frame}"] = image = player.play([new] * (frame - last))
            trials.append((name, before, frame, image))
    print(*in_parallel(line, trials), sep="\n")


def in_parallel(function, rows):
    with ThreadPoolExecutor() as threads:
        return list(threads.map(lambda row: function(*row), rows))


def first_frame(viewport_render, scene):
    viewport_render.show(scene)
    while not ((frame := viewport_render.status.frame) and frame.scene is scene):
        if viewport_render.status.error:
            raise viewport_render.status.error
        time.sleep(0.0005)


def time_viewport(shot, seconds):
    """It orbits away and back, and the way back is timed."""
    viewport_render, sizes = ViewportRender(ViewportThread("", "auto")), Counter()
    try:
        first_frame(viewport_render, shot.scene)
        start, seen = time.perf_counter() + seconds, None
        while (now := time.perf_counter() - start) < seconds:
            viewport_render.show(shot.orbited(seconds - abs(now)))
            time.sleep(1 / MOUSE_RATE)
            if (frame := viewport_render.status.frame) is not seen:
                seen = frame
                sizes[f"{frame.film.width} x {frame.film.height}"] += now > 0
        first_frame(viewport_render, shot.scene)
        last, rate = viewport_render.status.frame.image, viewport_render.pace.rate
    finally:
        viewport_render.thread.stop()
        viewport_render.thread.join()
    verdict = shot.verdict(last) if last.shape[:2] == shot.reference.shape[1:3] else "coarser"
    print(f"  the viewport: {sizes.total() / seconds:.1f} frames a second, {dict(+sizes)},")
    print(f"    {rate:.2f} paths a pixel, {verdict}")
    shot.pictures["viewport"] = last


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="*", default=list(PIVOT_DISTANCES))
    parser.add_argument("--speed", type=float, default=30, help="in degrees a second")
    parser.add_argument("--distance", type=float, help="to the pivot, for another scene")
    parser.add_argument("--frames", type=int, default=40, help="of the orbit")
    parser.add_argument("--repeats", type=int, default=5, help="of the viewport's own loop")
    parser.add_argument("--rate", type=float, default=1, help="paths a pixel, by the steady clock")
    parser.add_argument("--reference", type=int, default=128, help="samples of each of the pair")
    parser.add_argument("--passes", default="RGB_ALBEDO", help="as in a new file")
    parser.add_argument("--quality", default="BALANCED", help="as in a new file")
    given = parser.parse_args()
    for name in given.names:
        shot, device = Shot(given.folder / name, given), Device()
        device.is_timed = True
        print(f"{name} on {device.adapter.name} ({device.route})", flush=True)
        with Renderer(device, interactive=True) as renderer:
            shot.judge_by(renderer, given.reference)
            player = Player(renderer, given.rate)
            judge_orbit(shot, player, given.frames)
            judge_edits(shot, player, given.frames)
        for _ in range(given.repeats):
            time_viewport(shot, given.frames / FRAME_RATE)
        in_parallel(shot.save, shot.pictures.items())


if __name__ == "__main__":
    main()

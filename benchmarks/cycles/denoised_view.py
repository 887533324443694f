"""Writes what `benchmarks.orbit` needs of a scene: its snapshot, and Cycles' denoised pictures.

Those have 16 samples. One is denoised as a final render is, and one as a viewport.
"""

import argparse
from pathlib import Path

import bpy
import numpy as np

import rt_backend
from benchmarks.cycles.devices import use_device
from benchmarks.scenes.sampling import build
from ohao_blender.export import convert_for_render
from tests.parity import parity
from tools import scene_kit as kit

SAMPLES = 16


def write(name, stem, width, zoom, device):
    build(name)
    scene = kit.scene()
    scene.camera.data.lens *= zoom
    kit.assign(scene.render, resolution_x=width, resolution_y=width * 9 // 16)
    kit.assign(scene.render.image_settings, media_type="MULTI_LAYER_IMAGE", color_depth="32")
    scene.render.filepath = f"{stem}.exr"
    cycles = kit.assign(scene.cycles, samples=SAMPLES, use_adaptive_sampling=False)
    kit.assign(cycles, use_denoising=True, denoising_use_gpu=device != "CPU")
    rt_backend.save(convert_for_render(scene), f"{stem}.ohao")
    use_device(device)

    def render():
        bpy.ops.render.render(write_still=True)
        return parity.read_exr(scene.render.filepath)["ViewLayer.Combined"][..., :3]

    final = render()
    for setting in "denoising_input_passes", "denoising_prefilter", "denoising_quality":
        setattr(cycles, setting, getattr(cycles, f"preview_{setting}"))
    np.savez(f"{stem}-cycles.npz", final=final, viewport=render())
    Path(scene.render.filepath).unlink()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="*", default=["interior", "city"])
    parser.add_argument("--device", default="CPU", help="or such as OPTIX or CUDA")
    parser.add_argument("--width", type=int, default=1920)
    parser.add_argument("--zoom", type=float, default=1, help="for finer detail in a small image")
    given = parser.parse_args()
    given.folder.mkdir(exist_ok=True)
    for name in given.names:
        write(name, given.folder.resolve() / name, given.width, given.zoom, given.device)


if __name__ == "__main__":
    main()

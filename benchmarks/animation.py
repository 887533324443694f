"""What each frame after the first costs in both engines, at one sample, as only the camera moves.

    python -m benchmarks.animation --device OPTIX city market meshes

A name is that of a benchmark's scene or a .blend file. `meshes` has 5,000 distinct ones. Each
engine has a process of its own. NONE is an engine that does nothing, which shows what Blender
itself spends on a frame.
"""

import argparse
import multiprocessing
import os
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor

import numpy as np

from benchmarks.conversion import MESH_COUNTS, still_meshes


def _open(name):
    import bpy

    from benchmarks.scenes import production, sampling  # noqa: F401  (registers its scenes)

    if name.endswith(".blend"):
        bpy.ops.wm.open_mainfile(filepath=name)
    elif name == "meshes":
        still_meshes(MESH_COUNTS[still_meshes])
    else:
        sampling.build(name)
    bpy.ops.preferences.addon_enable(module="ohao_blender")
    return bpy.context.scene


def frame_costs(name, engine, arguments):
    """In seconds, from the times of the files. A handler would make OHAO ask for new depsgraphs."""
    import bpy

    from benchmarks.cycles.devices import use_device
    from tools.scene_kit import assign

    class Idle(bpy.types.RenderEngine):
        bl_idname = bl_label = "NONE"

        def render(self, _depsgraph):
            pass

    bpy.utils.register_class(Idle)
    with tempfile.TemporaryDirectory() as tempfile.tempdir:
        scene = assign(_open(name), frame_start=1, frame_end=arguments.frames)
        for frame in (1, 24):
            scene.camera.keyframe_insert("location", frame=frame)
            scene.camera.location.x += 1
        assign(scene.render, engine=engine, resolution_percentage=arguments.percentage)
        assign(scene.render, use_persistent_data=arguments.persistent_data)
        scene.render.filepath = f"{tempfile.tempdir}/"
        assign(scene.cycles, samples=1, use_denoising=False)
        if engine == "CYCLES":
            use_device(arguments.device)
        start = time.time()
        bpy.ops.render.render(animation=True)
        paths = (scene.render.frame_path(frame=k + 1) for k in range(arguments.frames))
        times = [start, *map(os.path.getmtime, paths)]
    bpy.utils.unregister_class(Idle)
    return np.diff(times)


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("names", nargs="+", metavar="SCENE")
    parser.add_argument("--device", default="CPU", help="Cycles': OPTIX, CUDA, HIP, ONEAPI...")
    parser.add_argument("--frames", type=int, default=24)
    parser.add_argument("--percentage", type=int, default=100, help="of the resolution")
    parser.add_argument("--persistent-data", action="store_true")
    parser.add_argument("--engines", nargs="+", default=["NONE", "CYCLES", "OHAO"])
    arguments = parser.parse_args()
    for name in arguments.names:
        for engine in arguments.engines:
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
                first, *others = process.submit(frame_costs, name, engine, arguments).result()
            print(
                f"{name:12} {engine:7} first frame {first:6.2f} s, the others "
                f"{np.median(others):6.2f} s, from {min(others):.2f} to {max(others):.2f}",
                flush=True,
            )


if __name__ == "__main__":
    main()

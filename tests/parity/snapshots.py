"""The comparison with Cycles, for a GPU machine that has no Blender.

Where Blender is:  python -m tests.parity.snapshots pack FOLDER core ...   (names as for parity.py)
Where the GPU is:  python -m tests.parity.snapshots check FOLDER [--routes pipeline compute]
"""

import argparse
import fnmatch
import json
import os
import subprocess
import sys
import tempfile
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np

import rt_backend
from tests.parity.verdict import judge


def export_case(name, folder):
    """Runs in a process of its own: a snapshot for each view layer that renders."""
    import bpy

    from ohao_blender.export import convert_for_render
    from tests.parity import parity

    (case,) = parity.load_cases([name])
    edit = parity.build_case(case, "OHAO")
    if callable(edit):
        edit()
    parity.set_sampling("OHAO", case.samples, 1)
    scene = bpy.context.scene
    layers = [layer.name for layer in scene.view_layers if layer.use]
    for index, layer in enumerate(layers):
        rt_backend.save(convert_for_render(scene, layer), folder / f"{index}.ohao")
    (folder / "case.json").write_text(json.dumps({"tolerance": case.tolerance, "layers": layers}))


def pack(arguments):
    from tests.parity import parity

    options = parity.argument_parser().parse_args([])
    for case in parity.load_cases(arguments.names):
        if case.bake:  # only Blender can bake
            continue
        folder = arguments.folder / Path(case.name).name
        folder.mkdir(parents=True, exist_ok=True)
        np.savez_compressed(folder / "cycles.npz", **parity.reference(case, options))
        with tempfile.TemporaryDirectory() as scratch:
            command = [sys.executable, __file__, "export", folder, case.name]
            subprocess.run(
                command,
                env={**os.environ, "TMPDIR": scratch},
                check=True,
                stdout=subprocess.DEVNULL,
            )
    return 0


def render_passes(folder, layers, route):
    passes = {}
    for index, layer in enumerate(layers):
        scene = rt_backend.load(folder / f"{index}.ohao")
        seeded = (replace(scene, sampling=replace(scene.sampling, seed=seed)) for seed in (1, 2))
        first, second = (rt_backend.render_passes(each, route=route) for each in seeded)
        passes |= {f"{layer}.{name}": np.stack([first[name], second[name]]) for name in first}
    # OpenImageIO, which read Cycles' files, puts the A of UVA first.
    return {name: np.roll(p, 1, -1) if name.endswith(".UV") else p for name, p in passes.items()}


def check_case(folder, route):
    case = SimpleNamespace(**json.loads((folder / "case.json").read_text()))
    start = time.monotonic()
    try:
        ours = render_passes(folder, case.layers, route)
        good, text = judge(case, ours, dict(np.load(folder / "cycles.npz")))
    except rt_backend.OhaoError as error:
        good, text = False, str(error)
    took = time.monotonic() - start
    print(f"{'ok  ' if good else 'FAIL'} {route:9}{folder.name:40}{took:5.1f}s  {text}", flush=True)
    return good


def check(arguments):
    warnings.simplefilter("ignore")
    folders = [
        path.parent
        for path in sorted(arguments.folder.glob("*/case.json"))
        if any(fnmatch.fnmatch(path.parent.name, f"{name}*") for name in arguments.names or [""])
    ]
    jobs = [(folder, route) for route in arguments.routes for folder in folders]
    with ProcessPoolExecutor(arguments.jobs) as processes:
        passed = sum(processes.map(check_case, *zip(*jobs, strict=False)))
    print(f"{passed} of {len(jobs)} renders agree with Cycles")
    return int(not jobs or passed < len(jobs))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=["pack", "check", "export"])
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="*")
    parser.add_argument("--routes", nargs="+", default=["auto"])
    parser.add_argument("--jobs", type=int, default=1, help="scenes to check at once")
    arguments = parser.parse_args()
    if arguments.action == "export":
        return export_case(arguments.names[0], arguments.folder)
    return pack(arguments) if arguments.action == "pack" else check(arguments)


if __name__ == "__main__":
    sys.exit(main())

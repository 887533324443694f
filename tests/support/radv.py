"""Compiles a snapshot's kernels with AMD's compiler, and prints their registers and spills.

    ./dev run python -m tests.support.radv CARD ROUTE [--viewport] FILE

FILE is a snapshot, or what `benchmarks.race_plans` has saved.
The driver is Mesa's RADV on drm-shim, which has a card's limits and heaps but executes nothing.
"""

import argparse
import os
import pickle
import re
import subprocess
import sys
from concurrent.futures import Future
from pathlib import Path
from typing import NamedTuple

from tests.support import debian


class Card(NamedTuple):
    chip: str
    routes: tuple[str, ...]


_ALL_ROUTES = "pipeline", "query", "compute"
CARDS = {
    "rx580": Card("polaris10", ("compute",)),
    "rx6800": Card("navi21", _ALL_ROUTES),
    "rx7900": Card("navi31", _ALL_ROUTES),
    "apu": Card("raphael_mendocino", _ALL_ROUTES),
}
_COLUMNS = "VGPRs", "Spilled VGPRs", "Spilled SGPRs", "Scratch size"
_KERNEL = "Kernel: "


def environment(card):
    root = debian.unpacked(
        ("bookworm", "bookworm-backports"), "mesa-vulkan-drivers", "mesa-drm-shim"
    )
    libraries = root / "usr/lib/x86_64-linux-gnu"
    preloaded = "libamdgpu_noop_drm_shim.so", "libdrm.so.2", "libdrm_amdgpu.so.1"
    return os.environ | {
        "LD_LIBRARY_PATH": f"{os.environ['LD_LIBRARY_PATH']}:{libraries}",
        "LD_PRELOAD": ":".join(str(libraries / each) for each in preloaded),
        "VK_DRIVER_FILES": str(next(root.glob("usr/share/vulkan/icd.d/radeon_icd*.json"))),
        "AMDGPU_GPU_ID": CARDS[card].chip,
        "RADV_DEBUG": "shaderstats,nocache",
        "OHAO_VALIDATE": "1",
    }


def statistics(card, route, path, *, interactive=False):
    """The worst of each column, by kernel. Raises if a compile fails or validation objects."""
    arguments = f"{str(path)!r}, {route!r}, {interactive}"
    script = f"from tests.support.radv import _compile; _compile({arguments})"
    done = subprocess.run(
        [sys.executable, "-c", script], env=environment(card), capture_output=True, text=True
    )
    assert done.returncode == 0 and "Vulkan validation" not in done.stderr, done.stderr[-4000:]
    table = {}
    for section in done.stderr.split(_KERNEL)[1:]:
        name = section.partition("\n")[0]
        found = [max(map(int, re.findall(f"(?m)^{each}: (\\d+)", section))) for each in _COLUMNS]
        table[name] = list(map(max, found, table.get(name, found)))
    return table


def formatted(table):
    rows = [("", *_COLUMNS), *sorted((name, *row) for name, row in table.items())]
    return "\n".join(f"{name:22}" + "".join(f"{n:>15}" for n in row) for name, *row in rows)


def _compile(path, route, interactive):
    """Runs under the shim."""
    import rt_backend
    from rt_backend.device_scene.routes.bvh_builder import BvhBuilder
    from rt_backend.gpu.acceleration import Builder
    from rt_backend.gpu.pipelines import Compiler
    from rt_backend.integrator.stages import compile_stages
    from rt_backend.kernel.structs.bvh import BVH_ROOT
    from tests.support.kernels import compile_all, kernel_name
    from tests.support.scenes import open_renderer

    def in_turn(_, build, *sources):
        print(f"{_KERNEL}{kernel_name(sources[0])}", file=sys.stderr, flush=True)
        pipeline = Future()
        pipeline.set_result(build(*sources))
        return pipeline

    Compiler._start = in_turn
    Builder._compacted_sizes = lambda _, built: [each.memory.size for each in built]
    BvhBuilder._cluster = lambda _, trees, *rest: BVH_ROOT.zeros(len(trees))
    with open_renderer(route, interactive=interactive) as renderer:
        if path.endswith(".ohao"):
            compile_all(renderer, rt_backend.load_all(Path(path))[0])
        else:
            for plan in pickle.loads(Path(path).read_bytes()):
                compile_stages(renderer.context, renderer.device_scene.route, plan)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("card", choices=CARDS)
    parser.add_argument("route", choices=_ALL_ROUTES)
    parser.add_argument("file", type=Path)
    parser.add_argument("--viewport", action="store_true")
    given = parser.parse_args()
    print(formatted(statistics(given.card, given.route, given.file, interactive=given.viewport)))

"""Prints the wall time of F12, and the peaks of host and GPU memory, for Cycles and for OHAO.

    python -m benchmarks.memory --device OPTIX terrain_adaptive

Each render has a process of its own, with the race's settings. A small render first fills the
caches of compiled shaders. GPU memory is what nvidia-smi shows above its level before the render.
"""

from __future__ import annotations

import argparse
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import bpy

from benchmarks import race
from tools import scene_kit as kit

WARM_UP_PERCENT = 5
GPU_MEMORY = "nvidia-smi --query-gpu=memory.used --format=csv,noheader,nounits --id=0 --loop-ms=20"


def child(engine: str, blend: str, job: str) -> None:
    bpy.ops.wm.open_mainfile(filepath=blend, use_scripts=False)
    start = time.perf_counter()
    race.choose(engine)
    starting = time.perf_counter() - start
    if job == "warm":
        kit.scene().render.resolution_percentage = WARM_UP_PERCENT
        kit.scene().cycles.time_limit = 0.1
    seconds = starting + race.render_frames()[0]
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    Path(blend).with_suffix(".txt").write_text(f"{seconds:6.2f} s   host {peak:5.0f} MiB")


@contextmanager
def gpu_readings() -> Iterator[list[int]]:
    """In MiB. The list is complete at the end, and stays empty without an NVIDIA driver."""
    readings: list[int] = []
    if not shutil.which("nvidia-smi"):
        yield readings
        return
    with subprocess.Popen(GPU_MEMORY.split(), stdout=subprocess.PIPE, text=True) as monitor:
        try:
            yield readings
        finally:
            monitor.terminate()
        readings += [int(line) for line in monitor.stdout if line.strip().isdigit()]


def spawn(engine: str, blend: Path, job: str) -> str:
    command = [sys.executable, "-m", "benchmarks.memory", "child", engine, str(blend), job]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    output = done.stdout + done.stderr
    if done.returncode:
        sys.exit(f"{engine} exited with {done.returncode}: {output[-400:]}")
    for line in output.splitlines() if job == "timed" else ():
        if line.startswith(race.PRINTED):
            print(f"  {engine}: {line}")
    return blend.with_suffix(".txt").read_text()


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("scene", help="a benchmark's name or a .blend file")
    parser.add_argument("--device", action="append", default=[], help="Cycles': OPTIX, CPU...")
    parser.add_argument("--no-warm-up", action="store_true", help="if the caches are full")
    parser.add_argument("--percent", type=int, default=100, help="of 1920 x 1080")
    parser.add_argument("--samples", type=int, default=race.MAX_SAMPLES)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        args.blend = Path(folder, "scene.blend")
        race.prepare(args.scene, args)
        for engine in ("OHAO", *args.device):
            if not args.no_warm_up:
                spawn(engine, args.blend, "warm")
            with gpu_readings() as readings:
                figures = spawn(engine, args.blend, "timed")
            gpu = f"{max(readings) - min(readings):5} MiB" if readings else "not measured"
            name = engine if engine == "OHAO" else f"Cycles, {engine}"
            print(f"{name:14} {figures}   GPU {gpu}", flush=True)


if __name__ == "__main__":
    if sys.argv[1:2] == ["child"]:
        child(*sys.argv[2:])
    else:
        main()

"""Runs a script of tests/system/gui in a real Blender window, beside the packaged zip."""

import importlib.util
import os
import shutil
import signal
import subprocess
from pathlib import Path

import numpy as np
from PIL import Image

from tests.support import desktop
from tools import package

TIMEOUT_SECONDS = 3000
DENOISER = "OHAO_OIDN=/tmp/denoiser/libOpenImageDenoise.so.2"


def copy_denoiser(folder):
    """Debian's Blender has none, so it gets that of the bpy module."""
    libraries = Path(importlib.util.find_spec("bpy").origin).with_name("lib")
    folder.mkdir()
    for name in (".so.2", "_core.so*", "_device_cpu.so*"):
        for path in libraries.glob(f"libOpenImageDenoise{name}"):
            shutil.copy(path, folder)


def run_session(folder, script):
    desktop.install()
    package.main(folder / "dist")
    shutil.copy(*folder.glob("dist/*linux-x64.zip"), folder / "ohao.zip")
    for name in ("tests/system/gui", "tests/support", "tools"):
        shutil.copytree(package.ROOT / name, folder / "scripts" / name)
    copy_denoiser(folder / "denoiser")
    run_again(folder, script, "log.txt")


def run_again(folder, script, log_name, *arguments):
    """With what an earlier session has left in the folder."""
    xvfb = ["xvfb-run", "--auto-servernum", "-s", "-screen 0 1024x640x24 -fbdir /tmp -nocursor"]
    blender = ["env", DENOISER, "PYTHONPATH=/tmp/scripts", "blender", *arguments]
    blender += ["--python-use-system-env", "--enable-event-simulate"]
    blender += ["--python", f"/tmp/scripts/tests/system/gui/{script}"]
    with open(folder / log_name, "w") as log:
        options = {"stdout": log, "stderr": subprocess.STDOUT, "start_new_session": True}
        process = desktop.start(folder, *xvfb, *blender, **options)
        try:
            process.wait(TIMEOUT_SECONDS)
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGTERM)
    for path in folder.glob("*.npy"):
        Image.fromarray(np.load(path)).save(path.with_suffix(".png"))
    assert process.returncode == 0, (folder / log_name).read_text()

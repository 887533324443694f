"""The race of the whole F12, at a tiny size that tests only the tool."""

import subprocess
import sys

import bpy
import numpy as np
import pytest

from benchmarks.race import with_other_devices
from tools import scene_kit as kit

RACE = [sys.executable, "-m", "benchmarks.race"]


def race(*arguments):
    return subprocess.run([*RACE, *arguments], capture_output=True, text=True)


def test_an_unknown_scene_is_refused_before_any_is_rendered():
    done = race("both", "--device", "CPU", "studio", "studoi")
    assert done.returncode == 1 and "'studoi' is neither" in done.stderr
    assert "studio" not in done.stdout


def test_a_reference_alone_cannot_be_raced_against(tmp_path):
    np.savez(tmp_path / "studio.npz", reference=np.zeros(1))
    assert "no record of 'studio'" in race("run", "--against", tmp_path, "studio").stderr
    done = race("record", "--device", "CPU", "--to", tmp_path, "--keep-references", "nave")
    assert "reference of 'nave'" in done.stderr


@pytest.mark.parametrize(("seconds", "error"), [(5, 0.2), (20, 0.1)])
def test_a_record_keeps_its_other_devices_and_the_error_of_the_fastest(seconds, error):
    same = {"percent": 100, "samples": 1024, "cards": "A card"}
    old = same | {"seconds": {"OPTIX": 10}, "error": 0.1}
    new = same | {"seconds": {"CUDA": seconds}, "error": 0.2}
    both = same | {"seconds": {"OPTIX": 10, "CUDA": seconds}, "error": error}
    assert with_other_devices(new, old) == both
    assert with_other_devices(new, old | {"cards": "Another"}) == new


@pytest.mark.slow
def test_any_blend_file_can_be_raced(empty_scene, tmp_path):
    kit.stage()
    kit.props()
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
    sizes = "--percent", "3", "--samples", "4"
    common = "--device", "CPU", *sizes, "--to", tmp_path, tmp_path / "shot.blend"
    done = race("both", "--as-set", *common)
    assert "as set: geometric mean" in done.stdout, done.stdout + done.stderr
    marked = np.load(tmp_path / "shot.npz")["reference"] + 1
    np.savez(tmp_path / "shot.npz", reference=marked)
    assert race("record", "--keep-references", *common).returncode == 0
    record = np.load(tmp_path / "shot.npz")
    assert "figures" in record and (record["reference"] == marked).all()

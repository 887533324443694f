"""The race of the whole F12, at a tiny size that tests only the tool."""

import json
import subprocess
import sys

import bpy
import numpy as np
import pytest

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

    faster = json.loads(str(record["figures"])) | {"seconds": {"OPTIX": 0.001}, "error": 7}
    np.savez(tmp_path / "shot.npz", reference=marked, figures=json.dumps(faster))
    assert race("record", "--keep-references", *common).returncode == 0
    both = json.loads(str(np.load(tmp_path / "shot.npz")["figures"]))
    assert both["seconds"].keys() == {"OPTIX", "CPU"} and both["error"] == 7

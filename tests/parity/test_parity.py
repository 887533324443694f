"""The comparison with Cycles. A sample runs by default, and every scene with `--parity`."""

import subprocess
import sys
from pathlib import Path

import pytest

from tests.parity.scenes import GROUPS

PARITY = Path(__file__).with_name("parity.py")
# One or more scenes for each group, each kind of surface and each route. Most of a scene's time
# goes into compiling its kernels, so these are few, and several cover more than one kind.
QUICK = [
    ("core.alpha_per_object", "pipeline"),  # meshes, instances, cutouts
    ("core.cornell", "compute"),  # an emissive mesh
    ("closures.principled_dielectric", "compute"),
    ("edits.move_add_remove", "query"),
    ("film.data_passes", "compute"),
    ("light.area_shapes", "pipeline"),
    ("light.sun_in_an_image", "compute"),
    ("matter.edits", "pipeline"),  # hair, particle hair, points
    ("matter.slots_and_instances", "query"),  # displacement
    ("matter.subsurface_methods", "pipeline"),
    ("nodes.texture_coordinates", "query"),
    ("reported.instancer_attribute_in_a_collection_instance", "compute"),  # scattered instances
    ("untidy.paths_from_windows", "query"),
    ("workflows.bake_normals_from_a_sculpt", "query"),
]


def compare(name, route, monkeypatch, *options):
    monkeypatch.setenv("OHAO_ROUTE", route)
    monkeypatch.delenv("OHAO_VALIDATE")
    done = subprocess.run([sys.executable, PARITY, name, *options], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_every_group_has_a_quick_scene():
    assert sorted({name.partition(".")[0] for name, _ in QUICK}) == GROUPS


@pytest.mark.parametrize(("name", "route"), QUICK)
def test_scene(name, route, monkeypatch):
    compare(name, route, monkeypatch)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("group", "route"),
    [
        *((group, "pipeline") for group in GROUPS),
        ("core", "query"),
        ("core", "compute"),
        ("reported", "compute"),
    ],
)
def test_group(group, route, monkeypatch):
    compare(group, route, monkeypatch)


@pytest.mark.slow
@pytest.mark.parametrize("group", GROUPS)
def test_group_with_blenders_own_clamp_and_filter_glossy(group, monkeypatch):
    compare(group, "pipeline", monkeypatch, "--defaults")

"""The conversion of OpenVDB grids to bricks."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from rt_backend.kernel.structs import BRICK
from tests.support.blender import converted
from tests.support.voxels import volume_from
from tools import scene_kit as kit


@pytest.fixture(autouse=True)
def camera(empty_scene):
    kit.camera()


def converted_grids():
    (mesh,) = converted().meshes.values()
    return mesh.voxels.grids


def test_only_nonempty_bricks_of_the_grids_in_use_are_stored():
    values = np.zeros((200, 200, 200), "f4")
    values[3, 4, 5], values[195, 150, 100], values[100, 100, 100] = 1, 2, np.nan
    kit.place(volume_from(None, density=values, unused=np.ones((2, 2, 2))))
    (grid,) = converted_grids().values()
    assert len(grid.values) <= 3 * 8 and np.isfinite(grid.values).all()
    to_voxels = np.linalg.inv(np.r_[grid.to_object, [(0, 0, 0, 1)]])
    voxel = (to_voxels @ (0.95, 0.5, 0, 1))[:3].round().astype(int)
    assert grid.values[grid.bricks[tuple(voxel // BRICK)]][tuple(voxel % BRICK)] == 2


@pytest.mark.parametrize(
    ("precision", "value", "kept"), [("HALF", 1, "f2"), ("FULL", 1, "f4"), ("HALF", 1e6, "f4")]
)
def test_precision_is_the_object_s_unless_values_need_more(precision, value, kept):
    data = volume_from(None, density=np.full((4, 4, 4), value))
    kit.place(data).data.render.precision = precision
    (grid,) = converted_grids().values()
    assert grid.values.dtype == kept and grid.values.max() == value


@pytest.mark.parametrize("mutate", [os.remove, lambda path: Path(path).write_text("no voxels")])
def test_a_file_that_cannot_be_read_gives_a_warning(mutate):
    data = volume_from(None, density=np.ones((4, 4, 4)))
    mutate(data.filepath)
    kit.place(data, name="Smoke")
    scene = converted()
    (warning,) = scene.warnings
    assert "'Smoke' cannot be read" in warning
    assert not any(mesh.face_count for mesh in scene.meshes.values())


def test_a_sequence_follows_the_frame():
    for frame in (1, 2):
        data = volume_from(None, density=np.full((4, 4, 4), frame))
        os.rename(data.filepath, kit.scratch(f"puff_{frame}.vdb"))
    kit.assign(data, filepath=kit.scratch("puff_1.vdb"), is_sequence=True, frame_duration=2)
    kit.place(data)
    for frame in (1, 2):
        kit.scene().frame_set(frame)
        assert converted_grids()["named:density"].values.max() == frame
    kit.scene().frame_set(3)
    assert not converted_grids() and not converted().warnings


@pytest.mark.parametrize(("clipping", "size"), [(0, 33), (0.5, [18, 5, 2]), (2, None)])
def test_clipping_narrows_the_bounds_to_the_voxels_above_it(clipping, size):
    values = np.full((32, 32, 32), 0.1)
    values[6, 15, 7] = values[22, 18, 7] = -1
    kit.place(volume_from(None, density=values)).data.render.clipping = clipping
    (mesh,) = converted().meshes.values()
    if size is None:
        assert not mesh.face_count
    else:
        np.testing.assert_allclose(np.ptp(mesh.positions, axis=0) * 16, size, atol=1e-4)


def test_a_smoke_domain_is_empty_after_its_last_frame():
    script = """
from tests.support.blender import converted
from tests.support.fluids import mend_solver
from tools.scene_kit import *
mend_solver()
bpy.ops.mesh.primitive_cube_add()
bpy.ops.object.quick_smoke()
assign(bpy.context.object.modifiers["Fluid"].domain_settings, resolution_max=12, cache_frame_end=3,
       cache_directory=scratch("cache"))
for frame in range(1, 5):
    scene().frame_set(frame)
    voxels = [mesh.voxels for mesh in converted().meshes.values() if mesh.voxels]
    assert frame == 1 or bool(voxels[0].grids) == (frame <= 3), frame
"""
    subprocess.run([sys.executable, "-c", script], check=True)

"""The devices that are ticked in the preferences share an F12."""

from dataclasses import replace

import bpy
import pytest

from ohao_blender import preferences
from rt_backend.gpu.selection import list_devices
from rt_backend.integrator.bands import Band
from tools import scene_kit as kit

pytestmark = pytest.mark.usefixtures("empty_scene")


@pytest.fixture
def names(monkeypatch):
    """Of two devices, which are both the first real one."""
    real = list_devices()[0]
    devices = [replace(real, name=name) for name in (real.name[:4], real.name[1:])]
    monkeypatch.setattr(preferences, "device_list", lambda: preferences.DeviceList(devices))
    return [each.name for each in devices]


def test_only_ticked_devices_that_are_there_join_the_main_one(names):
    assert preferences.devices_and_route() == (("",), "auto")
    for name in (*names, "Sold"):
        bpy.ops.ohao.tick_device(device=name)
    assert preferences.devices_and_route()[0] == ("", names[1])
    bpy.ops.ohao.choose_device(device=names[1])
    assert preferences.devices_and_route()[0] == (names[1], names[0])
    bpy.ops.ohao.tick_device(device=names[0])
    assert preferences.devices_and_route()[0] == (names[1],)


def test_both_devices_fill_the_image(names, tmp_path, monkeypatch):
    rows, start = [], Band.start
    monkeypatch.setattr(Band, "start", lambda band, s: rows.append(band.rows) or start(band, s))
    bpy.ops.ohao.tick_device(device=names[1])
    kit.camera()
    kit.world((0.25, 0.5, 1))
    scene = kit.scene()
    kit.assign(scene.cycles, samples=1, use_denoising=False)
    kit.assign(scene.render, engine="OHAO", resolution_x=4, resolution_y=16)
    scene.render.image_settings.file_format = "OPEN_EXR"
    scene.render.filepath = str(tmp_path / "a.exr")
    bpy.ops.render.render(write_still=True)
    assert sorted((each.start, each.stop) for each in rows) == [(0, 8), (8, 16)]
    pixels = bpy.data.images.load(scene.render.filepath).pixels
    assert list(pixels) == pytest.approx([0.25, 0.5, 1, 1] * 64, abs=1e-3)

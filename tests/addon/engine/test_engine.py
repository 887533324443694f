"""F12 and exporting, through Blender's operators."""

import os
import re
import subprocess
import sys
import threading

import bpy
import numpy as np
import pytest

import rt_backend
from ohao_blender import engine
from ohao_blender.conversion.converter import Converter
from ohao_blender.export import convert_for_render
from rt_backend.gpu.api import NO_DRIVER
from rt_backend.gpu.device import Device
from rt_backend.jobs.renderer_cache import wait_until_freed
from tests.parity.parity import read_exr
from tools import scene_kit as kit

N = kit.N
RED, BLUE = [1, 0, 0], [0, 0, 1]


@pytest.fixture
def scene(empty_scene, tmp_path):
    """A red card that fills the frame, before a blue world."""
    kit.world(tuple(BLUE))
    kit.chart([(*RED, 1)])[0].scale = 2, 2, 2
    scene = kit.scene()
    kit.assign(scene.cycles, samples=4, use_denoising=False, use_adaptive_sampling=False)
    kit.assign(scene.render, engine="OHAO", resolution_x=8, resolution_y=8)
    scene.render.image_settings.file_format = "OPEN_EXR"
    scene.render.filepath = str(tmp_path / "image.exr")
    return scene


class EngineSpy:
    """Records the calls that OHAO makes to its RenderEngine, and can press Esc."""

    def __init__(self):
        self.engine, self.stats, self.fractions, self.reports = None, [], [], []
        self.presses_esc = False
        self.polls_after_esc = 0

    def __getattr__(self, name):
        return getattr(self.engine, name)

    def update_stats(self, _stats, info):
        self.stats.append(info)

    def update_progress(self, fraction):
        self.fractions.append(fraction)

    def report(self, kinds, message):
        self.reports.append((*kinds, message))
        self.engine.report(kinds, message)

    def test_break(self):
        self.polls_after_esc += self.presses_esc and len(self.fractions) >= 2
        return self.polls_after_esc > 0


@pytest.fixture
def engine_spy(monkeypatch):
    made, render_frame = EngineSpy(), engine.render_frame

    def watched(real, *arguments):
        made.engine = real
        return render_frame(made, *arguments)

    monkeypatch.setattr(engine, "render_frame", watched)
    return made


def rendered(scene):
    bpy.ops.render.render(write_still=True)
    image = bpy.data.images.load(scene.render.filepath)
    return np.reshape(image.pixels, (-1, 4))[:, :3]


def test_progress_is_shown_and_esc_stops_the_render(scene, engine_spy):
    scene.cycles.samples, engine_spy.presses_esc = 1 << 24, True
    bpy.ops.render.render()
    assert engine_spy.stats[0] == "Converting the scene"
    line = r"Remaining: \d+:\d\d\.\d\d \|.* Sample (\d+)/16777216"
    first, second = (int(re.fullmatch(line, each)[1]) for each in engine_spy.stats[-2:])
    assert first < second
    assert engine_spy.fractions[0] < engine_spy.fractions[1] < 1
    assert engine_spy.polls_after_esc == 1
    for thread in (each for each in threading.enumerate() if each.name == "ohao"):
        thread.join(120)
        assert not thread.is_alive()

    scene.cycles.samples, engine_spy.presses_esc, engine_spy.polls_after_esc = 4, False, 0
    assert np.allclose(rendered(scene), RED)
    assert engine_spy.fractions[-1] == 1
    assert engine_spy.stats[-1].endswith("Sample 4/4")


def test_names_of_scenes_layers_and_passes_need_not_be_utf8(scene, tmp_path):
    name, spelled, path = "gruXn", "gr\\xfcn_", tmp_path / "old.blend"
    layer = scene.view_layers.new(name)
    scene.name = layer.aovs.add().name = layer.lightgroups.add().name = f"A{name}"
    layer.lightgroups[0].name = bpy.data.objects["Tile"].lightgroup = name
    scene.camera.name = scene.render.stamp_note_text = scene.timeline_markers.new(name).name
    nodes = bpy.data.materials[0].node_tree.nodes
    kit.assign(nodes.new("ShaderNodeOutputAOV"), aov_name=f"A{name}").inputs[0].default_value[2] = 1
    scene.render.image_settings.media_type = "MULTI_LAYER_IMAGE"
    bpy.ops.wm.save_as_mainfile(filepath=str(path), compress=False)
    path.write_bytes(path.read_bytes().replace(name.encode(), b"gr\xfcn_"))
    bpy.ops.wm.open_mainfile(filepath=str(path))
    bpy.ops.render.render(write_still=True)

    image = tmp_path / "image.exr"
    image.write_bytes(image.read_bytes().replace(b"gr\xfcn_", b"gruXn"))  # for the reader
    passes = {k: v[4, 4, :3].tolist() for k, v in read_exr(str(image)).items()}
    assert passes["ViewLayer.Combined"] == passes[f"{name}.Combined"] == RED
    assert passes[f"{name}.Combined_{spelled}"] == RED
    assert passes[f"{name}.A{spelled}"] == BLUE
    exported = convert_for_render(kit.scene(), spelled)
    assert (exported.film.layer, exported.film.passes.light_groups) == (spelled, (spelled,))


def test_an_unsupported_node_is_named_and_the_render_goes_on(scene, engine_spy):
    cartoon = kit.material(N.Emission(N.ShaderToRGB(N.BsdfDiffuse())))
    kit.shape("plane", kit.assign(cartoon, name="Cartoon"), (0, 0, -1))
    assert np.allclose(rendered(scene), RED)
    ((kind, message),) = engine_spy.reports
    assert kind == "WARNING"
    assert "Cartoon" in message and "Shader to RGB" in message


def test_an_object_s_opacity_overrides_its_material_and_is_saved(scene, tmp_path):
    scene.render.use_persistent_data = True
    card = bpy.data.objects["Tile"]
    card.data.materials[0] = kit.material(
        N.MixShader(1, N.Emission(tuple(RED)), N.BsdfTransparent())
    )
    assert card.ohao.opacity == "AUTO"
    assert np.allclose(rendered(scene), BLUE)
    card.data.materials[0].node_tree.nodes["Mix Shader"].inputs[0].default_value = 0.75
    assert np.allclose(rendered(scene).mean(0), [0.25, 0, 0.75], atol=0.1)
    card.ohao.opacity = "OPAQUE"
    assert np.allclose(rendered(scene), RED)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "card.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "card.blend"))
    assert bpy.data.objects["Tile"].ohao.opacity == "OPAQUE"


def run_python(*arguments, **variables):
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, env=os.environ | variables, capture_output=True, text=True)


def test_without_a_driver_a_background_render_fails_and_writes_nothing(scene, tmp_path):
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "card.blend"))
    script = """
import sys, bpy
bpy.ops.preferences.addon_enable(module="ohao_blender")
bpy.ops.wm.open_mainfile(filepath=sys.argv[1])
try:
    bpy.ops.render.render(write_still=True)
except RuntimeError as error:  # which is how Blender passes on an engine's report
    sys.exit(str(error))
"""
    done = run_python("-c", script, tmp_path / "card.blend", VK_DRIVER_FILES=str(tmp_path / "none"))
    assert done.returncode == 1
    assert NO_DRIVER in done.stderr
    assert "Traceback" not in done.stdout + done.stderr
    assert not os.path.exists(scene.render.filepath)


def test_without_a_camera_nothing_is_rendered_or_exported(scene, tmp_path):
    bpy.data.objects.remove(scene.camera)
    with pytest.raises(RuntimeError, match=r"(?i)no camera"):
        bpy.ops.render.render(write_still=True)
    with pytest.raises(RuntimeError, match=r"no camera\. Add one"):
        bpy.ops.export_scene.ohao(filepath=str(tmp_path / "card.ohao"))
    assert not list(tmp_path.glob("*.exr")) + list(tmp_path.glob("*.ohao"))


def test_both_exports_hold_what_f12_sees_and_leave_the_scene_alone(scene, tmp_path):
    scene.render.engine = "CYCLES"
    kit.shape("plane", N.Emission((0, 1, 0)), (0, 0, 1), scale=2, hide_render=True)
    bpy.data.objects["Tile"].hide_viewport = True
    assert bpy.ops.export_scene.ohao(filepath=str(tmp_path / "menu.ohao")) == {"FINISHED"}
    assert scene.render.engine == "CYCLES" and scene.render.use_compositing
    menu = bpy.types.TOPBAR_MT_file_export.draw._draw_funcs
    assert "ohao_blender.export" in [each.__module__ for each in menu]

    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "card.blend"))
    done = run_python("-m", "ohao_blender", tmp_path / "card.blend", tmp_path / "command.ohao")
    assert done.returncode == 0, done.stderr
    for name in ("menu", "command"):
        image = rt_backend.render(rt_backend.load(tmp_path / f"{name}.ohao"))
        assert image.shape == (8, 8, 4)
        assert np.allclose(image[..., :3], RED)


def test_any_view_layer_can_be_exported(scene):
    clay = scene.view_layers.new("Clay")
    clay.material_override, clay.use = bpy.data.materials.new("Grey"), False
    exported = convert_for_render(scene, "Clay")
    assert {exported.materials[o.materials[0]].name for o in exported.objects.values()} == {"Grey"}
    assert [each.use for each in scene.view_layers] == [True, False]


def test_the_export_command_names_a_file_that_is_no_blend(tmp_path):
    (tmp_path / "notes.blend").write_text("Not one")
    done = run_python("-m", "ohao_blender", tmp_path / "notes.blend", tmp_path / "notes.ohao")
    assert done.returncode == 1
    assert "notes.blend" in done.stderr and "Traceback" not in done.stderr
    assert not (tmp_path / "notes.ohao").exists()


@pytest.fixture
def opened_devices(monkeypatch):
    devices, open_device = [], Device.__init__

    def recorded(self, *arguments, **options):
        open_device(self, *arguments, **options)
        devices.append(self)

    monkeypatch.setattr(Device, "__init__", recorded)
    return devices


@pytest.mark.parametrize(("memory", "devices"), [("", 1), ("1024", 3)])
def test_frames_share_a_device_if_memory_allows(
    scene, tmp_path, monkeypatch, opened_devices, memory, devices
):
    monkeypatch.setenv("OHAO_MEMORY", memory)
    card = next(each for each in scene.objects if each.type == "MESH")
    for frame, shift in enumerate((0, 100, 0), 1):
        card.location.x = shift
        card.keyframe_insert("location", frame=frame)
    scene.frame_start, scene.frame_end, scene.render.filepath = 1, 3, f"{tmp_path}/"
    bpy.ops.render.render(animation=True)
    for frame, color in enumerate((RED, BLUE, RED), 1):
        image = bpy.data.images.load(scene.render.frame_path(frame=frame))
        np.testing.assert_allclose(np.reshape(image.pixels, (-1, 4))[:, :3].mean(0), color, 0, 1e-3)
    assert len(opened_devices) == devices
    wait_until_freed()
    assert not any(each.objects for each in opened_devices)


def test_a_failed_conversion_leaves_no_device_open(scene, monkeypatch, opened_devices):
    def fail(*_):
        raise rt_backend.OhaoError("It cannot be converted.")

    monkeypatch.setattr(Converter, "convert_final", fail)
    with pytest.raises(RuntimeError, match="cannot be converted"):
        bpy.ops.render.render()
    wait_until_freed()
    assert [len(each.objects) for each in opened_devices] == [0]

"""Panels, preferences, warnings and previews."""

import subprocess
import sys
import threading
from dataclasses import replace
from types import SimpleNamespace

import bpy

# isort: split
import addon_utils
import numpy as np
import pytest
from bl_operators import image_as_planes

from ohao_blender import convert, installation, preferences, ui
from ohao_blender.engine import preview
from rt_backend.errors import OhaoError
from rt_backend.gpu import selection
from tests.support.drawing import Layout, context_for, draw, draw_panels, tour


@pytest.fixture(autouse=True)
def scene():
    bpy.ops.wm.read_factory_settings()
    addon_utils.enable("ohao_blender", default_set=True)
    bpy.context.scene.render.engine = "OHAO"
    preferences.device_list.cache_clear()
    yield bpy.context.scene
    addon_utils.disable("ohao_blender", default_set=True)


def shown_for(name):
    return {prop for _, prop in draw_panels(ui.panels.CLASSES, context_for(bpy.data.objects[name]))}


def test_every_panel_draws_and_names_only_real_properties():
    assert tour(ui) == []


def test_panels_show_what_fits_the_selection(scene):
    assert {"samples", "opacity", "emission_sampling", "visible_shadow"} <= shown_for("Cube")
    assert not {"opacity", "visible_shadow", "spot_size"} & shown_for("Light")
    bpy.data.lights["Light"].type = "SPOT"
    assert {"energy", "spot_size"} <= shown_for("Light")
    scene.render.engine = "CYCLES"
    assert not shown_for("Cube")


def test_disabling_gives_blenders_panels_back():
    def ours():
        panels = bpy.types.Panel.__subclasses__()
        return {each.__name__ for each in panels if "OHAO" in getattr(each, "COMPAT_ENGINES", ())}

    assert {"RENDER_PT_output", "DATA_PT_lens", "EEVEE_MATERIAL_PT_context_material"} <= ours()
    addon_utils.disable("ohao_blender")
    assert not ours() and "OHAO" not in image_as_planes.COMPATIBLE_ENGINES
    assert not bpy.types.OUTLINER_MT_collection_view_layer.is_extended()
    assert not [name for name in dir(bpy.types) if name.startswith("OHAO_")]
    addon_utils.enable("ohao_blender")


def test_without_cycles_the_panel_and_the_render_say_what_to_enable(scene):
    addon_utils.disable("cycles", default_set=True)
    assert "opacity" in shown_for("Cube")
    assert "samples" not in {
        name
        for owner, name in draw_panels(ui.panels.CLASSES, context_for())
        if not isinstance(owner, bpy.types.ViewLayer)
    }
    assert "energy" in shown_for("Light")
    with pytest.raises(RuntimeError, match="Enable the Cycles add-on"):
        bpy.ops.render.render()
    draw(ui.status.draw_status, context_for()).buttons[0].press()
    assert scene.cycles.samples


def test_images_can_be_added_as_planes():
    operator = SimpleNamespace(invoke_popup=lambda _: {"RUNNING_MODAL"}, report=print)
    invoke = bpy.types.IMAGE_OT_import_as_mesh_planes.invoke
    assert invoke(operator, bpy.context, None) == {"RUNNING_MODAL"}


def test_a_preset_of_cycles_reaches_the_renderer(scene):
    preset = bpy.utils.preset_find("Direct_Light", "cycles/integrator")
    bpy.ops.script.execute_preset(filepath=preset, menu_idname="CYCLES_PT_integrator_presets")
    assert convert(bpy.context.evaluated_depsgraph_get()).sampling.diffuse_bounces == 0


@pytest.mark.slow
def test_the_combined_and_grease_pencil_switches_act_as_in_cycles():
    """In a process of its own, since Blender draws the strokes with the GPU."""
    script = """
import bpy, addon_utils, numpy as np
from tests.parity.parity import render
bpy.context.preferences.system.gpu_backend = "VULKAN"
addon_utils.enable("ohao_blender", default_set=True)
bpy.data.objects.remove(bpy.data.objects["Cube"])
bpy.ops.object.grease_pencil_add(type="MONKEY")
layer, bpy.context.scene.render.resolution_percentage = bpy.context.view_layer, 2
layer.use_pass_combined, layer.use_pass_grease_pencil = False, True
for layer.use_grease_pencil in True, False:
    theirs, ours = (render(engine, 1, 0) for engine in ("CYCLES", "OHAO"))
    assert ours.keys() == theirs.keys()
    assert ("ViewLayer.Grease Pencil" in ours) == layer.use_grease_pencil, ours.keys()
    assert (np.ptp(ours["ViewLayer.Combined"][..., 0]) > 0.01) == layer.use_grease_pencil
    for name in ours:
        np.testing.assert_allclose(ours[name], theirs[name], atol=0.002)
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_a_warning_reaches_the_panel_and_the_bug_report(scene):
    tree = bpy.data.materials["Material"].node_tree
    script = tree.nodes.new("ShaderNodeShaderToRGB")
    tree.links.new(script.outputs[0], tree.nodes["Material Output"].inputs["Surface"])
    bpy.data.materials["Material"].name = "Cartoon"
    scene.render.resolution_percentage = scene.cycles.samples = 1
    bpy.ops.render.render()
    assert "Cartoon" in " ".join(draw(ui.status.draw_status, context_for()).texts)
    report = ui.status.bug_report(scene)
    device = selection.list_devices()[0]
    facts = installation.version(), bpy.app.version_string, device.name, device.driver, "Cartoon"
    assert all(fact in report for fact in facts)
    assert bpy.ops.ohao.copy_report() == {"FINISHED"}


def draw_preferences():
    chosen = bpy.context.preferences.addons["ohao_blender"].preferences
    shown = SimpleNamespace(layout=Layout(), device=chosen.device, bl_rna=chosen.bl_rna)
    preferences.Preferences.draw(shown, context_for())
    return shown.layout.drawn


def test_preferences_choose_each_device_and_say_why_a_route_is_missing(monkeypatch):
    real = selection.list_devices()[0]
    lacking = real.missing | {"query": "the driver lacks VK_KHR_ray_query"}
    names = "GPU 70 Ti", "GPU 70", "GPU 70", "Other"
    devices = [replace(real, name=name, missing=dict(lacking)) for name in names]
    listings = []
    monkeypatch.setattr(selection, "list_devices", lambda: listings.append(1) or devices)
    for position, device in enumerate(devices, 1):
        draw_preferences().buttons[position].press()
        assert selection.choose_adapter(devices, preferences.device_and_route()[0]) is device
        assert draw_preferences().buttons[position].icon == "RADIOBUT_ON"
    assert "Query: missing, as the driver lacks VK_KHR_ray_query" in draw_preferences().texts
    bpy.ops.ohao.choose_device(device="Sold")
    assert any("no Vulkan device 'Sold'" in text for text in draw_preferences().texts)
    assert len(listings) == 1


def test_the_check_runs_beside_the_interface_and_its_report_is_shown(monkeypatch):
    go_on = threading.Event()
    monkeypatch.setattr(preferences.CheckDevice, "latest", None)
    monkeypatch.setattr("rt_backend.audit.check.check", lambda _: go_on.wait(60) and "GPU\npassed")
    assert bpy.ops.ohao.check_device() == {"FINISHED"}
    assert "Checking..." in draw_preferences().texts and not bpy.ops.ohao.check_device.poll()
    go_on.set()
    preferences.CheckDevice.latest.result()
    bpy.app.timers.unregister(preferences._deliver_report)  # the bpy module runs no timers
    assert preferences._deliver_report() is None
    assert "passed" in draw_preferences().texts


def test_preferences_and_the_report_say_that_there_is_no_driver(monkeypatch, scene):
    def fail():
        raise OhaoError("No driver")

    monkeypatch.setattr(selection, "list_devices", fail)
    assert "No driver" in draw_preferences().texts
    assert "No driver" in ui.status.bug_report(scene)


def test_enabling_and_drawing_do_not_start_vulkan():
    script = """
import sys, bpy, addon_utils
from tests.support.drawing import tour
tour(addon_utils.enable("ohao_blender", default_set=True).ui)
assert "rt_backend.gpu.api" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_previews_show_the_material_the_world_and_the_lamp(monkeypatch, scene):
    monkeypatch.setattr(preview, "SAMPLES", 1)
    red, green, blue = np.eye(3)
    material, light = bpy.data.materials["Material"], bpy.data.lights["Light"]
    material.node_tree.nodes["Principled BSDF"].inputs["Base Color"].default_value = *red, 1
    scene.world.node_tree.nodes["Background"].inputs["Color"].default_value = *green, 1
    light.color = blue
    bpy.ops.wm.previews_ensure()
    for channel, owner in enumerate((material, scene.world, light)):
        pixels = np.reshape(owner.preview.image_pixels_float, (-1, 4))
        means = pixels[:, :3].mean(axis=0)
        assert means[channel] > 1.25 * np.delete(means, channel).max()  # AgX desaturates

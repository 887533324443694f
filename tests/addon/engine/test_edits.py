"""An edit in the viewport costs the least work, and gives the image of a fresh start."""

from collections import Counter
from contextlib import closing
from dataclasses import replace

import bpy

# isort: split
import bmesh
import numpy as np
import pytest

from ohao_blender.conversion.converter import Converter
from ohao_blender.conversion.depsgraph.instances import InstanceIndex
from rt_backend.jobs.renderer_cache import RendererCache
from rt_backend.kernel.structs import Visibility
from rt_backend.scene.diff import diff_scenes
from rt_backend.scene.reuse import reuse_if_equal
from tests.support import edit_scenarios
from tests.support.edit_scenarios import socket
from tests.support.viewports import Window
from tools import scene_kit as kit

REFIT = {"instance_patches": 1, "tlas_refits": 1}


@pytest.fixture
def window(empty_scene):
    edit_scenarios.build_scene()
    kit.scene().cycles.preview_samples = 2
    opened = Window(40, 30)
    opened.finish()
    yield opened
    opened.close()


def counters(window):
    with window.viewport.viewport_render.thread.renderer_cache.acquire() as renderer:
        compiles = Counter(compiles=renderer.context.compiler.compiled)
        return window.viewport.shared.converter.work + renderer.context.work + compiles


def work_for(window, edit, changes_image=True):
    """The counters that an edit raises, apart from iterations over the depsgraph."""
    before, image = counters(window), window.finish().frame.image
    edit()
    bpy.context.view_layer.update()
    assert np.array_equal(image, window.finish().frame.image) != changes_image
    work = counters(window) - before
    del work["walks"]
    return dict(work)


def setting(owner, **values):
    return lambda: kit.assign(owner, **values)


def resident(window):
    with window.viewport.viewport_render.thread.renderer_cache.acquire() as renderer:
        return len(renderer.device_scene.meshes.resident), len(
            renderer.device_scene.textures.resident
        )


def test_moving_hiding_adding_and_deleting(window):
    objects = bpy.data.objects
    cone, walks = objects["Prop cone"], counters(window)["walks"]
    assert work_for(window, lambda: window.orbit(0.3)) == {}
    assert work_for(window, setting(window.region, width=44)) == {}
    assert work_for(window, setting(cone, location=(2, 0.5, 1))) == REFIT
    assert work_for(window, setting(objects["Prop group"], location=(1, -2, 2))) == REFIT
    assert work_for(window, setting(objects["Lamp"], location=(2, -3, 4))) == {"light_builds": 1}

    assert work_for(window, lambda: cone.hide_set(True)) == REFIT
    shown = work_for(window, lambda: cone.hide_set(False))
    assert shown == REFIT | {"visits": 1, "mesh_reads": 1}
    assert counters(window)["walks"] == walks

    new_mesh = {"visits": 1, "mesh_reads": 1, "mesh_uploads": 1, "blas_builds": 1, "tlas_builds": 1}
    assert work_for(window, lambda: kit.place(cone.data.copy(), (0, 0, 3))) == new_mesh
    shy = kit.place(cone.data.copy(), (2, -2, 2), hide_viewport=True)
    assert work_for(window, lambda: None, changes_image=False) == {}
    assert work_for(window, setting(shy, hide_viewport=False)) == new_mesh

    meshes, images = resident(window)
    assert work_for(window, lambda: objects.remove(objects["Prop cube"])) == {"tlas_builds": 1}
    assert resident(window) == (meshes, images)  # its twin still shows the mesh
    deleted = work_for(window, lambda: objects.remove(objects["Prop monkey"]))
    assert deleted == {"tlas_builds": 1}
    assert resident(window) == (meshes - 1, images - 1)


def test_a_dragged_lamp_has_only_moved_and_a_shown_object_is_only_toggled(window):
    def diff_of(edit):
        before = window.finish().finished
        edit()
        return diff_scenes(before, window.finish().finished)

    cone = bpy.data.objects["Prop cone"]
    assert diff_of(setting(bpy.data.objects["Lamp"], location=(2, -3, 4))).moved_only
    assert diff_of(lambda: cone.hide_set(True)).toggled_only
    assert diff_of(lambda: cone.hide_set(False)).toggled_only


def test_values_links_and_paint(window):
    def drag(socket, value):
        return work_for(window, setting(socket, default_value=value))

    value = {"shader_reads": 1}
    assert drag(socket("Red", "diffuse", "Color"), (0, 1, 0, 1)) == value
    assert drag(socket("Red", "diffuse", "Roughness"), 1) == value
    assert drag(socket("Red", "glow", "Strength"), 3) == value | {"light_builds": 1}
    assert drag(kit.scene().world.node_tree.nodes["Background"].inputs[1], 0) == value
    lamp = work_for(window, setting(bpy.data.objects["Lamp"].data, energy=900))
    assert lamp == {"visits": 1, "light_builds": 1}
    strength = bpy.data.objects["Lamp"].data.node_tree.nodes["Emission"].inputs["Strength"]
    assert drag(strength, 2) == lamp | value
    assert drag(strength, 1) == lamp | value

    assert work_for(window, lambda: edit_scenarios.paint((1, 0, 0)))["image_uploads"] == 1
    tree = bpy.data.materials["Painted"].node_tree
    color = socket("Painted", "diffuse", "Color")
    relinked = work_for(
        window, lambda: kit.feed(tree, color, kit.N.Invert(1, tree.nodes["image"].outputs[0]))
    )
    assert relinked == value | {"compiles": 1}

    for alpha, is_opaque in ((0.5, False), (0, True)):
        assert drag(socket("Blue", "alpha", 0), alpha) == value | REFIT | {"instance_patches": 2}
        with window.viewport.viewport_render.thread.renderer_cache.acquire() as renderer:
            assert renderer.device_scene.instances.table["is_opaque"].all() == is_opaque


def test_a_sequence_follows_the_frame(window, tmp_path):
    for frame in (1, 2):
        path = kit.save_image(np.rot90(kit.pattern(8, 8), frame), str(tmp_path / f"{frame}.png"))
    node = bpy.data.materials["Painted"].node_tree.nodes["image"]
    node.image = kit.assign(bpy.data.images.load(path), source="SEQUENCE")
    node.image_user.frame_duration = 2
    window.finish()
    stepped = work_for(window, lambda: kit.scene().frame_set(2))
    assert stepped == {"shader_reads": 1, "image_uploads": 1}
    held = work_for(window, lambda: kit.scene().frame_set(3), changes_image=False)
    assert held == {"shader_reads": 1}


def test_deforming_refits_and_new_topology_rebuilds(window):
    cone = bpy.data.objects["Prop cone"]
    read = {"visits": 1, "mesh_reads": 1, "tlas_refits": 1}
    assert work_for(window, lambda: edit_scenarios.deform(cone.data, (1, 1, 2))) == read | {
        "blas_refits": 1
    }
    rebuilt = work_for(window, lambda: kit.modify(cone, "SUBSURF"))
    assert rebuilt == read | {"mesh_uploads": 1, "blas_builds": 1}


@pytest.mark.parametrize("kind", ["MESH", "FONT"])
def test_a_modifier_s_edit_shows_beside_one_of_the_material(window, kind):
    data = kit.mesh("cube") if kind == "MESH" else bpy.data.curves.new("Text", kind)
    data.materials.append(bpy.data.materials["Red"])
    twist = kit.modify(kit.place(data), "SIMPLE_DEFORM")
    window.finish()
    twist.angle, socket("Red", "diffuse", "Color").default_value = 2, (0, 1, 0, 1)
    window.finish()
    depsgraph = bpy.context.evaluated_depsgraph_get()
    fresh = Converter(interactive=True).update(depsgraph, viewport=window.context)
    np.testing.assert_equal(
        *(contents(x)["positions"] for x in (window.viewport.shared.scene, fresh))
    )


@pytest.mark.parametrize("modifier", [None, "DISPLACE", "MIRROR"])
def test_edit_mode_shows_what_leaving_it_will(window, modifier):
    monkey = bpy.context.view_layer.objects.active = bpy.data.objects["Prop monkey"]
    if modifier:
        kit.modify(monkey, modifier, show_in_editmode=True)
    before = window.finish().frame.image
    bpy.ops.object.mode_set(mode="EDIT")
    mesh = bmesh.from_edit_mesh(monkey.data)
    bmesh.ops.translate(mesh, verts=mesh.verts, vec=(0.3, 0, 0.5))
    bmesh.update_edit_mesh(monkey.data)
    editing = window.finish().frame.image
    bpy.ops.object.mode_set(mode="OBJECT")
    assert not np.allclose(editing, before)
    np.testing.assert_allclose(editing, window.finish().frame.image, atol=1e-3)


def test_instances_follow_their_instancer_and_the_view_s_filters(window):
    def instances():
        window.update()
        return [
            o
            for key, o in window.viewport.shared.scene.objects.items()
            if "/" in key and o.visibility
        ]

    group = kit.assign(bpy.data.objects["Prop group"], color=(1, 0, 0, 1))
    kit.scene().collection.objects.link(kit.assign(group.copy(), color=(0, 1, 0, 1)))
    assert {each.color for each in instances()} == {(1, 0, 0, 1), (0, 1, 0, 1)}
    group.hide_set(True)
    window.space.show_object_viewport_empty = False
    assert [each.color for each in instances()] == [(0, 1, 0, 1)]
    window.space.show_object_viewport_mesh = False
    assert not instances()


def test_selecting_counts_no_instances_until_there_may_be_some(empty_scene, monkeypatch):
    def shown():
        window.update()
        return sum(bool(each.visibility) for each in window.viewport.shared.scene.objects.values())

    cube, _ = kit.shape("cube"), kit.camera()
    with closing(Window(40, 30)) as window:
        window.finish()
        plain = shown()
        with monkeypatch.context() as patch:
            patch.setattr(InstanceIndex, "has_same_instances", None)
            cube.select_set(not cube.select_get())
            assert shown() == plain
        group = bpy.data.collections.new("Shy")
        group.objects.link(shy := bpy.data.objects.new("Shy", kit.mesh("cube")))
        shy.hide_viewport = True
        kit.place(None, instance_type="COLLECTION", instance_collection=group)
        assert shown() == plain
        shy.hide_viewport = False
        assert shown() == plain + 1


def test_an_instancer_moves_right_after_an_object_is_hidden(window):
    objects = bpy.data.objects
    assert work_for(window, lambda: objects["Prop cone"].hide_set(True)) == REFIT
    assert work_for(window, setting(objects["Prop group"], location=(1, -2, 2))) == REFIT
    assert work_for(window, lambda: objects["Lamp"].hide_set(True)) == {"light_builds": 1}
    assert work_for(window, lambda: objects["Lamp"].hide_set(False))["light_builds"] == 1
    depsgraph = bpy.context.evaluated_depsgraph_get()
    fresh = contents(Converter(interactive=True).update(depsgraph, viewport=window.context))
    assert reuse_if_equal(fresh, contents(window.viewport.shared.scene)) is fresh


def test_a_change_of_light_linking_shows(window):
    window.view.pause_render = True  # which saves a compile
    receivers = bpy.data.collections.new("Receivers")
    receivers.objects.link(bpy.data.objects["Prop cone"])
    bpy.data.objects["Lamp"].light_linking.receiver_collection = receivers
    bpy.context.view_layer.update()
    receivers.collection_objects[0].light_linking.link_state = "EXCLUDE"
    bpy.context.view_layer.update()
    (lamp,) = (each for each in window.viewport.shared.scene.lamps.values() if each.name == "Lamp")
    assert lamp.light_links.own_list and not lamp.light_links.is_inverted


def test_hiding_needs_no_walk_amid_deferred_checks(window, monkeypatch):
    monkeypatch.setattr("ohao_blender.conversion.depsgraph.deferred_checks._AT_ONCE", 2)
    walks = counters(window)["walks"]
    kit.scene().update_tag()
    window.update()
    assert window.viewport.shared.converter.deferred_checks
    bpy.data.objects["Prop cone"].hide_set(True)
    window.finish()
    assert counters(window)["walks"] == walks


def test_deferred_checks_find_an_object_that_is_hidden_beside_a_setting(window, monkeypatch):
    monkeypatch.setattr("ohao_blender.conversion.depsgraph.deferred_checks._AT_ONCE", 2)

    def edit():
        bpy.data.objects["Prop cone"].hide_set(True)
        kit.scene().update_tag()

    assert work_for(window, edit) == REFIT


@pytest.mark.parametrize("is_on", [False, True])
def test_a_modifier_that_is_switched_beside_an_edit_of_its_material_shows(window, is_on):
    def triangles():
        window.finish()
        scene = window.viewport.shared.scene
        [shown] = (each for each in scene.objects.values() if each.name == cube.name)
        return len(scene.meshes[shown.mesh].triangles)

    cube = kit.shape("cube", kit.N.Emission())
    modifier = kit.modify(cube, "SUBSURF", levels=1, show_viewport=not is_on)
    before = triangles()
    modifier.show_viewport = is_on
    cube.active_material.node_tree.nodes["Emission"].inputs["Strength"].default_value = 2
    assert (before, triangles()) == ((12, 48) if is_on else (48, 12))


def test_deferred_checks_find_an_edit_among_many_objects(window, monkeypatch):
    monkeypatch.setattr("ohao_blender.conversion.depsgraph.deferred_checks._AT_ONCE", 2)
    kit.assign(bpy.data.objects["Prop cone"], visible_camera=False)
    kit.scene().update_tag()
    bpy.context.view_layer.update()
    assert window.viewport.shared.converter.deferred_checks
    window.finish()
    [cone] = (
        each for each in window.viewport.shared.scene.objects.values() if each.name == "Prop cone"
    )
    assert not cone.visibility & Visibility.CAMERA.value


def contents(scene):
    """What is shown, whatever the meshes' keys."""
    shown = {key: each for key, each in scene.objects.items() if each.visibility}
    return {
        "objects": {key: replace(each, mesh="") for key, each in shown.items()},
        "triangles": {key: scene.meshes[each.mesh].triangles for key, each in shown.items()},
        "positions": {key: scene.meshes[each.mesh].positions for key, each in shown.items()},
        "materials": {key: scene.materials[key] for o in shown.values() for key in o.materials},
        "lamps": scene.lamps,
        "world": scene.world,
    }


def image_from_scratch(scene):
    renderer_cache = RendererCache("", "auto", interactive=True)
    with renderer_cache.acquire() as renderer:
        renderer.update(scene)
        list(renderer.run())
        image = renderer.image()
    renderer_cache.close()
    return image


@pytest.mark.slow
def test_a_volume_moves_with_its_object(window):
    fog = kit.shape("cube", kit.material(Volume=kit.N.VolumeAbsorption((1, 0.2, 0.2), 2)))
    window.finish()
    assert work_for(window, setting(fog, location=(1, -2, 1.5))) == REFIT
    expected = image_from_scratch(window.viewport.scene)
    np.testing.assert_allclose(window.finish().frame.image, expected, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("seed", [1, *(pytest.param(n, marks=pytest.mark.slow) for n in (2, 3))])
def test_random_edits_end_where_a_fresh_conversion_does(window, seed):
    editor, made = edit_scenarios.SceneEditor(seed), []
    for step in range(1, 201):
        made.append(editor.work())
        if step % 7 == 0:
            window.orbit(0.2)
        if step % 5 == 0:
            continue  # so that some updates hold two edits
        depsgraph = bpy.context.evaluated_depsgraph_get()
        image = window.finish().frame.image
        fresh = Converter(interactive=True).update(depsgraph, viewport=window.context)
        edited = contents(window.viewport.shared.scene)
        for name, part in contents(fresh).items():
            assert reuse_if_equal(edited[name], part) is edited[name], (step, made[-2:], name)
        if step % 50 == 49:
            np.testing.assert_allclose(image, image_from_scratch(fresh), atol=1e-4, rtol=1e-4)
    assert set(made) == set(editor.kinds)


def test_a_material_compiles_once_for_more_lobes_than_there_is_room_for(window):
    layered = kit.material(kit.N.BsdfPrincipled((0.8, 0.5, 0.2), name="layers"))
    bpy.data.objects["Floor"].data.materials[0] = layered
    window.finish()

    def drag(name):
        return work_for(window, setting(socket(layered.name, "layers", name), default_value=0.5))

    for name in ("Metallic", "Coat Weight", "Sheen Weight"):
        assert drag(name) == {"shader_reads": 1}
    assert drag("Transmission Weight")["compiles"] > 0
    assert drag("Diffuse Roughness") == {"shader_reads": 1}

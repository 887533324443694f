"""What Blender's compositor gets from a final render."""

import json

import bpy
import numpy as np
import OpenEXR
import pytest

from ohao_blender import reports
from rt_backend.film.denoising import oidn
from tools import scene_kit as kit

from tests.parity import parity  # isort: skip

N = kit.N
KINDS = ("Diffuse", "Glossy", "Transmission")


@pytest.fixture(autouse=True)
def scene(empty_scene):
    surfaces = [
        N.BsdfPrincipled((0.7, 0.1, 0.1), 0, 0.4),
        N.BsdfGlass((0.7, 1, 0.8), 0.2),
        N.MixShader(0.6, N.BsdfTransparent(), N.BsdfTranslucent((0.2, 0.3, 0.9, 1))),
        N.Emission((1, 0.5, 0.1)),
    ]
    for ball, name in zip(kit.balls(surfaces), ("Rot", "Glas", "Schleier ü", "灯"), strict=True):
        ball.name = ball.data.materials[0].name = name
    kit.scene().camera.data.lens = 30
    kit.assign(kit.scene().render, engine="OHAO", resolution_x=32, resolution_y=32)
    return kit.scene()


def switch_on_everything(layer):
    for owner in (layer, layer.cycles):
        for name in owner.bl_rna.properties.keys():  # noqa: SIM118
            is_pass = name.startswith(("use_pass_", "denoising_store_", "pass_debug_"))
            if is_pass and not name.endswith(("_scatter", "_transmit", "_majorant")):
                setattr(owner, name, True)
    layer.aovs.add().name = "rust"
    layer.lightgroups.add(name="key")


def compositor(scene):
    tree = scene.compositing_node_group = bpy.data.node_groups.new("Tree", "CompositorNodeTree")
    tree.interface.new_socket("Image", in_out="OUTPUT", socket_type="NodeSocketColor")
    return tree, tree.nodes.new("CompositorNodeRLayers"), tree.nodes.new("NodeGroupOutput")


def test_a_compositor_tree_keeps_every_socket_and_link(scene):
    def sockets():
        bpy.context.view_layer.update_render_passes()
        bpy.context.view_layer.update()
        return {(each.name, each.type) for each in layers.outputs if each.enabled}

    scene.render.engine = "CYCLES"
    switch_on_everything(bpy.context.view_layer)
    tree, layers, output = compositor(scene)
    theirs = sockets()
    tree.links.new(layers.outputs["Noisy Image"], output.inputs[0])
    scene.render.engine = "OHAO"
    assert len(theirs) > 40 and sockets() == theirs
    assert tree.links[0].from_socket.name == "Noisy Image"


def test_light_passes_and_light_groups_each_add_up_to_combined(scene):
    layer = bpy.context.view_layer
    for kind in KINDS:
        for part in ("direct", "indirect", "color"):
            setattr(layer, f"use_pass_{kind.lower()}_{part}", True)
    kit.shape("plane", N.BsdfRefraction(Roughness=0.6), (1.1, -2, 2), rotation=(1, 0, 0), scale=0.4)
    layer.use_pass_emit = layer.use_pass_environment = True
    for each in scene.objects:
        each.lightgroup = each.type
    scene.world.lightgroup = "WORLD"
    groups = [layer.lightgroups.add(name=name).name for name in ("MESH", "LIGHT", "WORLD")]
    kit.assign(scene.cycles, film_exposure=1.5, sample_clamp_indirect=0.5)
    made = {k.partition(".")[2]: v[..., :3] for k, v in parity.render("OHAO", 4, 0).items()}
    parts = [made[f"{k} {p}"] * made[f"{k} Color"] for k in KINDS for p in ("Direct", "Indirect")]
    parts += [made["Emission"], made["Environment"]]
    for summands in (parts, [made[f"Combined_{name}"] for name in groups]):
        assert min(each.max() for each in summands) > 0.001
        np.testing.assert_allclose(sum(summands), made["Combined"], atol=1e-4, rtol=1e-4)


def composited(scene, engine, samples):
    parity.set_sampling(engine, samples, 0)
    kit.assign(scene.render.image_settings, file_format="OPEN_EXR", color_depth="32")
    scene.render.filepath = kit.scratch("composited.exr")
    bpy.ops.render.render(write_still=True)
    return parity.read_exr(scene.render.filepath)[""][..., :3]


@pytest.mark.parametrize(
    ("main", "second"),
    [
        ({"resolution_percentage": 50}, {}),
        ({"pixel_aspect_x": 2}, {"resolution_x": 20, "use_border": True, "border_max_y": 0.5}),
        ({"use_border": True, "border_min_x": 0.4}, {"resolution_y": 50, "pixel_aspect_y": 2}),
        ({"use_border": True, "border_min_y": 0.4, "use_crop_to_border": True}, {}),
    ],
)
def test_a_second_scene_is_framed_as_cycles_frames_it(scene, main, second):
    other = bpy.data.scenes.new("Second")
    other.camera, other.world = scene.camera, scene.world
    for each in (scene.camera, scene.objects["灯"]):
        other.collection.objects.link(each)
    kit.assign(other.render, **{"resolution_x": 32, "resolution_y": 32} | second)
    kit.assign(other.cycles, samples=64, use_denoising=False)
    kit.assign(scene.render, **main)
    tree, layers, output = compositor(scene)
    layers.scene = other
    tree.links.new(layers.outputs["Image"], output.inputs[0])
    images = []
    for engine in ("CYCLES", "OHAO"):
        other.render.engine = engine
        images.append(composited(scene, engine, 1))
    assert images[0][..., 0].max() > 0.7
    np.testing.assert_allclose(images[1], images[0], atol=0.1)


def cryptomatte_metadata(scene, engine):
    parity.render(engine, 1, 0)
    header = OpenEXR.File(scene.render.filepath, header_only=True).header()
    found = {key: value for key, value in header.items() if key.startswith("cryptomatte/")}
    manifests = {key: json.loads(found.pop(key)) for key in list(found) if "manifest" in key}
    assert len(found) == 9 and all("Schleier ü" in each for each in manifests.values())
    return {*found.items(), *((k, *pair) for k, each in manifests.items() for pair in each.items())}


def test_the_cryptomatte_node_picks_the_same_mattes_as_from_cycles(scene):
    scene.objects["Glas"].parent = scene.objects["灯"].parent = kit.place(None, name="Set")
    scene.cycles.max_bounces = 0
    picks = {"Object": "Rot, 灯", "Material": "Schleier ü", "Asset": "Set"}
    kit.assign(bpy.context.view_layer, **{f"use_pass_cryptomatte_{k.lower()}": True for k in picks})
    tree, _, output = compositor(scene)
    color = tree.nodes.new("CompositorNodeCombineColor")
    tree.links.new(color.outputs[0], output.inputs[0])
    # Cycles' manifests also list what no pixel can hold, such as its default shaders.
    assert cryptomatte_metadata(scene, "OHAO") <= cryptomatte_metadata(scene, "CYCLES")
    kit.assign(scene.render, use_compositing=True)
    scene.render.image_settings.media_type = "IMAGE"
    for channel, (kind, names) in enumerate(picks.items()):
        node = tree.nodes.new("CompositorNodeCryptomatteV2")
        kit.assign(node, scene=scene, layer_name=f"ViewLayer.Crypto{kind}", matte_id=names)
        tree.links.new(node.outputs["Matte"], color.inputs[channel])
    theirs, ours = composited(scene, "CYCLES", 512), composited(scene, "OHAO", 384)
    assert theirs.sum((0, 1)).min() > 10
    np.testing.assert_allclose(ours.sum((0, 1)), theirs.sum((0, 1)), rtol=0.02)
    assert np.abs(ours - theirs).max() < 0.15


def test_a_file_at_cycles_defaults_is_denoised_or_says_once_why_not(scene, monkeypatch, capfd):
    def render():
        bpy.ops.render.render(write_still=True)
        made = parity.read_exr(scene.render.filepath)
        return made["ViewLayer.Combined"], made["ViewLayer.Noisy Image"]

    scene.cycles.samples, scene.render.filepath = 2, kit.scratch("render.exr")
    kit.assign(scene.render.image_settings, media_type="MULTI_LAYER_IMAGE", color_depth="32")
    clean, noisy = render()
    assert np.diff(clean[-6:], axis=1).std() < 0.5 * np.diff(noisy[-6:], axis=1).std()

    monkeypatch.setenv("OHAO_OIDN", kit.scratch("missing"))
    monkeypatch.setattr(reports, "_reported", set())
    oidn.library.cache_clear()
    for _ in range(2):
        np.testing.assert_allclose(render()[0], noisy, atol=1e-5)
        assert "not denoised" in reports.latest_warnings(scene)[0]
    assert "".join(capfd.readouterr()).count("not denoised") == 1

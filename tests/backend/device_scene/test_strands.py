"""Hair and points, against outlines that are known exactly."""

from dataclasses import replace

import bpy
import numpy as np
import pytest

from rt_backend import load, save
from rt_backend.device_scene.geometry.strands import cut
from rt_backend.scene import Deformation, Mesh, Object, Shutter, Strands, primitives
from tests.support import scenes
from tests.support.scenes import ROUTES, open_renderer, render_image
from tests.support.viewports import Window
from tools import scene_kit as kit

ROWS = {"RIBBON": -3, "TUBE": -1, "CONE": 1, "SPHERE": 3}
MORE_ROUTES = [pytest.param(route, marks=pytest.mark.slow) for route in ROUTES[1:]]


def strand(shape, radius, places):
    positions = np.pad(np.float32(places)[:, None], ((0, 0), (0, 2)))
    starts = None if shape == "SPHERE" else np.uint32([0, len(places)])
    strands = Strands(shape, np.full(len(places), radius, "f4"), starts)
    return Mesh(positions, np.zeros((0, 3), "u4"), strands=strands)


def rows_of(radius=0.5, places=(-2, 0, 2)):
    """A glowing strand of each shape along X, each in a band of four pixels."""
    return scenes.from_above(
        samples=64,
        meshes={shape: strand(shape, radius, places) for shape in ROWS},
        materials={"white": primitives.glowing((1, 1, 1))},
        objects={
            k: Object(k, k, ("white",), primitives.placed((0, y, 0))) for k, y in ROWS.items()
        },
    )


def assert_covers(image, radius, length, points):
    """Ribbons and tubes have open ends, and cones have round ones."""
    band, disc = 2 * radius * length, np.pi * radius**2
    areas = image[..., 0].reshape(len(ROWS), -1).sum(1) / 4
    np.testing.assert_allclose(areas, [band, band, band + disc, points * disc], rtol=0.02)


@pytest.mark.parametrize("route", [ROUTES[0], *MORE_ROUTES])
def test_a_new_shape_refits_and_new_points_rebuild(route, tmp_path):
    with open_renderer(route, interactive=True) as renderer:
        assert_covers(render_image(rows_of(), renderer), 0.5, 4, 3)
        work = renderer.context.work
        work.clear()
        assert_covers(render_image(rows_of(0.8, (-3, 0, 3)), renderer), 0.8, 6, 3)
        assert (work["blas_refits"], work["blas_builds"]) == (len(ROWS), 0)
        save(rows_of(places=(-1, 1)), tmp_path / "strands.ohao")
        assert_covers(render_image(load(tmp_path / "strands.ohao"), renderer), 0.5, 2, 2)
        assert work["blas_builds"] == len(ROWS)


@pytest.mark.slow
@pytest.mark.parametrize("route", ROUTES)
def test_deforming_strands_blur_as_under_a_moving_camera(route, tmp_path):
    scene = replace(rows_of(), shutter=Shutter())
    keys = np.float32([(-1, -0.4, 0), (0, 0, 0), (1, 0.4, 0)])
    meshes = {
        key: replace(mesh, motion=Deformation(mesh.positions + keys[:, None]))
        for key, mesh in scene.meshes.items()
    }
    save(replace(scene, meshes=meshes), tmp_path / "moving.ohao")
    transforms = np.stack([scene.camera.transform] * 3)
    transforms[:, :, 3] -= keys
    panned = replace(scene, camera=replace(scene.camera, motion=transforms))
    with open_renderer(route) as renderer:
        blurred = render_image(load(tmp_path / "moving.ohao"), renderer)
        np.testing.assert_allclose(blurred, render_image(panned, renderer), atol=0.02)
    assert 0.05 < blurred[1, 2, 0] < 0.5  # which the ribbon reaches only early on


@pytest.mark.slow
def test_each_edit_in_the_viewport_shows_what_a_new_viewport_does(empty_scene):
    kit.camera()
    kit.scene().cycles.preview_samples = 2
    glow = kit.material(kit.N.Emission(kit.unit(kit.N.NewGeometry()["Normal"])))
    hair = kit.place(kit.strands(np.random.default_rng(0).uniform(-2, 2, (3, 4, 3)), 0.2, glow))
    cloud = kit.place(bpy.data.pointclouds.new("Points"), (1, -2, 1))
    cloud.data.materials.append(glow)
    emitter = kit.shape("ico_sphere", glow, (-1.5, -1, 1), scale=0.5)

    def comb():
        hair.data.points[1].position.z += 1
        hair.data.update_tag()

    def add_point():
        cloud.data.resize(1)
        cloud.data.attributes["position"].data[0].vector = 0, 0, 0
        cloud.data.attributes.new("radius", "FLOAT", "POINT").data[0].value = 0.5
        cloud.data.update_tag()

    def sprout():
        settings = kit.modify(emitter, "PARTICLE_SYSTEM").particle_system.settings
        kit.assign(settings, type="HAIR", count=9, hair_length=1.5, radius_scale=0.3)

    edits = {
        "comb": comb,
        "move": lambda: kit.assign(hair, location=(0.5, 0, 0)),
        "thicken": lambda: kit.assign(kit.scene().cycles_curves, shape="THICK_LINEAR"),
        "add a point": add_point,
        "sprout": sprout,
        "lengthen": lambda: kit.assign(emitter.particle_systems[0].settings, hair_length=3),
        "move the emitter": lambda: kit.assign(emitter, location=(0, -1, 1)),
        "shave": emitter.modifiers.clear,
        "hide": lambda: hair.hide_set(True),
    }
    window = Window(32, 24)
    try:
        for name, edit in edits.items():
            before = window.finish().frame.image
            edit()
            kit.scene().update_tag()  # as the interface does for Cycles' settings
            after, fresh = window.finish().frame.image, Window(32, 24)
            expected = fresh.finish().frame.image
            fresh.close()
            assert not np.allclose(after, before), name
            np.testing.assert_allclose(after, expected, atol=1e-4, err_msg=name)
    finally:
        window.close()


@pytest.mark.parametrize("shape", ["RIBBON", "TUBE", "CONE", "SPHERE"])
def test_the_outline_holds_every_strand(shape):
    spheres = np.random.default_rng(0).random((60, 4), "f4") * np.float32([1, 2, 3, 0.1])
    starts = None if shape == "SPHERE" else np.arange(0, 61, 5, dtype="u4")
    pieces = cut(Strands(shape=shape, radii=spheres[:, 3], starts=starts), spheres)
    low, high = pieces.outline(spheres)
    u = np.tile(np.linspace(0, 1, 17), pieces.count)
    along, _ = pieces.on_axis(spheres, np.arange(pieces.count).repeat(17), u)
    least, most = (along[:, :3] - along[:, 3:]).min(0), (along[:, :3] + along[:, 3:]).max(0)
    assert (low <= least + 1e-6).all() and (most <= high + 1e-6).all()
    assert (high - low < 1.6 * (most - least)).all()

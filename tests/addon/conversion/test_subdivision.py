"""Adaptive subdivision against OpenSubdiv's surface and Cycles' triangles, and its updates."""

import bpy
import numpy as np
import pytest

from ohao_blender import convert
from ohao_blender.conversion.converter import Converter
from rt_backend import load, save
from rt_backend.errors import OhaoError
from rt_backend.kernel.structs import BakeKind
from rt_backend.scene import limits
from rt_backend.scene.mesh_ops.subdivision import split, tessellation
from tests.support.viewports import Window
from tools import scene_kit as kit
from tools.scene_kit import N

UV_SMOOTHING = bpy.types.SubsurfModifier.bl_rna.properties["uv_smooth"].enum_items.keys()


@pytest.fixture(autouse=True)
def _frame(empty_scene):
    kit.assign(kit.scene().render, resolution_x=400, resolution_y=400, resolution_percentage=100)


def converted():
    return convert(bpy.context.evaluated_depsgraph_get())


def adaptive(target, **options):
    return kit.modify(target, "SUBSURF", use_adaptive_subdivision=True, **options)


def only_mesh(scene=None):
    (mesh,) = (scene or converted()).meshes.values()
    return mesh


def fixed_and_adaptive(target, level=2, **options):
    """Both at one level, so that they have the same vertices."""
    kit.camera()
    kit.scene().cycles.max_subdivisions = level
    modifier = kit.modify(target, "SUBSURF", levels=level, quality=6, **options)
    fixed = only_mesh()
    kit.assign(modifier, use_adaptive_subdivision=True, adaptive_space="OBJECT")
    modifier.adaptive_object_edge_length = 1e-4
    return fixed, modifier


def farthest(points, others):
    """The greatest distance from one of the points to the nearest of the others."""
    points, others = (np.unique(each.round(6), axis=0).astype(float) for each in (points, others))
    squares = np.square(points).sum(1)[:, None] + np.square(others).sum(1) - 2 * points @ others.T
    return squares.min(1).max().clip(0) ** 0.5


@pytest.mark.parametrize(
    ("kind", "options"),
    [("cube", {}), ("cone", {"vertices": 7}), ("grid", {"x_subdivisions": 2, "y_subdivisions": 3})],
)
@pytest.mark.parametrize("boundary", ["ALL", "PRESERVE_CORNERS"])
@pytest.mark.parametrize("has_creases", [False, True])
def test_the_limit_surface_is_that_of_opensubdiv(kind, options, boundary, has_creases):
    data, random = kit.mesh(kind, **options), np.random.default_rng(1)
    for vertex in data.vertices:
        vertex.co += kit.Vector(random.uniform(-0.2, 0.2, 3))
    creases = random.choice([0, 0, 0.05, 0.17, 1], len(data.edges)) * has_creases
    if kind == "grid":  # Cycles alone sharpens a corner between two creases
        creases *= [not {0, 2, 9, 11} & set(edge.vertices) for edge in data.edges]
    layer = data.attributes.new("crease_edge", "FLOAT", "EDGE")
    layer.data.foreach_set("value", np.sqrt(creases))  # the modifier squares them
    fixed, _ = fixed_and_adaptive(kit.place(data), 4, boundary_smooth=boundary)
    data.attributes["crease_edge"].data.foreach_set("value", creases)
    data.update()
    diced = only_mesh()
    assert len(diced.triangles) == len(fixed.triangles)
    assert farthest(diced.positions, fixed.positions) < 1e-3


@pytest.mark.parametrize("smoothing", UV_SMOOTHING)
def test_uvs_are_those_of_opensubdiv(smoothing):
    data = kit.mesh("grid", N.Emission(N.TexCoord()["UV"]), x_subdivisions=4, y_subdivisions=4)
    moves = np.random.default_rng(3).uniform(-0.08, 0.08, (25, 2))
    for loop, uv in zip(data.loops, data.uv_layers[0].data, strict=True):
        face, vertex = loop.index // 4, loop.vertex_index
        island = {0: 1, 1: 2, 4: 2, 7: 3}.get(face, 0) + 0.1 * (face == 14 and vertex == 23)
        uv.uv += kit.Vector(moves[vertex] + island)
    fixed, _ = fixed_and_adaptive(kit.place(data), uv_smooth=smoothing)
    ours, theirs = (
        np.dstack([each.positions[each.triangles], each.attributes["uv:"].values[each.corners]])
        for each in (only_mesh(), fixed)
    )
    assert farthest(ours.reshape(-1, 5), theirs.reshape(-1, 5)) < 1e-3


def triangles_in_cycles(tmp_path):
    """Noise tilts each one differently, so they can be counted by their normals."""
    scene = kit.scene()
    kit.assign(scene.render, engine="CYCLES", filepath=str(tmp_path / "normals.exr"))
    kit.assign(scene.render.image_settings, file_format="OPEN_EXR", color_depth="32")
    kit.assign(scene.cycles, samples=1, use_denoising=False)
    bpy.ops.render.render(write_still=True)
    image = bpy.data.images.load(scene.render.filepath)
    pixels = np.empty(len(image.pixels), np.float32)
    image.pixels.foreach_get(pixels)
    return len(np.unique(pixels.reshape(-1, 4), axis=0)) - 1


@pytest.mark.parametrize(
    ("sides", "rule", "projection"),
    [(4, "SIMPLE", "PERSP"), (3, "SIMPLE", "ORTHO"), (7, "CATMULL_CLARK", "PANO")],
)
def test_there_are_about_as_many_triangles_as_in_cycles(tmp_path, sides, rule, projection):
    noise = N.Displacement(N.TexWhiteNoise(N.TexCoord()["Object"]), 0, 0.01)
    color = N.VectorMath(N.NewGeometry()["True Normal"], (1, 1, 1))
    surface = kit.material(N.Emission(color), Displacement=noise)
    surface.displacement_method, surface.cycles.emission_sampling = "DISPLACEMENT", "NONE"
    disc = kit.place(kit.mesh("circle", surface, vertices=sides, fill_type="NGON"))
    adaptive(disc, subdivision_type=rule, adaptive_pixel_size=2 if projection == "PANO" else 20)
    dicing = kit.camera((0.5, -1, 0.7), (0, 0, 0), type=projection, ortho_scale=0.9, lens=30)
    kit.assign(kit.scene().cycles, dicing_camera=dicing, preview_dicing_rate=1)
    kit.camera((0, 0, 9), (0, 0, 0), type="ORTHO", ortho_scale=2.1)
    ours = len(only_mesh().triangles)
    assert ours > 500
    assert ours == pytest.approx(triangles_in_cycles(tmp_path), rel=0.05)


def test_pointiness_and_velocity_come_from_the_control_mesh():
    kit.camera()
    cube = kit.shape("cube", N.Emission(N.NewGeometry()["Pointiness"]))
    layer = cube.data.attributes.new("velocity", "FLOAT_VECTOR", "POINT")
    layer.data.foreach_set("vector", [96, 0, 0] * 8)
    kit.scene().render.use_motion_blur = True
    pointiness = only_mesh().attributes["pointiness"].values[0, 0]
    adaptive(cube)
    diced = only_mesh()
    np.testing.assert_allclose(diced.attributes["pointiness"].values, pointiness, atol=1e-5)
    np.testing.assert_allclose(diced.motion.positions[2], diced.positions + np.eye(3)[0], atol=1e-5)


def test_objects_with_one_mesh_and_no_fixed_level_are_diced_apart(tmp_path):
    kit.camera()
    data = kit.mesh("cube")
    for y in (0, 40):
        adaptive(kit.place(data, (0, y, 0)), levels=0)
    kit.place(data)
    save(converted(), tmp_path / "diced.ohao")
    scene = load(tmp_path / "diced.ohao")
    plain, far, near = sorted(len(each.triangles) for each in scene.meshes.values())
    assert plain == 12 < far < near / 10
    assert not scene.warnings


@pytest.mark.parametrize("levels", [0, 1])
def test_edit_mode_is_diced_alike(levels):
    kit.camera()
    cube = kit.shape("cube", N.Emission(N.TexCoord()["UV"]))
    kit.modify(cube, "SIMPLE_DEFORM")
    adaptive(cube, levels=levels)
    kit.scene().render.use_motion_blur = True
    before = only_mesh()
    bpy.context.view_layer.objects.active = cube
    bpy.ops.object.mode_set(mode="EDIT")
    edited = only_mesh()
    bpy.ops.object.mode_set(mode="OBJECT")
    np.testing.assert_array_equal(edited.positions, before.positions)
    np.testing.assert_array_equal(edited.attributes["uv:"].values, before.attributes["uv:"].values)


@pytest.mark.parametrize("is_smooth", [False, True])
def test_the_tangents_of_fine_dicing_are_close_to_mikktspace(monkeypatch, is_smooth):
    """Half of the UV map is mirrored."""
    kit.camera()
    torus = kit.mesh(
        "torus", N.BsdfDiffuse(Normal=N.NormalMap()), is_smooth, major_segments=6, minor_segments=4
    )
    for each in torus.uv_layers[0].data:
        each.uv.x = abs(each.uv.x - 0.5)
    adaptive(
        kit.place(torus),
        adaptive_space="OBJECT",
        adaptive_object_edge_length=0.003,
        uv_smooth="NONE",
    )
    exact = only_mesh().attributes["tangent:"].values.reshape(-1, 3, 4)
    monkeypatch.setattr(tessellation, "_FINE", 0)
    fine = only_mesh()
    values = fine.attributes["tangent:"].values
    errors = abs((values[fine.corners] if is_smooth else values[:, None]) - exact)
    assert set(exact[..., 3].ravel()) == {-1, 1}
    assert errors.max() < 0.05
    assert errors.mean() < 1e-3


def test_a_bake_keeps_the_fixed_level():
    kit.camera()
    adaptive(kit.shape("cube"), levels=1)
    depsgraph = bpy.context.evaluated_depsgraph_get()
    scene = Converter(interactive=False).convert_for_bake(depsgraph, BakeKind.COMBINED)
    assert len(only_mesh(scene).triangles) == 48


def test_too_many_triangles_name_the_object(monkeypatch):
    monkeypatch.setattr(split, "TRIANGLES", limits.TRIANGLES._replace(maximum=1000))
    kit.camera()
    adaptive(kit.shape("cube", name="Cliff"), adaptive_pixel_size=0.1)
    with pytest.raises(OhaoError, match=r"'Cliff'.*dicing rate"):
        converted()


def test_a_viewport_dices_again_for_edits_and_not_for_navigation():
    kit.camera()
    cube, lamp = kit.shape("cube"), kit.lamp("SUN", 1, (0, 0, 5))
    modifier, window = adaptive(cube), Window(400, 300)

    def triangles_after(owner, dicings, **values):
        before = window.viewport.shared.converter.work["dicings"]
        kit.assign(owner, **values)
        owner.id_data.update_tag()
        bpy.context.view_layer.update()
        assert window.viewport.shared.converter.work["dicings"] - before == dicings
        return len(only_mesh(window.viewport.shared.scene).triangles)

    try:
        first = len(only_mesh(window.viewport.shared.scene).triangles)
        window.orbit(0.5)
        assert triangles_after(lamp, 0, location=(1, 0, 5)) == first
        window.orbit(-0.5)
        assert triangles_after(kit.scene().cycles, 0, dicing_rate=5) == first
        assert triangles_after(kit.scene().cycles, 1, preview_dicing_rate=4) > 2 * first
        assert triangles_after(cube, 1, location=(0, 30, 0)) < first
        near = kit.place(bpy.data.cameras.new("Near"), (0, 30, 3))
        assert triangles_after(kit.scene().cycles, 1, dicing_camera=near) > first
        assert triangles_after(near, 1, location=(0, 30, 60)) < first
        assert triangles_after(modifier, 0, use_adaptive_subdivision=False) == 48
    finally:
        window.close()


def test_an_animation_dices_again_only_what_the_camera_decides():
    camera, converter = kit.camera(), Converter(interactive=True)
    adaptive(kit.shape("cube"))
    adaptive(kit.shape("cube"), adaptive_space="OBJECT", adaptive_object_edge_length=0.05)
    for y, dicings in ((-7, 2), (-7, 2), (-9, 3)):
        camera.location.y = y
        converter.convert_final(bpy.context.evaluated_depsgraph_get(), None)
        assert converter.work["dicings"] == dicings


def test_the_particle_hair_of_an_adaptive_mesh_is_a_mesh_of_its_own():
    kit.camera()
    head = kit.shape("cube")
    kit.modify(head, "PARTICLE_SYSTEM")
    kit.assign(head.particle_systems[0].settings, type="HAIR", count=10)
    adaptive(head)
    scene = converted()
    shown = [scene.meshes[each.mesh] for each in scene.objects.values()]
    assert sorted(each.strands is None for each in shown) == [False, True]

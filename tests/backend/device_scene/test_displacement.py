"""True displacement, against positions that are known exactly."""

from dataclasses import replace

import numpy as np
import pytest

from rt_backend import load, save
from rt_backend.device_scene import shader_eval
from rt_backend.device_scene.geometry.shared_arrays import SharedArrays
from rt_backend.device_scene.geometry.vertex_normals import VertexNormals
from rt_backend.scene import Attribute, Deformation, Object, Shutter, primitives
from rt_backend.scene.mesh_ops.displaced import displaced, face_normals
from rt_backend.scene.node_tree import Node, Socket, Tree
from tests.support import scenes
from tests.support.blender import converted
from tests.support.scenes import ROUTES, open_renderer, render_image, with_object
from tools import scene_kit as kit


def pushing(offset, color=(1, 1, 1), space="OBJECT", method="DISPLACEMENT"):
    glow = primitives.glowing(color)
    inputs = {
        "Vector": Socket("RGBA", offset),
        "Midlevel": Socket("VALUE", 0),
        "Scale": Socket("VALUE", 1),
    }
    push = Node("ShaderNodeVectorDisplacement", inputs, {"out": Socket("VECTOR")}, {"space": space})
    output = glow.tree.nodes["output"]
    link = {"Displacement": Socket("VECTOR", link=("push", "out"))}
    nodes = glow.tree.nodes | {"push": push, "output": replace(output, inputs=output.inputs | link)}
    return replace(glow, tree=Tree(nodes), displacement_method=method)


def tile(material):
    """From -1 to 1, which is columns 6 to 9."""
    return scenes.from_above(
        meshes={"tile": primitives.grid(2)},
        materials={"push": material},
        objects={"tile": Object("Tile", "tile", ("push",), primitives.placed())},
    )


def with_material(scene, material):
    return replace(scene, materials=scene.materials | {"push": material})


def lit_columns(image, row=8):
    return np.flatnonzero(image[row, :, 0] > 0.5).tolist()


@pytest.fixture(scope="module")
def renderer():
    with open_renderer(interactive=True) as opened:
        yield opened


@pytest.mark.parametrize("route", ROUTES)
def test_rays_hit_the_displaced_surface_after_each_edit(route):
    scene = tile(pushing((2, 0, 0)))
    with open_renderer(route, interactive=True) as renderer:
        for material, first in (
            (pushing((2, 0, 0)), 10),
            (pushing((-1, 0, 0)), 4),
            (primitives.glowing((1, 1, 1)), 6),
        ):
            image = render_image(with_material(scene, material), renderer)
            assert lit_columns(image) == [*range(first, first + 4)]


def test_only_edits_that_move_vertices_reach_the_mesh(renderer):
    def work_for(scene):
        before = renderer.context.work.copy()
        renderer.update(scene)
        done = renderer.context.work - before
        return [done[name] for name in ("displacements", "blas_refits", "blas_builds")]

    scene = tile(pushing((1, 0, 0)))
    renderer.update(scene)
    compiled = renderer.context.compiler.compiled
    assert work_for(with_material(scene, pushing((1, 0, 0), color=(1, 0, 0)))) == [0, 0, 0]
    assert work_for(with_object(scene, "tile", transforms=primitives.placed((1, 2, 0), 3))) == [
        1,
        0,
        0,
    ]
    assert work_for(with_material(scene, pushing((2, 0, 0)))) == [1, 1, 0]
    assert renderer.context.compiler.compiled == compiled


def test_instances_share_the_first_ones_shape_but_other_materials_do_not(renderer):
    scene = tile(pushing((1, 0, 0), space="WORLD"))
    places = np.concatenate([primitives.placed((0, 0, 0), 0.5), primitives.placed((0, 3, 0))])
    scene = with_object(scene, "tile", transforms=places)
    plain = Object("Plain", "tile", ("plain",), primitives.placed((0, -3, 0)))
    scene = replace(
        scene,
        objects=scene.objects | {"plain": plain},
        materials=scene.materials | {"plain": primitives.glowing((1, 1, 1))},
    )
    image = render_image(scene, renderer)
    assert [lit_columns(image, row)[0] for row in (8, 14, 2)] == [9, 10, 6]


def test_a_vertex_follows_the_first_triangle_that_displaces_it(renderer, monkeypatch):
    monkeypatch.setattr(shader_eval, "_MAX_POINTS_AT_ONCE", 5)
    scene, grid = tile(pushing((0, 0, 1))), primitives.grid(3)
    slots = np.arange(18, dtype="u4") // 4 % 3
    materials = {"plain": primitives.glowing((1, 1, 1)), "pull": pushing((0, 0, -2))}
    scene = replace(
        with_object(scene, "tile", materials=("plain", "push", "pull")),
        meshes={"tile": replace(grid, slots=slots)},
        materials=scene.materials | materials,
    )
    renderer.update(scene)
    expected = grid.positions.copy()
    for vertices, slot in zip(grid.triangles[::-1], slots[::-1], strict=True):
        if slot:
            expected[vertices, 2] = (0, 1, -2)[slot]
    (moved,) = renderer.device_scene.meshes.resident.values()
    assert set(expected[:, 2]) == {0, 1, -2}
    np.testing.assert_allclose(moved.positions, expected, atol=1e-6)


def test_triangles_are_uploaded_once(renderer):
    scene, grid = tile(pushing((0, 0, 1), color=(0, 0, 0))), primitives.grid(100)
    renderer.update(scene)
    before = renderer.context.stream.uploaded_bytes
    renderer.update(replace(scene, meshes={"tile": grid}))
    uploaded = renderer.context.stream.uploaded_bytes - before
    assert uploaded < 2 * grid.positions.nbytes + 1.5 * grid.triangles.nbytes


def test_a_snapshot_keeps_it(renderer, tmp_path):
    save(tile(pushing((2, 0, 0))), tmp_path / "tile.ohao")
    assert lit_columns(render_image(load(tmp_path / "tile.ohao"), renderer)) == [10, 11, 12, 13]


@pytest.mark.parametrize("offset", [np.nan, np.inf, 1e30])
def test_a_vertex_stays_where_its_offset_is_out_of_range(renderer, offset):
    assert lit_columns(render_image(tile(pushing((offset, 0, 0))), renderer)) == [6, 7, 8, 9]


def test_every_key_of_a_deformation_moves():
    scene = tile(pushing((0, 2, 0)))
    mesh, keys = scene.meshes["tile"], np.array([(-1, 0, 0), (0, 0, 0), (1, 0, 0)], "f4")
    mesh = replace(mesh, motion=Deformation(mesh.positions + keys[:, None]))
    scene = replace(scene, meshes={"tile": mesh}, shutter=Shutter())
    image = scenes.render_fresh(scene, interactive=True)
    assert np.flatnonzero(image[:, 8, 0]).tolist() == [10, 11, 12, 13]


@pytest.fixture
def vertex_normals(context):
    return VertexNormals(context, SharedArrays(context))


def test_a_vertex_of_many_triangles_has_their_mean_normal(vertex_normals, monkeypatch):
    monkeypatch.setattr("rt_backend.device_scene.geometry.vertex_normals._TRIANGLES_AT_ONCE", 999)
    count = 5000
    turns = np.linspace(0, -2, count + 1)
    rim = np.stack([np.cos(turns), np.sin(turns), np.sin(3 * turns)], 1)
    positions = np.vstack([rim, [0, 0, 0], [9, 9, 9]]).astype("f4")
    fan = np.stack([np.full(count, count + 1), np.arange(count), np.arange(1, count + 1)], 1)
    triangles = np.vstack([fan, [count + 1, 0, 0]]).astype("u4")
    total = face_normals(positions, triangles).sum(0, dtype="f8")
    *_, centre, loose = vertex_normals(positions, triangles)
    np.testing.assert_allclose(
        [centre, loose], [total / np.linalg.norm(total), (0, 0, 0)], atol=1e-5
    )


@pytest.mark.parametrize(("unbumped", "normal"), [(True, (-0.6, 0, 0.8)), (False, (0, 0, 1))])
def test_normals_follow_the_slope_unless_a_bump_turns_them(vertex_normals, unbumped, normal):
    flat = primitives.grid(3)
    up = np.tile(np.float32([0, 0, 1]), (len(flat.positions), 1))
    mesh = replace(flat, normals=Attribute("VERTEX", up))
    moved = displaced(mesh, up * flat.positions[:, :1] * 0.75, [unbumped], (), vertex_normals)
    np.testing.assert_allclose(moved.normals.values - normal, 0, atol=1e-6)


def test_from_behind_a_bump_of_uvs_is_a_dent_and_one_of_positions_is_not(empty_scene):
    def normal(coordinates):
        height = kit.N.SeparateXYZ(coordinates)["X"]
        return kit.unit(kit.N.Bump(1, 1, Height=height))

    by_uv, by_position = normal(kit.N.TexCoord()["UV"]), normal(kit.N.NewGeometry()["Position"])
    tiles = kit.chart([by_uv, by_uv, by_uv, by_position])
    tiles[1].scale.z *= -1
    for tile in tiles[2:]:
        tile.rotation_euler.x = np.pi
    image = scenes.render_fresh(converted())
    leaning = np.sign(image[[5, 5, 1, 1], [1, 5, 1, 5], 0] - 0.5)
    np.testing.assert_array_equal(leaning, (-1, 1, 1, -1))

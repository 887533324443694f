"""Adaptive subdivision leaves no cracks, whatever the faces and the camera."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

from rt_backend.errors import OhaoError
from rt_backend.scene import Attribute, Camera, Deformation, limits
from rt_backend.scene.mesh_ops import bulk
from rt_backend.scene.mesh_ops.subdivision import dice, split, triangulation
from rt_backend.scene.mesh_ops.subdivision.control_mesh import ControlMesh
from rt_backend.scene.mesh_ops.subdivision.dicing_camera import DicingCamera
from rt_backend.scene.mesh_ops.subdivision.tessellation import DicingSettings, tessellate

IDENTITY = np.eye(3, 4, dtype=np.float32)


def control_mesh(positions, faces, **fields):
    positions = np.array(positions, np.float32)
    return ControlMesh(
        positions,
        np.uint32([(face[0], *pair) for face in faces for pair in pairwise(face[1:])]),
        normals=Attribute("VERTEX", positions + 2) if fields.get("is_linear") else None,
        name="Mesh",
        face_sizes=np.array(list(map(len, faces))),
        corner_vertices=np.concatenate(faces),
        **fields,
    )


def tower(height=1, **fields):
    """A closed mesh: a pentagon, five quads, and a roof of five triangles."""
    ring = [(np.cos(angle), np.sin(angle)) for angle in np.arange(5) * 0.4 * np.pi]
    positions = [*((x, y, z) for z in (0, height) for x, y in ring), (0, 0, height + 1)]
    walls = [(k, (k + 1) % 5, (k + 1) % 5 + 5, k + 5) for k in range(5)]
    roof = [(k + 5, (k + 1) % 5 + 5, 10) for k in range(5)]
    return control_mesh(positions, [(4, 3, 2, 1, 0), *walls, *roof], **fields)


def seen_from(place, offscreen_scale=4, max_subdivisions=12):
    camera = Camera(np.float32(np.column_stack([np.eye(3), place])), (-0.3, -0.3, 0.3, 0.3))
    return DicingSettings(1, max_subdivisions, DicingCamera(camera, (24, 24), offscreen_scale))


def assert_watertight(mesh):
    """Each edge is passed once in each direction, and the surface is a sphere's."""
    starts, ends = (
        each.ravel().astype(int) for each in (mesh.triangles, np.roll(mesh.triangles, 1, 1))
    )
    forwards = np.sort(starts << 32 | ends)
    assert (starts != ends).all()
    assert np.diff(forwards).all()
    np.testing.assert_array_equal(forwards, np.sort(ends << 32 | starts))
    assert len(np.unique(starts)) == len(mesh.positions) == len(mesh.triangles) // 2 + 2


@pytest.mark.parametrize("seed", range(24))
def test_dicing_is_watertight_and_corners_lie_at_their_vertices(seed):
    random = np.random.default_rng(seed)
    mesh = tower(
        10 ** random.uniform(-2, 1.5), edge_length=2, to_world=IDENTITY, is_linear=seed % 2
    )
    mesh = replace(mesh, positions=mesh.positions * np.float32(10 ** random.uniform(-2, 0, 3)))
    at_corners = Attribute("CORNER", mesh.positions[mesh.corner_vertices])
    attributes = {"corner": at_corners, "vertex": Attribute("VERTEX", mesh.positions)}
    eye = mesh.positions[random.integers(11)] + random.normal(size=3) * 0.05
    settings = seen_from(eye, random.uniform(1, 25), random.choice([0, 2, 4, 6, 8, 12]))
    diced = tessellate(replace(mesh, attributes=attributes), settings)
    assert_watertight(diced)
    corner, vertex = (diced.attributes[key].values for key in attributes)
    np.testing.assert_allclose(corner[diced.corners], vertex[diced.triangles], atol=1e-4)
    np.testing.assert_allclose(np.linalg.norm(diced.normals.values, axis=1), 1, atol=1e-3)


def test_a_sliver_is_covered_once_by_triangles_that_face_one_way():
    """Its tip is too narrow to cut across, which leaves triangular subpatches."""
    corners = [(0, 0, 0), (6, 0, 0), (3.001, 0.05, 0), (3, 0.05, 0)]
    mesh = control_mesh(corners, [(0, 1, 2, 3)], edge_length=0.02, is_linear=True)
    diced = tessellate(mesh, DicingSettings())
    a, b, c = diced.positions[diced.triangles.T].astype(float)
    areas = np.cross(b - a, c - a)[:, 2] / 2
    assert areas.min() > 0
    assert areas.sum() == pytest.approx(6.001 * 0.05 / 2, rel=1e-4)


def test_triangles_are_in_the_order_of_their_faces():
    mesh = tower(edge_length=0.1)
    slots = np.arange(11, dtype=np.uint32).repeat(mesh.face_sizes - 2)
    diced = tessellate(
        replace(mesh, slots=slots, is_linear=True, normals=Attribute("VERTEX", mesh.positions)),
        DicingSettings(),
    )
    assert np.array_equal(np.unique(np.diff(diced.slots)), [0, 1])
    heights = diced.positions[diced.triangles, 2].mean(1)
    np.testing.assert_array_equal(np.ceil(heights), np.searchsorted([0, 5], diced.slots))


def test_threads_and_chunks_change_no_triangle(monkeypatch):
    mesh = tower(edge_length=0.05)
    whole = tessellate(mesh, DicingSettings())
    for module in (dice, triangulation):
        monkeypatch.setattr(module, "CHUNK", 200)
    chunked = tessellate(mesh, DicingSettings())
    np.testing.assert_array_equal(chunked.triangles, whole.triangles)
    np.testing.assert_array_equal(chunked.positions, whole.positions)


@pytest.mark.parametrize("is_linear", [False, True])
def test_motion_keys_share_the_dicing(is_linear):
    mesh = tower(edge_length=0.3, is_linear=is_linear)
    keys = np.stack([mesh.positions - 1, mesh.positions, 2 * mesh.positions])
    diced = tessellate(replace(mesh, motion=Deformation(keys)), DicingSettings())
    expected = [diced.positions - 1, diced.positions, 2 * diced.positions]
    np.testing.assert_allclose(diced.motion.positions, expected, atol=1e-5)
    np.testing.assert_allclose(diced.motion.normals, [diced.normals.values] * 3, atol=1e-3)


@pytest.mark.parametrize("value", [np.nan, np.inf, 0])
def test_broken_vertices_are_diced_coarsely(value):
    mesh = tower(edge_length=1, to_world=IDENTITY)
    mesh.positions[:] = value
    diced = tessellate(mesh, seen_from((0, 0, 0)))
    assert_watertight(diced)
    assert len(diced.triangles) == 80


def test_splitting_stops_at_the_limit_of_triangles(monkeypatch):
    monkeypatch.setattr(split, "TRIANGLES", limits.TRIANGLES._replace(maximum=100_000))
    with pytest.raises(OhaoError, match="triangles"):
        tessellate(tower(edge_length=1e-7), DicingSettings(max_subdivisions=16))


@pytest.mark.parametrize("count", [1, 255, 256, 5000])
def test_bulk_passes_equal_plain_ones(monkeypatch, count):
    monkeypatch.setattr(bulk, "_CHUNK", 1000)
    points = np.random.default_rng(count).normal(size=(count, 3)).astype(np.float32)
    np.testing.assert_array_equal(bulk.bounds_of(points), [points.min(0), points.max(0)])
    np.testing.assert_array_equal(bulk.added(points, points), 2 * points)
    assert bulk.reach_of(points) == abs(points).max()
    points[-1, 1] = np.nan
    assert np.isnan(bulk.reach_of(points))

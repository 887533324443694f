"""The audit passes on the real routes, and fails on each fault planted in one."""

from dataclasses import replace

import numpy as np
import pytest

from rt_backend import cli, save
from rt_backend.audit import audit, audit_scene
from rt_backend.audit.probe import Findings, Probe
from rt_backend.scene import Mesh, Object, primitives
from tests.support.glsl import edit_shader
from tests.support.scenes import ROUTES

RAYS = 3000


def needles():
    """Triangles down to a width at which rounding decides where along them a hit is."""
    random, widths = np.random.default_rng(0), np.geomspace(1e-8, 1e-2, 60)
    roots, tips, sides = random.normal(size=(3, len(widths), 3))
    corners = np.stack([roots, tips, tips + sides * widths[:, None]], 1).reshape(-1, 3)
    return Mesh(corners.astype("f4"), np.arange(len(corners), dtype="u4").reshape(-1, 3))


def part_of_the_scene(*kinds):
    """With only these shapes of strands, or None for triangles, kernels compile faster."""
    scene = audit_scene()
    meshes = {k: m for k, m in scene.meshes.items() if (m.strands and m.strands.shape) in kinds}
    objects = {key: each for key, each in scene.objects.items() if each.mesh in meshes}
    return replace(scene, meshes=meshes, objects=objects)


def test_the_routes_pass_and_rounding_differences_are_counted_apart():
    places = np.concatenate([primitives.placed((k, 0, 0)) for k in range(3)])
    scene, thin = audit_scene(), Object("Thin", "thin", ("solid",), places)
    scene = replace(
        scene, meshes=scene.meshes | {"thin": needles()}, objects=scene.objects | {"thin": thin}
    )
    report = audit(scene, ray_count=RAYS)
    assert not report.failed, str(report)
    for route in ROUTES:
        counts = report.verdicts[route]
        assert counts.total() == RAYS
        assert counts["same hit"] > RAYS / 2 and counts["same miss"] > RAYS / 20
    for verdict in ("shared edge", "thin triangle", "coincident surfaces"):
        assert report.verdicts["pipeline"][verdict] > 0


FAULTS = {
    "WRONG distance": ("pipeline.rchit", "(gl_HitTEXT,", "(gl_HitTEXT * 1.001,"),
    "WRONG barycentrics": ("pipeline.rchit", "barycentrics);", "barycentrics.yx);"),
    "WRONG primitive": ("pipeline.rchit", "gl_PrimitiveID", "gl_PrimitiveID ^ 1"),
    "WRONG instance": ("query.glsl", "RAY_FLAGS, mask,", "RAY_FLAGS | RAY_ALL_OPAQUE, mask,"),
    "WRONG hit or miss": (
        "compute.glsl",
        "void traverse(",
        "#define begin_walk(t, r, m) begin_walk(t, r, m * uint(r.direction.x < 0.8))\n"
        "void traverse(",
    ),
    "WRONG shadow": (
        "query.glsl",
        "RAY_FLAGS, mask,",
        "RAY_FLAGS, SHADOW_RAYS ? 255u : mask,",
    ),
}


def plant(monkeypatch, file, good, bad):
    edit_shader(monkeypatch, f"trace/routes/{file}", good, bad)


@pytest.mark.parametrize("verdict", FAULTS)
def test_a_planted_fault_is_found_in_its_route_alone(verdict, monkeypatch):
    plant(monkeypatch, *FAULTS[verdict])
    report = audit(part_of_the_scene(None), ray_count=RAYS // 5)
    assert report.failed
    failing = [route for route, counts in report.verdicts.items() if counts[verdict]]
    assert failing == [FAULTS[verdict][0].partition(".")[0]]


def test_a_shadow_that_is_nan_is_a_fault(monkeypatch):
    trace = Probe.trace

    def mutated(*arguments):
        hits, light = trace(*arguments)
        return Findings(hits, light * np.nan)

    monkeypatch.setattr(Probe, "trace", mutated)
    assert audit(part_of_the_scene(None), ray_count=RAYS // 5).verdicts["compute"]["WRONG shadow"]


STRAND_FAULTS = {
    "WRONG barycentrics": ("RIBBON", "barycentrics = place;", "barycentrics = 0.99 * place;"),
    "WRONG distance": ("SPHERE", "(t, 0u)", "(1.001 * t, 0u)"),
}


@pytest.mark.slow
@pytest.mark.parametrize("verdict", STRAND_FAULTS)
def test_a_fault_that_only_strands_show_is_found(verdict, monkeypatch):
    shape, good, bad = STRAND_FAULTS[verdict]
    plant(monkeypatch, "pipeline.rint", good, bad)
    report = audit(part_of_the_scene(shape), ray_count=RAYS // 5)
    assert [route for route, counts in report.verdicts.items() if counts[verdict]] == ["pipeline"]


def test_the_command_s_exit_status_shows_a_fault(monkeypatch, capsys, tmp_path):
    assert cli.main(["audit", "--rays", "200"]) == 0
    save(part_of_the_scene(None), tmp_path / "triangles.ohao")
    plant(monkeypatch, *FAULTS["WRONG distance"])
    assert cli.main(["audit", str(tmp_path / "triangles.ohao"), "--rays", "200"]) == 1
    assert capsys.readouterr().out.endswith("FAILED\n")

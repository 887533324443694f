"""The audit passes on the real routes, and fails on each fault planted in one."""

import pytest

from rt_backend import cli, glsl
from rt_backend.audit import audit, audit_scene

from .scenes import ROUTES

RAYS = 3000


def test_the_routes_pass_and_doubtful_cases_are_counted_apart():
    report = audit(audit_scene(), ray_count=RAYS)
    assert not report.failed, str(report)
    for route in ROUTES:
        counts = report.verdicts[route]
        assert counts.total() == RAYS
        assert counts["same hit"] > RAYS / 2 and counts["same miss"] > RAYS / 20
    assert report.verdicts["pipeline"]["shared edge"] > 0
    assert report.verdicts["pipeline"]["coincident surfaces"] > 0


FAULTS = {
    "WRONG distance": ("pipeline.rchit", "(gl_HitTEXT,", "(gl_HitTEXT * 1.001,"),
    "WRONG barycentrics": ("pipeline.rchit", "barycentrics);", "barycentrics.yx);"),
    "WRONG primitive": ("pipeline.rchit", "gl_PrimitiveID", "gl_PrimitiveID ^ 1"),
    "WRONG instance": ("query.glsl", "RAY_FLAGS, mask,", "RAY_FLAGS | RAY_ALL_OPAQUE, mask,"),
    "WRONG hit or miss": ("compute.glsl", "{ walk(", "{ if (ray.direction.x < 0.8) walk("),
    "WRONG shadow": (
        "query.glsl",
        "RAY_FLAGS, mask,",
        "RAY_FLAGS, SHADOW_RAYS > 0 ? 255u : mask,",
    ),
}


def plant(monkeypatch, file, good, bad):
    read, name = glsl._read, f"trace/routes/{file}"
    assert good in read(name)
    monkeypatch.setattr(
        glsl, "_read", lambda n: read(n).replace(good, bad) if n == name else read(n)
    )


@pytest.mark.parametrize("verdict", FAULTS)
def test_a_planted_fault_is_found_in_its_route_alone(verdict, monkeypatch):
    plant(monkeypatch, *FAULTS[verdict])
    report = audit(audit_scene(), ray_count=RAYS // 3)
    assert report.failed
    guilty = [route for route, counts in report.verdicts.items() if counts[verdict]]
    assert guilty == [FAULTS[verdict][0].partition(".")[0]]


def test_the_command_s_exit_status_tells(monkeypatch, capsys):
    assert cli.main(["audit", "--rays", "500"]) == 0
    plant(monkeypatch, *FAULTS["WRONG distance"])
    assert cli.main(["audit", "--rays", "500"]) == 1
    assert capsys.readouterr().out.endswith("FAILED\n")

"""A route that the driver gets wrong costs a warning, and is not tried again on that driver."""

import numpy as np
import pytest

from rt_backend import OhaoError, cli
from rt_backend.gpu.adapter import Adapter
from rt_backend.gpu.device import Device
from rt_backend.integrator import route_check
from rt_backend.jobs.final import FinalRender
from rt_backend.jobs.renderer_cache import RendererCache
from rt_backend.jobs.viewport import ViewportRender
from rt_backend.jobs.viewport_thread import ViewportThread
from tests.support import scenes
from tests.support.faults import Driver
from tests.support.glsl import edit_shader


@pytest.fixture
def driver(monkeypatch):
    """With an empty record of routes, but the usual cache of kernels."""

    class Records(dict):
        load, store = dict.get, dict.__setitem__

    monkeypatch.setattr("rt_backend.gpu.route_record.disk_cache", Records())
    monkeypatch.delenv("OHAO_ROUTE", raising=False)
    watched = Driver(monkeypatch)
    yield watched
    assert watched.alive == 0


def render(route="auto"):
    """Returns the route that it took, and its warnings."""
    status = FinalRender(scenes.tiles(), RendererCache("", route, interactive=False)).result()
    colors = scenes.tile_colors(status.passes["Combined"])
    np.testing.assert_allclose(colors, list(scenes.COLORS.values()))
    return status.device.rpartition("(")[2][:-1], " ".join(each.text for each in status.warnings)


def refuse_pipelines(driver):
    driver.fail(lambda function, _: function == "CreateRayTracingPipelinesKHR")


def next_route():
    device = Device()
    device.close()
    return device.route


def test_each_route_passes_its_check(driver):
    for route in scenes.ROUTES:
        assert route_check.find_fault(Device(route=route)) is None


def test_a_warm_start_makes_the_calls_of_a_chosen_route(driver):
    assert render() == ("pipeline", "")
    calls = []
    for route in ("auto", "pipeline"):
        driver.recover()
        render(route)
        calls.append({k: n for k, n in driver.calls.items() if k.startswith("Create")})
    assert calls[0] == calls[1]


def test_wrong_hits_are_remembered_until_the_driver_changes(driver, monkeypatch, capsys):
    edit_shader(monkeypatch, "trace/routes/pipeline.glsl", "RAY_FLAGS, mask", "RAY_FLAGS, 0u")
    for _ in range(2):
        driver.recover()
        route, warnings = render()
        assert route == "query" and "4 of 8 test rays" in warnings
    assert driver.calls["CreateDevice"] == 1
    assert cli.main(["devices"]) == 0 and "pipeline failed: 4 of 8" in capsys.readouterr().out
    monkeypatch.setattr(Adapter, "driver", "a later version")
    assert next_route() == "pipeline"


@pytest.mark.parametrize("has_passed_its_check", [False, True])
def test_a_shader_that_the_driver_refuses(driver, has_passed_its_check):
    if has_passed_its_check:
        render()
    refuse_pipelines(driver)
    route, warnings = render()
    assert route == next_route() == "query" and "could not compile" in warnings


@pytest.mark.parametrize(("losses", "expected"), [(1, "pipeline"), (2, "query")])
def test_a_device_that_is_lost_at_once(driver, losses, expected):
    render()
    driver.fail(lambda function, _: function == "QueueSubmit" and driver.failures < losses)
    assert render()[0] == next_route() == expected


def test_the_viewport_goes_on_with_the_next_route(driver):
    render()
    refuse_pipelines(driver)
    viewport = ViewportRender(ViewportThread("", "auto"))
    viewport.show(scenes.tiles())
    while not viewport.status.finished:
        viewport.thread.join(0.05)
    viewport.thread.stop()
    viewport.thread.join()
    assert not viewport.status.error and "route query" in viewport.status.warnings[0]


def test_a_chosen_route_is_never_left(driver):
    refuse_pipelines(driver)
    with pytest.raises(OhaoError, match="could not compile"):
        render("pipeline")
    assert next_route() == "pipeline"


def test_no_route_is_blamed_for_what_fails_on_all(driver):
    driver.fail(lambda function, _: "Pipelines" in function)
    with pytest.raises(OhaoError, match="could not compile"):
        render()
    driver.recover()
    assert render() == ("pipeline", "")

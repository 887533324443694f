"""The GPU has work while the host looks at the queues, and the picture is the same for it."""

from dataclasses import replace

import numpy as np
import pytest

from rt_backend.util.threads import gpu_is_busy
from tests.support import scenes
from tests.support.faults import Driver


@pytest.fixture
def driver(monkeypatch):
    return Driver(monkeypatch)


@pytest.fixture
def left_running(driver):
    """The submissions that no fence waits for."""

    def watch(function, arguments):
        if function == "QueueSubmit" and arguments[-1] is None:
            unfenced.append(arguments)

    unfenced, driver.watch = [], watch
    return unfenced


@pytest.fixture
def renderer(driver, monkeypatch):
    """Takes two iterations at a time."""
    with scenes.open_renderer() as opened:
        monkeypatch.setattr(opened.path_tracer.wavefront.scheduler, "iterations", lambda *_: 2)
        yield opened


def test_an_iteration_runs_on_and_changes_nothing(renderer, left_running):
    image = scenes.render_image(scenes.balls(), renderer)
    assert left_running
    np.testing.assert_array_equal(image, scenes.render_fresh(scenes.balls()))


def test_nothing_runs_on_for_a_caller_that_must_answer_soon(renderer, left_running):
    renderer.update(scenes.balls())
    assert list(renderer.run(submission_seconds=0.01))[-1].fraction == 1
    assert not left_running


def test_other_kernels_can_follow_a_batch_that_is_left_running(renderer, left_running):
    scene = scenes.balls()
    renderer.update(scene)
    next(each for each in renderer.run() if left_running)
    unlit = replace(scene, lamps={}, world=scenes.sky())
    np.testing.assert_array_equal(scenes.render_image(unlit, renderer), scenes.render_fresh(unlit))


def test_other_threads_are_told_when_the_renderer_waits_for_the_gpu(renderer, driver):
    states = set()
    driver.watch = lambda function, _: states.add((function, gpu_is_busy.is_set()))
    scenes.render_image(scenes.balls(), renderer)
    assert ("WaitForFences", True) in states
    assert not states & {("WaitForFences", False), ("QueueSubmit", True)}

"""Views that show the same things share one renderer, and each still gets its own picture."""

import bpy
import numpy as np
import pytest

from ohao_blender import convert
from rt_backend.errors import DeviceLost
from rt_backend.integrator.path_tracer import PathTracer
from rt_backend.integrator.renderer import Renderer
from rt_backend.jobs import viewport
from tests.support.viewports import Window
from tools import scene_kit as kit

VIEWS = {"Layout": ((40, 30), 0.0), "Modeling": ((24, 36), 0.7)}


def open_window(screen):
    size, angle = VIEWS[screen]
    window = Window(*size, screen)
    window.orbit(angle)
    return window


@pytest.fixture
def windows(empty_scene, monkeypatch):
    # One sample for each preview, or what guiding learns from them would depend on the clock.
    monkeypatch.setattr(viewport, "_REST_SECONDS", 0)
    kit.stage()
    kit.props()
    kit.shape("plane", kit.cutout(), (0, -2, 1))
    kit.assign(kit.scene().cycles, preview_samples=12, use_preview_adaptive_sampling=False)
    opened = [open_window(screen) for screen in VIEWS]
    yield opened
    while opened:
        opened.pop().close()


def finish_together(windows):
    bpy.context.view_layer.update()
    for each in windows:
        each.follow()
    return [each.finish().frame.image for each in windows]


def alone(windows):
    """The picture of each view, rendered afresh with no other open."""
    while windows:
        windows.pop().close()
    for screen in VIEWS:
        window = open_window(screen)
        yield window.finish().frame.image
        window.close()


def assert_same_pictures(images, others):
    for image, other in zip(images, others, strict=True):
        np.testing.assert_allclose(image, other, rtol=1e-3, atol=1e-4)


def renderer_of(window):
    return window.viewport.shared.thread.renderer_cache.renderer


def test_views_take_turns_with_one_copy_of_the_scene(windows, monkeypatch):
    resumed, resume = [], Renderer.resume
    monkeypatch.setattr(Renderer, "resume", lambda self: resumed.append(resume(self)))
    images = finish_together(windows)
    first, second = map(renderer_of, windows)
    assert first is second and resumed
    assert first.context.work["image_uploads"] == 1
    assert first.context.work["mesh_uploads"] == len(windows[0].viewport.scene.meshes)
    assert_same_pictures(images, alone(windows))


def test_an_edit_is_uploaded_once_and_reaches_both(windows):
    before = finish_together(windows)
    work = renderer_of(windows[0]).context.work
    work.clear()
    bpy.data.objects["Monkey"].location.z += 0.5
    bpy.data.lights[0].energy *= 3
    after = finish_together(windows)
    assert work["instance_patches"] == work["light_builds"] == 1
    assert all(new.mean() > 1.1 * old.mean() for new, old in zip(after, before, strict=True))


def test_moving_one_view_leaves_the_other_at_rest(windows):
    finish_together(windows)
    moved, still = windows
    frame = still.finish().frame
    moved.orbit(0.3)
    moved.finish()
    assert still.finish().frame is frame


def test_a_view_with_other_lighting_parts_and_comes_back(windows):
    lit = finish_together(windows)
    shading = windows[1].space.shading
    shading.use_scene_lights_render = False
    windows[1].update()
    first, second = finish_together(windows)
    assert renderer_of(windows[0]) is not renderer_of(windows[1])
    assert first is lit[0] and second[..., :3].mean() < 0.7 * lit[1][..., :3].mean()
    own_thread, shading.use_scene_lights_render = windows[1].viewport.shared.thread, True
    windows[1].update()
    assert_same_pictures(finish_together(windows), lit)
    own_thread.join(600)
    assert renderer_of(windows[0]) is renderer_of(windows[1]) and not own_thread.is_alive()


def test_views_that_come_and_go_leak_nothing(windows):
    finish_together(windows)
    pool, held = renderer_of(windows[0]).context.working_memory, []
    for _ in range(3):
        windows.pop().close()
        windows.append(open_window("Modeling"))
        windows[1].finish()
        held.append(pool.used)
    assert held[1] == held[2]


def test_a_view_starts_again_after_another_has_lost_the_device(windows, monkeypatch):
    losing, resume = windows[0].viewport.viewport_render, PathTracer.resume

    def lose(self, *arguments):
        if self is losing._path_tracer:
            raise DeviceLost("The GPU stopped responding.")
        resume(self, *arguments)

    monkeypatch.setattr(PathTracer, "resume", lose)
    for each in windows:
        each.follow()
    image = windows[1].finish().frame.image
    assert isinstance(losing.status.error, DeviceLost)
    assert_same_pictures([image], list(alone(windows))[1:])


def test_no_view_joins_one_that_has_outlived_its_engine(windows):
    windows.pop().close()
    del windows[0].engine
    windows.append(open_window("Modeling"))
    assert windows[1].viewport.shared is not windows[0].viewport.shared


def test_a_final_render_takes_the_images_that_a_view_has_decoded(windows):
    windows[0].follow()
    (shown,) = windows[0].viewport.scene.images.values()
    (converted,) = convert(bpy.context.evaluated_depsgraph_get()).images.values()
    assert converted is shown

"""A viewport that denoises on its own device, and the pace of its previews."""

import time
from dataclasses import replace

import numpy as np
import pytest

from rt_backend.errors import DeviceLost
from rt_backend.film.denoising import Denoiser, for_viewport
from rt_backend.integrator.denoising.view import ViewDenoiser
from rt_backend.jobs.preview_pace import PreviewPace
from rt_backend.jobs.viewport import ViewportRender
from rt_backend.jobs.viewport_thread import ViewportThread
from rt_backend.scene import Denoising, Film, Lamp, Sampling, primitives
from tests.support import scenes

FULL = 1920 * 1080


def settled(fixed, for_pixels, for_paths):
    """The divider, rate and seconds of frames whose full size and one path a pixel take so long."""
    pace, dividers = PreviewPace(480 * 270, (64 * 36, FULL)), []
    for frame in range(90):
        dividers.append(pace.divider(FULL))
        share = 1 / dividers[-1] ** 2
        seconds = fixed + share * (for_pixels + pace.rate * for_paths)
        pace.observe(round(FULL * share), seconds + 5 * (frame == 40))  # a compile
    assert len(set(dividers[25:])) == 1
    return dividers[-1], pace.rate, seconds


@pytest.mark.parametrize(
    ("costs", "divider"),
    [
        ((0.006, 0.006, 0.018), 1),
        ((0.015, 0.006, 0.028), 1),
        ((0.004, 0.040, 0.012), 2**0.5),
        ((0.004, 0.016, 0.060), 2**0.5),
        ((0.006, 0.025, 0.130), 2),
    ],
)
def test_previews_settle_at_the_finest_size_that_keeps_up(costs, divider):
    assert settled(*costs)[0] == divider


def test_previews_spend_their_time_on_paths_within_limits():
    _, rate, seconds = settled(0.004, 0.006, 0.016)
    assert 1 < rate < 2 and seconds == pytest.approx(1 / 32, rel=0.01)
    assert settled(0.002, 0.001, 0.002)[:2] == (1, 3)
    divider, rate, _ = settled(1, 0, 0)
    assert FULL / divider**2 < 64 * 36 and rate == 0.5


@pytest.mark.parametrize(("before", "after"), [(0.5, 1), (1.4, 1.4)])
def test_the_quick_frames_of_a_drag_leave_the_next_orbit_no_more_paths_than_were_timed(
    before, after
):
    pace = PreviewPace(FULL, (64 * 36, FULL))
    pace.rate = before
    for _ in range(30):
        pace.observe(FULL, 0.02, is_edited=True)
    assert pace.rate == after


@pytest.fixture
def viewport_render(monkeypatch):
    monkeypatch.setenv("OHAO_DENOISER", "vulkan")
    opened = ViewportRender(ViewportThread("", "query"))
    yield opened
    opened.thread.stop()
    opened.thread.join()


def finish(viewport_render, scene):
    """Returns the frames that were shown."""
    frames, deadline = {}, time.monotonic() + 600
    viewport_render.show(scene)
    while True:
        status = viewport_render.status
        frames[status.frame] = None
        if status.finished is scene:
            return [each for each in frames if each and each.scene is scene]
        assert time.monotonic() < deadline
        time.sleep(0.0005)


def denoised_balls():
    denoising = Denoising(True, prefilter="FAST", quality="FAST")
    return replace(scenes.balls(), film=Film(32, 24), sampling=Sampling(8), denoising=denoising)


def test_at_rest_it_gives_the_librarys_picture_from_the_start_sample_on(viewport_render):
    scene = denoised_balls()
    first, *_, last = finish(viewport_render, scene)
    assert first.is_preview and not last.is_preview and last.samples == 8
    with viewport_render.thread.renderer_cache.acquire() as renderer:
        noisy = scenes.render_image(for_viewport(scene), renderer)
        expected = Denoiser().denoise(noisy, renderer.denoising_passes(), scene.denoising)
    np.testing.assert_allclose(last.image, expected, rtol=0.02)

    late = replace(scene, denoising=replace(scene.denoising, start_sample=8))
    first, *_, last = finish(viewport_render, late)
    # Its own film, whose noise is other than the first's where guiding has learned more since.
    with viewport_render.thread.renderer_cache.acquire() as renderer:
        noisy = renderer.image()
        expected = Denoiser().denoise(noisy, renderer.denoising_passes(), scene.denoising)
    assert np.mean((first.image - expected) ** 2) > np.mean((noisy - expected) ** 2)
    np.testing.assert_allclose(last.image, expected, rtol=0.02)


@pytest.mark.slow
def test_it_recovers_from_a_lost_device_and_frees_its_frames_when_off(viewport_render, monkeypatch):
    def lose(*_):
        raise DeviceLost("lost")

    with monkeypatch.context() as patch:
        patch.setattr(ViewDenoiser, "denoise", lose)
        finish(viewport_render, denoised_balls())
    assert isinstance(viewport_render.status.error, DeviceLost)
    assert finish(viewport_render, denoised_balls())[-1].samples == 8
    assert len(viewport_render._view_denoiser.history.frames)
    finish(viewport_render, replace(denoised_balls(), denoising=Denoising()))
    assert (
        not len(viewport_render._view_denoiser.history.frames) and not viewport_render.status.error
    )


def test_views_of_other_sizes_and_lights_take_turns_with_one_denoiser(viewport_render):
    wide = replace(denoised_balls(), sampling=Sampling(16))
    bulbs = {
        f"bulb {k}": Lamp("Bulb", "POINT", primitives.placed((k - 2, 0, 3))[0], (40, 10, 10))
        for k in range(5)
    }
    tall = replace(wide, film=Film(16, 28), lamps=bulbs)
    alone = [finish(viewport_render, scene)[-1].image for scene in (wide, tall)]
    views = {scene: ViewportRender(viewport_render.thread) for scene in (wide, tall)}
    for scene, view in views.items():
        view.show(scene)
    for (scene, view), expected in zip(views.items(), alone, strict=True):
        image = finish(view, scene)[-1].image
        assert not view.status.error
        assert np.abs(image - expected).mean() < 0.02 * expected.mean()

"""The film at twice the resolution, which the denoiser gets besides its pixels."""

from dataclasses import replace

import numpy as np
import pytest

from rt_backend.farm.frames import sample_range
from rt_backend.film import subpixels
from rt_backend.film.denoising import for_viewport
from rt_backend.film.filters import filter_offsets
from rt_backend.film.pass_layout import PassLayout
from rt_backend.film.render_state import RenderState, merged
from rt_backend.film.resolve import resolve
from rt_backend.io.checkpoint import read_checkpoint, write_checkpoint
from rt_backend.jobs.final import FinalRender
from rt_backend.scene import Denoising, Film
from tests.parity.metrics import tone
from tests.support import scenes


@pytest.fixture(scope="module")
def scene():
    made = scenes.balls()
    return replace(
        made,
        film=Film(40, 32, border=(3, 2, 32, 24), exposure=2),
        sampling=replace(made.sampling, samples=256),
        denoising=Denoising(True, prefilter="FAST"),
    )


def sums_of(scene, kept_renderer):
    state = RenderState.blank(scene.film.region[3])
    list(FinalRender(scene, kept_renderer, resume=state).sample())
    return state


def filtered(image, film, monkeypatch):
    monkeypatch.setattr(subpixels, "SHARE", 1)
    return subpixels.blended(np.zeros((*film.region[:1:-1], 3), "f4"), image, film)


@pytest.mark.parametrize(
    ("kind", "width"),
    [("BLACKMAN_HARRIS", 1.1), ("BLACKMAN_HARRIS", 1.5), ("GAUSSIAN", 2), ("BOX", 1)],
)
def test_the_taps_blur_as_the_filter_does(kind, width):
    taps = subpixels.filter_taps(Film(1, 1, filter=kind, filter_width=width))
    offsets = filter_offsets(kind, width)
    offsets, places = (offsets[1:] + offsets[:-1]) / 2, np.arange(len(taps)) / 2 + 0.25
    for frequency in 0, 0.25, 0.5:
        made = 2 * taps @ np.cos(2 * np.pi * frequency * places) * np.sinc(frequency / 2)
        assert made == pytest.approx(np.cos(2 * np.pi * frequency * offsets).mean(), abs=0.035)


@pytest.mark.parametrize(
    ("part", "changes"),
    [
        ("film", {"filter_width": 0.01}),
        ("film", {"filter_width": 5}),
        ("film", {"pixel_jitter": True}),
        ("film", {"width": 3840, "height": 2160}),
        ("sampling", {"samples": 128}),
        ("denoising", {"quality": "BALANCED"}),
        ("denoising", {"enabled": False}),
    ],
)
def test_only_a_final_render_that_gains_has_them(scene, part, changes):
    changed = replace(scene, **{part: replace(getattr(scene, part), **changes)})
    layouts = map(PassLayout, (scene, changed, for_viewport(scene)))
    assert [each.has_subpixels for each in layouts] == [True, False, False]


@pytest.mark.parametrize("brightness", [1e-3, 1, -1, 1e5])
def test_filtered_they_are_the_film(scene, kept_renderer, brightness, monkeypatch):
    sun = replace(scene.lamps["sun"], power=(2 * brightness,) * 3)
    sampling = replace(scene.sampling, clamp_indirect=0)
    scene = replace(scene, lamps={"sun": sun}, world=scenes.sky((0, 0, 0)), sampling=sampling)
    passes, guides = resolve(sums_of(scene, kept_renderer), scene)
    means = subpixels.means(*(guides[name] for name in subpixels.PASSES))
    means["color"] /= brightness
    for role, expected in {
        "color": passes["Combined"][..., :3] / brightness,
        "albedo": guides["Denoising Albedo"],
        "normal": guides["Denoising Normal"],
    }.items():
        difference = (filtered(means[role], scene.film, monkeypatch) - expected)[1:-1, 1:-1]
        assert np.sqrt(np.mean(difference**2)) < 0.04 * expected.std() + 1e-3, role


def test_an_empty_one_takes_the_mean_of_its_pixel():
    light, guides = np.zeros((1, 1, 4, 3), "i8"), np.zeros((1, 1, 4, 7), "i4")
    light[0, 0, 1], light[0, 0, 2], guides[0, 0, 1:3, 0] = 2 << 24, 10 << 24, 2
    assert subpixels.means(light, guides)["color"][..., 0].tolist() == [[3, 1], [5, 3]]


def test_the_sums_of_sample_ranges_add_up(scene, kept_renderer):
    whole = replace(scene, sampling=replace(scene.sampling, samples=512))
    halves = [replace(whole, sampling=sample_range(whole.sampling, k, 2)) for k in range(2)]
    counts = [
        each.film[subpixels.GUIDES.key][..., ::7]
        for each in (
            sums_of(whole, kept_renderer),
            merged([sums_of(each, kept_renderer) for each in halves]),
        )
    ]
    np.testing.assert_array_equal(*counts)


def test_a_checkpoint_resumes_them_bit_for_bit(scene, kept_renderer, tmp_path):
    path = tmp_path / "frame.checkpoint"

    def keep_the_first(state):
        if not path.exists():
            write_checkpoint(path, state)

    whole = FinalRender(scene, kept_renderer, on_state=keep_the_first, state_seconds=0).result()
    state = read_checkpoint(path, scene)
    assert 0 < state.samples_done.max() < 256
    resumed = FinalRender(scene, kept_renderer, resume=state).result()
    np.testing.assert_array_equal(resumed.passes["Combined"], whole.passes["Combined"])


def test_with_a_range_too_short_for_them_the_frame_has_none(scene, kept_renderer):
    short = replace(scene, sampling=replace(scene.sampling, samples=8, first_sample=256))
    _, guides = resolve(merged([sums_of(each, kept_renderer) for each in (scene, short)]), scene)
    assert list(guides) == ["Denoising Albedo", "Denoising Normal"]


@pytest.mark.parametrize("time_limit", [0, 1e-9])
def test_the_device_blends_them_as_the_host_does(scene, kept_renderer, time_limit, monkeypatch):
    """After the one sample of a time limit, most are empty."""
    scene, images = replace(scene, sampling=replace(scene.sampling, time_limit=time_limit)), []
    monkeypatch.setattr("rt_backend.integrator.scheduler._MAX_SAMPLES_IN_A_BATCH", 2)
    for backend in "library", "vulkan":
        monkeypatch.setenv("OHAO_DENOISER", backend)
        images.append(FinalRender(scene, kept_renderer).result().passes["Combined"])
    np.testing.assert_allclose(*images, atol=0.005)


def test_they_bring_the_denoised_image_closer_to_the_converged_one(
    scene, kept_renderer, monkeypatch
):
    def rendered(scene):
        return tone(FinalRender(scene, kept_renderer).result().passes["Combined"][1:-1, 1:-1, :3])

    long = replace(scene.sampling, samples=4096, seed=1)
    converged = rendered(replace(scene, sampling=long, denoising=Denoising()))
    errors = []
    for share in 0, subpixels.SHARE:
        monkeypatch.setattr(subpixels, "SHARE", share)
        errors.append(np.mean((rendered(scene) - converged) ** 2))
    assert errors[1] < 0.8 * errors[0]

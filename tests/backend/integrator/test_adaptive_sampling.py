"""Adaptive sampling and the time limit."""

from dataclasses import replace

import numpy as np
import pytest

from rt_backend.film.adaptive import convergence_checks
from rt_backend.film.pass_layout import PassLayout
from rt_backend.integrator import guiding
from rt_backend.kernel.structs import TILE_NOISE
from rt_backend.scene import Denoising, Passes, Sampling, primitives
from tests.support import scenes
from tests.support.tile_noise import measured, targets

COUNT = "Debug Sample Count"


@pytest.fixture(scope="module")
def renderer():
    with scenes.open_renderer() as opened:
        yield opened


@pytest.fixture(scope="module")
def scene():
    """Noisy around the balls, and plain sky in the upper and lower rows."""
    made = scenes.with_object(
        scenes.balls(), "floor", transforms=primitives.placed(scale=(5, 1.5, 1))
    )
    return replace(made, film=replace(made.film, height=32, passes=Passes((COUNT,))))


def sampled(scene, renderer, **settings):
    """The image, and each pixel's count of samples."""
    sampling = replace(scene.sampling, **settings)
    image = scenes.render_image(replace(scene, sampling=sampling), renderer)
    return image, (renderer.passes()[COUNT][..., 0] * sampling.samples).round()


def test_at_cycles_defaults_it_stops_early_and_first_where_there_is_no_noise(scene, renderer):
    image, counts = sampled(scene, renderer, samples=4096, adaptive_threshold=0.01)
    assert (counts[:4] == 64).all() and counts.max() < 1024
    fixed, _ = sampled(scene, renderer, samples=256, seed=1)
    assert image.mean() == pytest.approx(fixed.mean(), rel=0.003)


def test_a_lower_threshold_takes_more_samples_where_there_is_noise(scene, renderer):
    coarse, fine = (
        sampled(scene, renderer, samples=256, adaptive_threshold=each, adaptive_min_samples=16)[1]
        for each in (0.02, 0.004)
    )
    assert fine[12:20].mean() > 3 * coarse[12:20].mean()
    assert fine.max() <= 256 and (fine[:4] == 16).all()


def test_a_pixel_holds_just_its_own_first_samples(scene, renderer, monkeypatch):
    monkeypatch.setattr(guiding, "UPDATE_SAMPLES", ())  # what it learns depends on other pixels
    settings = {"adaptive_threshold": 0.005, "adaptive_min_samples": 16}
    image, counts = sampled(scene, renderer, samples=48, **settings)
    assert len(np.unique(counts)) > 1
    for count in np.unique(counts):
        fixed, _ = sampled(scene, renderer, samples=int(count))
        np.testing.assert_allclose(image[counts == count], fixed[counts == count], atol=1e-5)


def test_the_minimum_holds_up_to_the_limit(scene, renderer):
    for samples, least in (4096, 80), (20, 20):
        counts = sampled(
            scene, renderer, samples=samples, adaptive_threshold=1, adaptive_min_samples=80
        )[1]
        assert (counts == least).all()


def test_a_time_limit_ends_the_render_with_a_whole_image(scene, renderer):
    image, counts = sampled(scene, renderer, samples=1 << 20, time_limit=1e-9)
    assert 1 <= counts.min() == counts.max() <= 64
    np.testing.assert_allclose(
        image, sampled(scene, renderer, samples=int(counts.max()))[0], atol=1e-5
    )


@pytest.mark.parametrize(("threshold", "least"), [(0.1, 32), (0.01, 64), (0.001, 128)])
def test_the_automatic_minimum_is_cycles(threshold, least):
    counts = list(convergence_checks(Sampling(adaptive_threshold=threshold), False))
    assert counts[0] == least and counts[-1] == 4096 and counts == sorted(set(counts))


def noisy_tiles():
    """All equally noisy, with detail in the right half alone."""
    tiles = TILE_NOISE.zeros(8 * 32).reshape(8, 32)
    tiles["samples"], tiles["variance"], tiles["cycles_error"] = 64, 1e-3, 0.2
    tiles["detail"][:, :16], tiles["detail"][:, 16:] = 1e-3, 2e-2
    return tiles


@pytest.mark.parametrize("is_denoised", [False, True])
def test_half_the_threshold_takes_four_times_the_samples(renderer, is_denoised):
    coarse, fine = (
        targets(renderer, noisy_tiles(), Sampling(1 << 20, adaptive_threshold=t), is_denoised)
        for t in (0.01, 0.005)
    )
    np.testing.assert_allclose(fine / coarse, 4, rtol=0.03)


def test_for_the_denoiser_samples_go_from_smooth_areas_to_detail(renderer):
    sampling = Sampling(1 << 20, adaptive_threshold=0.01)
    cycles = np.full((8, 32), 64 * (0.2 / 5.5 / 0.01) ** 2)
    raw, denoised = (targets(renderer, noisy_tiles(), sampling, each) for each in (False, True))
    np.testing.assert_allclose(raw, cycles, rtol=0.03)
    assert (denoised[:, :14] < cycles[:, :14] / 3).all() and (denoised >= cycles / 8.01).all()
    assert (denoised[:, 18:] > cycles[:, 18:]).all() and denoised.mean() < 0.8 * cycles.mean()


def test_where_few_paths_find_light_a_tile_that_missed_them_goes_on(renderer):
    sampling, tiles = Sampling(1 << 20, adaptive_threshold=0.01), noisy_tiles()
    tiles["cycles_error"], tiles["variance"][2:6, 4:8] = 0.1, 1e-6
    assert targets(renderer, tiles, sampling, True)[3, 5] < 64
    tiles["relative_variance"] = 0.6
    assert targets(renderer, tiles, sampling, True).min() > 128


@pytest.mark.parametrize(("limit", "least", "most"), [(256, 0.25, 0.5), (1 << 20, 0.99, 1.01)])
def test_a_lead_in_variance_saves_samples_only_where_cycles_would_run_out(
    renderer, limit, least, most
):
    sampling, ahead = Sampling(limit, adaptive_threshold=0.01), noisy_tiles()
    ahead["variance_saved"] = 3 * ahead["variance"]
    share = np.divide(*(targets(renderer, t, sampling, False) for t in (ahead, noisy_tiles())))
    assert least <= share.min() <= share.max() <= most


def test_subpixels_save_samples_among_detail_alone(renderer):
    sampling, tiles = Sampling(1 << 20, adaptive_threshold=0.01), noisy_tiles()
    tiles["detail"][:, :16] = 0
    for part, least, most in (tiles[:, :16], 0.97, 1), (tiles[:, 16:], 0.5, 0.6):
        share = np.divide(*(targets(renderer, part.copy(), sampling, True, k) for k in (1, 0)))
        assert least <= share.mean() <= most


def test_the_measured_variance_is_that_between_seeds(scene, renderer):
    def shown(image):
        return np.sqrt(image[..., :3] / (1 + image[..., :3]) + 1e-3)

    settings = {"samples": 32, "adaptive_threshold": 1e-4}
    first, second = (shown(sampled(scene, renderer, seed=each, **settings)[0]) for each in (1, 2))
    tiles = measured(renderer)
    # Blocks of samples are less stratified than the whole, so the estimate errs upwards.
    assert 0.9 < tiles["variance"].mean() / (np.mean((first - second) ** 2) / 2) < 2.5
    assert (tiles["samples"] == 32).all()
    assert tiles["relative_variance"][0].max() < 1e-5 < tiles["relative_variance"].max() < 0.1
    assert tiles["detail"][0].max() < 1e-9 < 1e-3 < tiles["detail"].max()


@pytest.mark.parametrize(("names", "least"), [((), 16), (("Diffuse Direct",), 64)])
def test_a_noisy_light_pass_keeps_the_samples_of_an_image_without_denoising(scene, names, least):
    film = replace(scene.film, passes=Passes(names))
    layout = PassLayout(replace(scene, film=film, denoising=Denoising(True)))
    checks = convergence_checks(Sampling(adaptive_threshold=0.01), layout.is_all_light_denoised)
    assert next(checks) == least

"""A final render is denoised on its own device where it can be, and otherwise through the host."""

from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest

from rt_backend.errors import DeviceLost, OutOfMemory
from rt_backend.film.denoising import Denoiser
from rt_backend.integrator import film_denoiser
from rt_backend.integrator.renderer import Renderer
from rt_backend.jobs.final import FinalRender
from rt_backend.scene import Denoising, Passes
from tests.support import scenes


@pytest.fixture(scope="module")
def scene():
    made = scenes.balls()
    film = replace(made.film, passes=Passes(("Noisy Image",)))
    return replace(made, film=film, denoising=Denoising(True, prefilter="FAST", quality="FAST"))


@pytest.fixture
def by_library(scene, kept_renderer, monkeypatch):
    monkeypatch.setenv("OHAO_DENOISER", "library")
    passes = FinalRender(scene, kept_renderer).result().passes
    monkeypatch.setenv("OHAO_DENOISER", "vulkan")
    assert np.abs(passes["Combined"] - passes["Noisy Image"]).max() > 0.02
    return passes


def assert_same(passes, expected):
    assert list(passes) == list(expected)
    np.testing.assert_allclose(passes["Noisy Image"], expected["Noisy Image"], rtol=1e-5)
    np.testing.assert_allclose(passes["Combined"], expected["Combined"], atol=0.005)


def test_the_device_gives_the_librarys_picture_without_reading_the_guides(
    scene, kept_renderer, by_library, monkeypatch
):
    read, passes = [], Renderer.passes
    monkeypatch.setattr(Renderer, "passes", lambda *a: read.extend(a[1]) or passes(*a))
    assert_same(FinalRender(scene, kept_renderer).result().passes, by_library)
    assert read == ["Noisy Image"]


def test_with_cooperative_matrices_high_quality_is_the_mean_over_flips(
    scene, kept_renderer, monkeypatch
):
    monkeypatch.setenv("OHAO_DENOISER", "vulkan")
    monkeypatch.setattr(film_denoiser.FilmDenoiser, "_is_cooperative", True)
    settings = Denoising(True, "RGB", "NONE", "HIGH")
    passes = FinalRender(replace(scene, denoising=settings), kept_renderer).result().passes
    with closing(Denoiser()) as library:
        flipped = [
            np.flip(
                library.denoise(np.flip(passes["Noisy Image"], axes).copy(), {}, settings), axes
            )
            for axes in ((), 0, 1, (0, 1))
        ]
    assert abs(flipped[0] - np.mean(flipped, 0)).max() > 0.01
    np.testing.assert_allclose(passes["Combined"], np.mean(flipped, 0), atol=0.003)


@pytest.mark.slow
@pytest.mark.parametrize("error", [DeviceLost, OutOfMemory])
def test_a_failure_on_the_device_leaves_the_image_to_the_host(
    scene, kept_renderer, by_library, monkeypatch, error
):
    def fail(*_):
        raise error("It has failed.")

    monkeypatch.setattr(film_denoiser, "denoise_film", fail)
    assert_same(FinalRender(scene, kept_renderer).result().passes, by_library)

"""Open Image Denoise's networks in Vulkan, against the library on the CPU."""

import pickle
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest

from rt_backend.errors import OhaoError
from rt_backend.film.denoising import Denoiser, guide_passes, oidn, weights
from rt_backend.film.denoising.backend import Cancelled, Gpu
from rt_backend.film.denoising.library_backend import LibraryBackend
from rt_backend.integrator.denoising import convolution, denoiser, tiles, unet
from rt_backend.integrator.denoising.backend import VulkanBackend
from rt_backend.integrator.denoising.convolution import COOPERATIVE, Tiling
from rt_backend.scene import Denoising
from tests.support import scenes

SMALL = Denoising(True, prefilter="FAST", quality="FAST")
APPLE = 0x106B


@pytest.fixture(scope="module")
def vulkan():
    with closing(VulkanBackend(b"")) as backend:
        yield backend


def noisy_images(height=21, width=37):
    """Light over four orders of magnitude, with values that must be clamped, by role."""
    random = np.random.default_rng(0)
    albedo = random.uniform(0, 1.1, (height // 4 + 1, width // 4 + 1, 3))
    albedo = albedo.repeat(4, 0).repeat(4, 1)[:height, :width]
    light = random.gamma(2, 1, (height, width, 1)) * np.geomspace(0.01, 100, width)[:, None]
    color = np.dstack([albedo * light, random.random((height, width))])
    color[height // 2, width // 2, :2] = np.nan, -1
    return {"color": color, "albedo": albedo, "normal": 2 * albedo[::-1] - 1}


def denoised(backend, images, settings, is_cancelled=lambda: False):
    inputs = {role: images[role] for role in (*guide_passes(settings), "color")}
    backend.prepare({role: each.shape for role, each in inputs.items()}, settings)
    return backend.apply(inputs, is_cancelled)


def assert_is_the_librarys(backend, images, settings):
    """To the precision of half floats, in which a GPU holds the tensors."""
    with closing(LibraryBackend(None)) as library:
        expected = denoised(library, images, settings)
    made = denoised(backend, images, settings)
    np.testing.assert_allclose(made, expected, rtol=0.02, atol=1e-4)
    assert np.mean(abs(made - expected) / (expected + 1e-4)) < 0.002


@pytest.mark.parametrize(
    "settings",
    [
        SMALL,
        pytest.param(Denoising(True), marks=pytest.mark.slow),
        Denoising(True, "RGB", "NONE", "BALANCED"),
        Denoising(True, "RGB", "FAST", "FAST"),
        Denoising(True, "RGB_ALBEDO", "ACCURATE", "FAST"),
        Denoising(True, "RGB_ALBEDO", "FAST", "HIGH"),
        Denoising(True, "RGB_ALBEDO_NORMAL", "NONE", "FAST"),
        Denoising(True, "RGB_ALBEDO_NORMAL", "FAST", "HIGH"),
        Denoising(True, "RGB_ALBEDO_NORMAL", "ACCURATE", "BALANCED"),
    ],
    ids=lambda each: f"{each.input_passes}-{each.prefilter}-{each.quality}",
)
def test_every_network_gives_the_librarys_result(vulkan, settings):
    assert_is_the_librarys(vulkan, noisy_images(), settings)


def test_one_pixel_and_three_channels(vulkan):
    images = {role: each[:1, :1, :3] for role, each in noisy_images().items()}
    assert_is_the_librarys(vulkan, images, SMALL)


@pytest.mark.slow
@pytest.mark.parametrize("tiling", [COOPERATIVE, Tiling(max_channels=16)], ids=str)
def test_other_tilings_give_the_librarys_result(tiling):
    with closing(VulkanBackend(b"", tiling)) as backend:
        assert_is_the_librarys(backend, noisy_images(), replace(SMALL, quality="BALANCED"))


@pytest.mark.parametrize("size", [(5, 330), pytest.param((330, 5), marks=pytest.mark.slow)])
def test_tiles_and_short_submissions_change_nothing(vulkan, size, monkeypatch):
    images, stream = noisy_images(*size), vulkan.context.stream
    whole, before = denoised(vulkan, images, SMALL), stream.submissions
    monkeypatch.setattr(denoiser, "_MEMORY_LIMITS", (1, 1))
    monkeypatch.setattr(convolution, "_PRODUCTS_AT_ONCE", 20_000_000)
    np.testing.assert_array_equal(denoised(vulkan, images, SMALL), whole)
    assert stream.submissions - before > 20


@pytest.mark.parametrize("size", [(1, 1), (1920, 1080), (7681, 4321), (300, 20000)])
def test_tiles_cover_the_image_once_and_keep_their_margin(size):
    spans = tiles.cut(*size, margin=112, max_pixels=300_000)
    assert spans[0][0].size * spans[1][0].size <= 300_000
    for length, side in zip(size, spans, strict=True):
        assert [pixel for each in side for pixel in each.kept] == list(range(length))
        assert all(each.kept.start >= each.start + 112 and not each.start % 16 for each in side[1:])
        assert all(each.kept.stop <= each.start + each.size - 112 for each in side[:-1])


def test_cancelling_harms_nothing_and_keeps_no_memory(vulkan):
    with pytest.raises(Cancelled):
        denoised(vulkan, noisy_images(), SMALL, lambda: True)
    assert vulkan.context.working_memory.used == 0
    assert_is_the_librarys(vulkan, noisy_images(), SMALL)


def backend_for(gpu):
    images = noisy_images()
    passes = {name: images[role] for role, name in guide_passes(SMALL).items()}
    with closing(Denoiser(gpu)) as opened:
        assert opened.denoise(images["color"], passes, SMALL) is not images["color"]
        return type(opened._backend), opened.has_failed


def test_a_gpu_that_the_library_lacks_gets_vulkan_unless_the_weights_are_unknown(monkeypatch):
    gpu = Gpu(APPLE, bytes(16), VulkanBackend)
    assert backend_for(pickle.loads(pickle.dumps(gpu))) == (VulkanBackend, False)
    monkeypatch.setattr(weights, "_archives", lambda _: {})
    unet.packed_weights.cache_clear()
    assert backend_for(gpu) == (LibraryBackend, True)


def test_a_driver_on_the_cpu_leaves_it_to_the_library_unless_told_otherwise(monkeypatch):
    with scenes.open_renderer() as renderer:
        for choice, backend in {"": LibraryBackend, "vulkan": VulkanBackend}.items():
            monkeypatch.setenv("OHAO_DENOISER", choice)
            assert backend_for(renderer.gpu) == (backend, False)
        monkeypatch.setenv("OHAO_DENOISER", "optix")
        with pytest.raises(OhaoError, match="auto, library, vulkan"):
            backend_for(renderer.gpu)


def test_the_weights_are_found_beside_the_library():
    assert list(oidn.library_folder().glob("*OpenImageDenoise_core*")) and weights.are_available()

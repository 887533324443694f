"""Open Image Denoise: the binding, its settings, and what happens without it."""

import os
import subprocess
import sys
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest

import rt_backend
from rt_backend import cli
from rt_backend.film.denoising import Denoiser, oidn
from rt_backend.film.denoising.backend import Gpu
from rt_backend.kernel.structs import Visibility
from rt_backend.scene import Denoising, Passes
from tests.support import scenes

ON = Denoising(enabled=True)
DEFAULT, CPU, METAL = 0, 1, 5
APPLE, NVIDIA = 0x106B, 0x10DE


@pytest.fixture
def denoiser():
    opened = Denoiser()
    yield opened
    opened.close()


@pytest.fixture
def no_library(monkeypatch, tmp_path):
    monkeypatch.setenv("OHAO_OIDN", str(tmp_path / "missing"))
    oidn.library.cache_clear()


def speckled(height=40, width=56):
    """A finely patterned wall in uniform light: the truth, a noisy image, the denoising passes."""
    random = np.random.default_rng(1)
    albedo = random.uniform(0.2, 0.9, (height // 2 + 1, width // 2 + 1, 3)).astype("f4")
    albedo = albedo.repeat(2, 0).repeat(2, 1)[:height, :width]
    light = 3 * random.gamma(4, 1 / 4, (height, width, 1))
    noisy = np.dstack([albedo * light, random.random((height, width))]).astype("f4")
    normal = np.broadcast_to(np.float32([0, 0, 1]), albedo.shape)
    return 3 * albedo, noisy, {"Denoising Albedo": albedo, "Denoising Normal": normal}


def error(image, truth):
    return np.sqrt(np.mean((image[..., :3] - truth) ** 2))


def test_denoising_passes_keep_detail_and_alpha_is_untouched(denoiser):
    truth, noisy, denoising_passes = speckled()
    given = noisy.copy()
    with_passes = denoiser.denoise(given, denoising_passes, ON)
    without = denoiser.denoise(given, {}, replace(ON, input_passes="RGB"))
    assert error(with_passes, truth) < min(0.4 * error(noisy, truth), 0.7 * error(without, truth))
    assert with_passes[..., :3].mean() == pytest.approx(truth.mean(), rel=0.05)
    np.testing.assert_array_equal(with_passes[..., 3], noisy[..., 3])
    np.testing.assert_array_equal(given, noisy)


def test_each_setting_changes_the_result(denoiser):
    truth, noisy, denoising_passes = speckled()
    changes = [{}, {"prefilter": "FAST"}, {"prefilter": "NONE"}, {"quality": "BALANCED"}]
    changes += [{"quality": "FAST"}, {"input_passes": "RGB_ALBEDO"}]
    errors = {
        error(denoiser.denoise(noisy, denoising_passes, replace(ON, **c)), truth) for c in changes
    }
    assert len(errors) == len(changes)
    assert max(errors) < 0.6 * error(noisy, truth)


@pytest.mark.parametrize("size", [(1, 1), (3, 17)])
def test_the_size_may_change(denoiser, size):
    denoiser.denoise(*speckled()[1:], ON)
    result = denoiser.denoise(*speckled(*size)[1:], ON)
    assert result.shape == (*size, 4) and np.isfinite(result).all() and not denoiser.warning


def test_cancelling_gives_the_noisy_image_and_harms_nothing(denoiser):
    truth, noisy, denoising_passes = speckled()
    assert denoiser.denoise(noisy, denoising_passes, ON, lambda: True) is noisy
    assert error(denoiser.denoise(noisy, denoising_passes, ON), truth) < 0.4 * error(noisy, truth)


@pytest.fixture
def asked_types(monkeypatch):
    """Of the devices that the library is asked for."""
    asked, new_device = [], oidn.library().oidnNewDevice

    def spy(device_type):
        asked.append(device_type)
        return new_device(device_type)

    monkeypatch.setattr(oidn.library(), "oidnNewDevice", spy)
    return asked


@pytest.mark.parametrize(("vendor", "asked"), [(APPLE, [METAL, CPU]), (NVIDIA, [CPU])])
def test_a_missing_gpu_falls_back_to_the_cpu(vendor, asked, asked_types):
    truth, noisy, denoising_passes = speckled()
    with closing(Denoiser(Gpu(vendor, bytes(16)))) as denoiser:
        assert error(denoiser.denoise(noisy, denoising_passes, ON), truth) < 0.4 * error(
            noisy, truth
        )
    assert not denoiser.warning
    assert asked_types == asked


def test_a_render_never_asks_for_the_default_device(asked_types):
    """That would start the runtime of every GPU in the computer."""
    scene = replace(scenes.balls(), lamps={})
    clean, noisy = rt_backend.render(replace(scene, denoising=ON)), rt_backend.render(scene)
    assert (clean != noisy).any()
    assert DEFAULT not in asked_types


def test_without_the_library_the_image_stays_noisy(denoiser, no_library):
    _, noisy, denoising_passes = speckled()
    assert denoiser.denoise(noisy, denoising_passes, ON) is noisy
    assert "OHAO_OIDN" in denoiser.warning


def test_the_copy_in_bpy_is_found_without_starting_blender():
    script = "import sys; from rt_backend.film.denoising import oidn; oidn.library()\n"
    script += "assert 'bpy' not in sys.modules"
    subprocess.run([sys.executable, "-c", script], check=True, env=os.environ | {"OHAO_OIDN": ""})


def test_the_command_line_follows_the_file_unless_told_otherwise(tmp_path, request, capsys):
    def render(*flags):
        command = ["render", str(tmp_path / "a.ohao"), "-o", str(tmp_path / "a.npy"), *flags]
        assert cli.main(command) == 0
        return np.load(tmp_path / "a.npy")

    scene = replace(scenes.balls(), lamps={})
    rt_backend.save(replace(scene, denoising=ON), tmp_path / "a.ohao")
    clean, noisy = render(), render("--no-denoise")
    assert clean.mean() == pytest.approx(noisy.mean(), rel=0.05) and (clean != noisy).any()
    rt_backend.save(scene, tmp_path / "a.ohao")
    np.testing.assert_array_equal(render("--denoise"), clean)
    request.getfixturevalue("no_library")
    np.testing.assert_allclose(render("--denoise"), noisy, atol=1e-6)
    assert capsys.readouterr().err.count("not denoised") == 1


@pytest.mark.slow
@pytest.mark.parametrize("names", [(), ("Shadow Catcher", "Noisy Shadow Catcher")])
def test_caught_shadows_are_denoised_too(names):
    catcher = (Visibility.ALL | Visibility.CATCHER).value
    scene = scenes.with_object(replace(scenes.balls(), lamps={}), "floor", visibility=catcher)
    passes = Passes(("Noisy Image", *names))
    film = replace(scene.film, width=48, height=48, transparent=True, passes=passes)
    made = rt_backend.render_passes(replace(scene, film=film, denoising=ON))
    clean, noisy = (made[name][:12, :, -1] for name in names or ("Combined", "Noisy Image"))
    assert np.diff(clean).std() < 0.4 * np.diff(noisy).std()
    assert clean.mean() == pytest.approx(noisy.mean(), abs=0.03)

"""Shadow catchers, and the passes of surfaces that lie behind transparency or a medium."""

from dataclasses import replace

import numpy as np
import pytest

import rt_backend
from rt_backend.integrator.renderer import Renderer
from rt_backend.scene import Mesh, Passes, Strands
from tests.support import scenes
from tests.support.blender import converted
from tools import scene_kit as kit

N = kit.N
pytestmark = pytest.mark.usefixtures("empty_scene")


def strip(surface, column, height=0.0, kind="plane", **values):
    """It fills a quarter of the image's width."""
    at = (2 * column - 3, 0, height)
    return kit.shape(kind, surface, at, scale=(1, 5, 0.5), **values)


def rendered(*names, samples=64):
    """By column."""
    scene, view = converted(), scenes.from_above(16, samples)
    film = replace(
        scene.film, width=16, height=16, filter="BOX", filter_width=1, passes=Passes(names)
    )
    sampling = replace(scene.sampling, samples=samples, adaptive_threshold=0)
    passes = rt_backend.render_passes(
        replace(scene, camera=view.camera, film=film, sampling=sampling)
    )
    return {name: each.reshape(16, 4, 4, -1).mean((0, 2)) for name, each in passes.items()}


def veil(alpha, color=(1, 1, 1)):
    return N.MixShader(alpha, N.BsdfTransparent(), N.BsdfDiffuse(color))


def unsampled_glow():
    glow = kit.material(N.Emission())
    glow.cycles.emission_sampling = "NONE"
    return glow


def test_catchers_catch_through_glass_where_they_are_transparent_and_in_a_volume():
    kit.camera()
    kit.lamp("SUN", 3, (0, 0, 5))
    unseen = {"visible_camera": False, "visible_transmission": False}
    kit.shape("plane", veil(0.5, (0, 0, 0)), (0, 0, 4), scale=20, **unseen)
    fog = kit.material(Volume=N.VolumeScatter(Density=10))
    strip((1, 1, 1), 0, is_shadow_catcher=True)
    strip(N.BsdfRefraction(Roughness=0, IOR=1.01), 0, 2, visible_shadow=False)
    strip(veil(0.75), 1, is_shadow_catcher=True)
    strip(veil(0), 2, is_shadow_catcher=True)
    strip(unsampled_glow(), 2, -1, visible_diffuse=False, visible_volume_scatter=False)
    strip(fog, 3, kind="cube", is_shadow_catcher=True)
    kit.scene().render.film_transparent = kit.scene().cycles.film_transparent_glass = True
    kit.scene().cycles.film_transparent_roughness = 0.1
    passes = rendered("Shadow Catcher")
    np.testing.assert_allclose(passes["Combined"], 0, atol=0.02)
    # Half of the sun is lost. Where a quarter of the film shows, Cycles fades the shadow by half.
    np.testing.assert_allclose(passes["Shadow Catcher"][:, 0], (0.5, 0.75, 1, 0.5), atol=0.04)


def test_the_denoising_passes_blend_a_transparent_surface_with_the_next_hit():
    kit.camera()
    strip(veil(0.5, (1, 0, 0)), 0, 1)
    strip((0, 1, 0), 0)
    albedo = rendered("Denoising Albedo")["Denoising Albedo"][0]
    # A path picks the transparency against the mean albedo of the rest.
    np.testing.assert_allclose(albedo, (0.5, 0.5 * 0.5 / (0.5 + 0.5 / 3), 0), atol=0.02)


def test_data_passes_behind_a_medium_have_the_share_of_samples_that_cycles_lets_through():
    kit.camera()
    fog = kit.material(Volume=N.VolumeScatter((1, 1, 1), 0.5))
    kit.shape("cube", fog, (0, 0, 1), scale=(9, 9, 0.5))
    kit.shape("plane", unsampled_glow(), scale=9, visible_volume_scatter=False)
    passes, opacity = rendered("Depth", "Normal"), 1 - np.exp(-0.5)
    # The first sample splits its guided three quarters evenly. Later ones see a dark fog.
    first = 0.25 * opacity + 0.375
    assert passes["Depth"].mean() / 1e10 == pytest.approx(first, abs=0.08)
    assert passes["Normal"][:, 2] == pytest.approx(1 - 0.25 * opacity - 0.375 / 64, abs=0.01)


def test_a_point_holds_a_medium_that_reaches_to_the_next_surface():
    kit.camera()
    kit.shape("plane", N.Emission(), scale=9)
    ink = kit.material(Volume=N.VolumeAbsorption((0, 0, 0), 0.5))
    kit.shape("cube", ink, name="Holder")
    scene = converted()
    key = next(each.mesh for each in scene.objects.values() if each.name == "Holder")
    sphere = Strands("SPHERE", np.float32([2]), None)
    point = Mesh(np.float32([[0, 0, 1]]), np.zeros((0, 3), "u4"), strands=sphere)
    view = scenes.from_above(4, 4)
    camera = replace(view.camera, window=(-0.01, -0.01, 0.01, 0.01))
    scene = replace(scene, meshes=scene.meshes | {key: point}, camera=camera, film=view.film)
    np.testing.assert_allclose(scenes.render_fresh(scene)[..., :3], np.exp(-0.5 * 3), rtol=0.01)


@pytest.mark.slow
@pytest.mark.parametrize("devices", [["0"], ["0", "0"]])
def test_tiles_and_bands_leave_no_seam_in_a_blurred_pass(devices, monkeypatch):
    monkeypatch.setattr(Renderer, "max_pixels", lambda *_: 32 * 32 // (3 - len(devices)))
    kit.camera()
    kit.shape("plane", N.Emission(), (0, 0, -2), scale=9)
    ink = kit.material(Volume=N.VolumeAbsorption((0, 0, 0), 0.5))
    kit.shape("cube", ink, scale=(9, 9, 1))
    view = scenes.from_above(32, 2)
    film = replace(view.film, passes=Passes(("Volume Transmit",)))
    scene = replace(converted(), camera=view.camera, film=film, sampling=view.sampling)
    passes = rt_backend.render_passes(scene, device=devices, route="query")
    np.testing.assert_allclose(passes["Volume Transmit"][5:-5, 5:-5], np.exp(-1), rtol=0.01)

"""The light visibility cache lowers the noise and adds no bias."""

from dataclasses import replace

import numpy as np
import pytest

from rt_backend.device_scene.lights.world_map import world_map
from rt_backend.integrator import guiding
from rt_backend.kernel.structs import WORLD_REGIONS, Visibility
from rt_backend.scene import Lamp, Object, primitives
from tests.support import scenes
from tests.support.scenes import open_renderer, render_image

SIZE, BRIGHT, DIM = 64, 100.0, 1.0


@pytest.fixture(scope="module")
def renderer():
    with open_renderer() as opened:
        yield opened


def shaded_floor(samples=16):
    """Two suns, and a roof that keeps the bright one off all but the first two columns."""
    roof = primitives.placed((2.25, 0, 100), 6)
    return scenes.from_above(
        SIZE,
        samples,
        meshes={"square": primitives.grid(1)},
        materials={"white": primitives.diffuse((1, 1, 1))},
        objects={
            "floor": Object("Floor", "square", ("white",), primitives.placed(scale=5)),
            "roof": Object("Roof", "square", ("white",), roof, visibility=Visibility.SHADOW.value),
        },
        lamps={
            "bright": Lamp("Bright", "SUN", primitives.aimed((0, 0, 1)), (np.pi * BRIGHT,) * 3),
            "dim": Lamp("Dim", "SUN", primitives.aimed((3, 0, 4)), (np.pi * DIM / 0.8,) * 3),
        },
    )


def test_a_hidden_light_stops_costing_noise(renderer, monkeypatch):
    cached = render_image(shaded_floor(64), renderer)[:, 32:, 0]
    monkeypatch.setattr(guiding, "UPDATE_SAMPLES", ())
    plain = render_image(shaded_floor(64), renderer)[:, 32:, 0]
    assert cached.mean() == pytest.approx(DIM, rel=0.02)
    assert cached.std() < plain.std() / 2


def test_a_light_that_is_mostly_hidden_keeps_its_strength(renderer):
    strip = render_image(shaded_floor(64), renderer)[:, :2, 0]
    assert strip.mean() == pytest.approx(BRIGHT + DIM, rel=0.02)


def test_a_clamp_darkens_as_much_as_without_the_cache(renderer):
    """Cycles picks the dim sun once in 101 samples, and then cuts it to the clamp."""
    scene = shaded_floor(64)
    clamped = replace(scene, sampling=replace(scene.sampling, clamp_direct=20))
    expected = 20 * DIM / (BRIGHT + DIM)
    assert render_image(clamped, renderer)[:, 32:, 0].mean() == pytest.approx(expected, rel=0.03)


def test_the_image_does_not_depend_on_the_batches(renderer):
    whole = render_image(shaded_floor(), renderer)
    renderer.update(shaded_floor())
    list(renderer.run(pass_seconds=0.01, submission_seconds=0.002))
    np.testing.assert_allclose(renderer.image(), whole, rtol=1e-5)


@pytest.mark.parametrize("samples_done", [3, 4, 11])
def test_a_resumed_render_equals_an_uninterrupted_one(renderer, samples_done):
    whole = render_image(shaded_floor(), renderer)
    renderer.update(shaded_floor())
    next(each for each in renderer.run(pass_seconds=0) if each.samples == samples_done)
    state = renderer.state()
    renderer.update(shaded_floor())
    renderer.restore(samples_done, *state)
    list(renderer.run())
    np.testing.assert_allclose(renderer.image(), whole, rtol=1e-5)


def test_an_edit_clears_the_visibility_cache(renderer):
    scene = shaded_floor()
    render_image(scene, renderer)
    unroofed = replace(scene, objects={"floor": scene.objects["floor"]})
    np.testing.assert_allclose(render_image(unroofed, renderer)[..., 0], BRIGHT + DIM, rtol=0.1)


def test_the_regions_of_the_world_sum_to_its_irradiance():
    panorama = np.random.default_rng(0).random((32, 64, 3)) ** 8
    made = world_map(panorama)
    regions, probabilities = made.texels % WORLD_REGIONS, made.texels.view(np.float32)
    np.testing.assert_allclose(np.bincount(regions.ravel(), probabilities.ravel()), 1, rtol=1e-4)
    assert world_map(np.ones((32, 64, 3))).irradiance == pytest.approx(np.pi, rel=1e-3)

"""Russian roulette spares the shadow rays that a pixel's noise would hide, and loses no light."""

from dataclasses import replace

import numpy as np
import pytest

from rt_backend.kernel.structs import Visibility
from rt_backend.scene import Denoising, Lamp, Object, primitives
from tests.support import scenes

BLUE = 0.3


@pytest.fixture(scope="module")
def renderer():
    with scenes.open_renderer() as opened:
        yield opened


def noisy_floor(**settings):
    """A bounce off a reflector gives it much red light, and a sun a little blue."""
    floor, reflector = primitives.placed(scale=5), primitives.placed((0, 0, 40), 20)
    seen = Visibility.CAMERA.value
    made = scenes.from_above(
        32,
        128,
        meshes={"square": primitives.grid(1)},
        materials={"white": primitives.diffuse((1, 1, 1)), "red": primitives.diffuse((1, 0, 0))},
        objects={
            "floor": Object("Floor", "square", ("white",), floor, visibility=seen),
            "reflector": Object("Reflector", "square", ("red",), reflector),
        },
        lamps={
            "up": Lamp("Up", "SUN", primitives.aimed((0, 0, -1)), (20, 0, 0)),
            "down": Lamp("Down", "SUN", primitives.aimed((3, 0, 4)), (0, 0, np.pi * BLUE / 8)),
        },
    )
    sampling = replace(made.sampling, adaptive_min_samples=16, **settings)
    return replace(made, sampling=sampling, denoising=Denoising(True))


def blue_and_rays(scene, renderer):
    renderer.path_tracer.wavefront.rays_traced = 0
    blue = scenes.render_image(scene, renderer)[..., 2]
    return blue, renderer.path_tracer.wavefront.rays_traced / (blue.size * scene.sampling.samples)


@pytest.mark.parametrize("clamp", [0, 0.005])
def test_faint_light_takes_fewer_rays_and_keeps_its_mean(renderer, clamp):
    whole, all_rays = blue_and_rays(noisy_floor(clamp_direct=clamp), renderer)
    blue, rays = blue_and_rays(noisy_floor(clamp_direct=clamp, adaptive_threshold=1e-5), renderer)
    assert whole.std() < 1e-3 * whole.mean() and (whole.mean() < 0.02) == (clamp > 0)
    assert rays < all_rays - 0.3
    assert blue.mean() == pytest.approx(whole.mean(), rel=0.005)


def test_a_resumed_render_spares_the_same_rays(renderer):
    scene = noisy_floor(samples=48, adaptive_threshold=1e-5)
    whole = scenes.render_image(scene, renderer)
    np.testing.assert_allclose(scenes.render_resumed(scene, renderer, 21), whole, rtol=1e-5)

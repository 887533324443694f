"""Path guiding lowers the noise, and changes neither the mean nor what the clamps remove."""

from dataclasses import replace

import numpy as np
import pytest

from rt_backend.film.denoising import for_viewport
from rt_backend.integrator import guiding, path_state
from rt_backend.kernel.structs import VEC4, Visibility
from rt_backend.scene import Denoising, Lamp, Object, primitives
from tests.support import scenes, tile_noise
from tests.support.scenes import open_renderer, render_image

HEIGHT, HALF_WIDTH, RADIANCE, SAMPLES = 100, 10, 80.0, 128
FORM_FACTOR = 0.01256  # of that square, from below its middle


@pytest.fixture(scope="module")
def renderer():
    with open_renderer() as opened:
        yield opened


def floor_under_a_reflector(samples=SAMPLES, **settings):
    """The sun shines up through the floor, which only one bounce in eighty finds the light of."""
    reflector = primitives.placed((0, 0, HEIGHT), HALF_WIDTH)
    made = scenes.from_above(
        32,
        samples,
        meshes={"square": primitives.grid(1)},
        materials={"white": primitives.diffuse((1, 1, 1))},
        objects={
            "floor": Object(
                "Floor",
                "square",
                ("white",),
                primitives.placed(scale=5),
                visibility=Visibility.CAMERA.value,
            ),
            "reflector": Object("Reflector", "square", ("white",), reflector),
        },
        lamps={"sun": Lamp("Sun", "SUN", primitives.aimed((0, 0, -1)), (np.pi * RADIANCE,) * 3)},
    )
    return replace(made, sampling=replace(made.sampling, **settings))


def test_bounces_learn_to_find_a_small_bright_surface(renderer, monkeypatch):
    guided = render_image(floor_under_a_reflector(), renderer)[..., 0]
    monkeypatch.setattr(guiding, "UPDATE_SAMPLES", ())
    plain = render_image(floor_under_a_reflector(), renderer)[..., 0]
    assert guided.mean() == pytest.approx(RADIANCE * FORM_FACTOR, rel=0.015)
    assert guided.std() < plain.std() / 2


def test_the_clamp_judges_a_guided_path_by_its_unguided_weight(renderer):
    image = render_image(floor_under_a_reflector(clamp_indirect=10), renderer)
    assert image[..., 0].mean() == pytest.approx(10 * FORM_FACTOR, rel=0.015)


def test_the_image_does_not_depend_on_how_many_paths_run_at_once(renderer, monkeypatch):
    scene = floor_under_a_reflector(32)
    whole = render_image(scene, renderer)
    monkeypatch.setattr(path_state, "_MAX_PATHS_ON_A_CPU", 1500)
    with open_renderer() as small:
        np.testing.assert_allclose(render_image(scene, small), whole, rtol=1e-5)
        assert small.path_tracer.wavefront.state.capacity == 1500


def test_reused_paths_have_room_for_wider_results_in_a_shorter_ring():
    def denoised(**settings):
        scene = floor_under_a_reflector(**settings)
        return for_viewport(replace(scene, denoising=Denoising(True)))

    with open_renderer() as renderer:
        renderer.update(denoised())
        renderer.context.sequence = "viewport"
        renderer.update(denoised(adaptive_threshold=0.1))
        wavefront = renderer.path_tracer.wavefront
        ring = int(wavefront.uniforms["result_capacity"] * wavefront.uniforms["result_size"])
        assert VEC4.size * ring <= wavefront.state.arrays["results"].size


def test_a_resumed_render_goes_on_learning(renderer):
    scene = floor_under_a_reflector(32)
    whole = render_image(scene, renderer)
    np.testing.assert_allclose(scenes.render_resumed(scene, renderer, 5), whole, rtol=1e-5)


def test_the_variance_that_guiding_saves_is_known(renderer, monkeypatch):
    scene = replace(floor_under_a_reflector(adaptive_threshold=1e-5), denoising=Denoising(True))

    def tiles():
        render_image(scene, renderer)
        return tile_noise.measured(renderer)

    guided = tiles()
    monkeypatch.setattr(guiding, "UPDATE_SAMPLES", ())
    plain = tiles()
    assert abs(plain["variance_saved"].mean()) < 0.2 * plain["variance"].mean()
    estimate = np.median(guided["variance"] + guided["variance_saved"])
    assert estimate > 3 * np.median(guided["variance"])
    assert estimate == pytest.approx(np.median(plain["variance"]), rel=0.4)

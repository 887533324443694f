"""Shadow Caustics: when their stages are compiled, and what theory gives below still water."""

from dataclasses import replace

import numpy as np
import pytest

from rt_backend.device_scene.plan import plan_render
from tests.support import scenes
from tests.support.caustics import DEPTH, HEIGHT, IOR, pool


def test_they_need_a_caster_a_receiver_and_a_light():
    scene = pool()
    lacking = (
        scenes.with_object(scene, "water", casts_caustics=False),
        scenes.with_object(scene, "floor", receives_caustics=False),
        replace(scene, lamps={"lamp": replace(scene.lamps["lamp"], makes_caustics=False)}),
    )
    assert plan_render(scene, specialise=True).features.has_shadow_caustics
    for each in lacking:
        features = plan_render(each, specialise=False).features
        assert not features.has_shadow_caustics
        assert features.pass_data_floats == 0


@pytest.mark.parametrize(
    "route",
    [
        each if each == "query" else pytest.param(each, marks=pytest.mark.slow)
        for each in scenes.ROUTES
    ],
)
def test_still_water_brings_a_lamp_nearer(route):
    """As in Cycles, radiance does not grow by the square of the IOR on its way in."""
    irradiance = 100 / (4 * np.pi) / (HEIGHT + DEPTH / IOR) ** 2 / IOR**2
    image = scenes.render_fresh(pool(), route)
    np.testing.assert_allclose(image[..., :3], irradiance / np.pi, rtol=0.005)

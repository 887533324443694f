"""Lobes and the world are sampled by their light, and neighbouring pixels are stratified."""

import numpy as np
import pytest

from rt_backend.device_scene.lights.world_map import world_map
from tests.support.chi_square import chi_square_deviations
from tests.support.glsl import run_glsl

BINS, POINTS_PER_BIN = 32, 1024
_VMF_BODY = """
    uvec2 words = pack_lobe(VmfLobe(vec3(0.48, -0.6, -0.64), IN(0), 0.0, 0.0));
    VmfLobe lobe = unpack_lobe(words.x, words.y);
    OUT(0) = distance(sample_vmf(lobe, vec2(IN(1), IN(2))), lobe.axis);
    float cosine = 1.0 - 0.5 * square(IN(3));
    vec3 aside = vec3(IN(3) * safe_sqrt(0.5 + 0.5 * cosine), 0, cosine);
    OUT(1) = vmf_pdf(lobe, basis_around(lobe.axis) * aside);
    OUT3(2, lobe.axis)
"""
_SAMPLER_BODY = """
    Sampler sequence = Sampler(uint(IN(0)), uint(IN(1)) << 16 | uint(IN(2)));
    vec4 u = sample_4d(sequence, 0u);
    OUT(0) = u.x, OUT(1) = u.y, OUT(2) = sample_4d(sequence, 1u).y;
"""


@pytest.mark.parametrize("concentration", [1, 20, 2000])
def test_a_von_mises_fisher_lobe_samples_by_its_pdf(context, concentration):
    count = BINS * POINTS_PER_BIN
    chords = 2 * np.linspace(0, 1, count + 1) ** 3
    u = np.random.default_rng(0).random((count, 2), "f4")
    rows = np.column_stack([np.full(count, concentration), u, (chords[1:] + chords[:-1]) / 2])
    found = run_glsl(context, ["guiding/mixture.glsl"], _VMF_BODY, rows, 5)
    probabilities = found[:, 1] * np.pi * np.diff(chords**2)
    assert probabilities.sum() == pytest.approx(1, abs=0.002)
    observed, _ = np.histogram(found[:, 0], chords[::POINTS_PER_BIN])
    assert chi_square_deviations(observed, probabilities.reshape(BINS, -1).sum(1) * count) < 4
    np.testing.assert_allclose(found[0, 2:], (0.48, -0.6, -0.64), atol=1e-4)


def block_variance_over_white_noise(context, samples, integrand):
    rows = np.indices((128, 64, samples)).reshape(3, -1).T
    points = run_glsl(context, ["common/sampler.glsl"], _SAMPLER_BODY, rows, 3)
    pixels = integrand(*points.T).reshape(128, 64, samples).mean(2)
    return pixels.mean(1).var() / (pixels.var() / 64)


@pytest.mark.parametrize("samples", [1, 4, 16, 64])
def test_the_errors_of_a_block_of_pixels_cancel_at_any_sample_count(context, samples):
    assert (
        block_variance_over_white_noise(context, samples, lambda x, y, _: np.hypot(x, y) < 1) < 0.5
    )


def test_the_errors_from_combining_two_keys_do_not_add_up_over_a_block(context):
    assert block_variance_over_white_noise(context, 32, lambda _, y, other: y * other) < 1.5


def test_one_dimension_is_stratified_with_the_last_two_of_its_key(context):
    body = """
        Sampler sequence = Sampler(uint(IN(0)), uint(IN(1)));
        OUT3(0, vec3(sample_1d(sequence, FOR_CAMERA), sample_4d(sequence, FOR_CAMERA).zw))
    """
    rows = np.indices((16, 64)).reshape(2, -1).T
    points = run_glsl(context, ["common/sampler.glsl"], body, rows, 3).reshape(16, 64, 3)
    for each in points:
        assert (np.histogramdd(each, 2, [(0, 1)] * 3)[0] == 8).all()


def test_a_medium_weighs_a_small_sun_and_a_wide_sky_by_all_of_their_light(context):
    panorama = np.ones((32, 64, 3))
    panorama[20, 9] = 2000
    made = world_map(panorama)
    body = """
        LightSampleContext ctx = LightSampleContext(vec3(0), vec3(0), true, 0u, NONE);
        OUT(0) = region_irradiance(ctx, vec4(IN(0), IN(1), IN(2), IN(3)));
    """
    lights = made.regions["light"]
    found = run_glsl(context, ["lights/world_map.glsl"], body, lights, 1, has_volumes=True)
    np.testing.assert_allclose(found[:, 0], 4 * made.irradiance * made.regions["share"], rtol=0.02)


@pytest.mark.parametrize("probability", [1 - 2**-24, 1 - 3 * 2**-24, np.nan])
def test_a_quotient_that_should_be_one_is_certain(context, probability):
    """A GPU may round a number over itself down. Infinity over itself is not a number."""
    body = "float u = ALMOST_ONE; OUT(0) = float(sample_discrete(u, IN(0)));"
    inputs = np.array([[probability]], "f4")
    assert run_glsl(context, ["common/sample_discrete.glsl"], body, inputs, 1)[0, 0] == 1

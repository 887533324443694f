"""Every closure samples by its pdf, and has the albedo that it should."""

import numpy as np
import pytest

from rt_backend.graph.closures import CLOSURES
from rt_backend.kernel.closure_tables import ALBEDO_FILE, QUANTUM
from rt_backend.kernel.structs import PathFlag, Visibility
from rt_backend.util.color import XYZ_TO_REC709, observer
from tests.support.chi_square import chi_square_deviations, deviations
from tests.support.closures import ClosureHarness, surface
from tools import compute_albedo_tables

SAMPLES = 100_000
BINS, POINTS_PER_BIN = 16, 24
COPPER = {"face": (0.2, 0.92, 1.1), "edge": (3.9, 2.45, 2.14), "physical": 1}
BRUSHED = {"anisotropy": 0.6, "rotation": 0.1}
BECKMANN = {"beckmann": 1, "multiscatter": 0}
PHONG = {"ashikhmin_shirley": 1, "multiscatter": 0}

LOSSLESS = [
    surface("diffuse"),
    surface("diffuse", roughness=1),
    surface("diffuse", roughness=0.4, cosine=0.1),
    surface("translucent"),
    surface("subsurface", radius=0),  # test_subsurface.py covers subsurface scattering
    surface("toon", size=0.6),
    surface("toon", size=0.3, glossy=1, cosine=0.9),
    surface("glossy", roughness=0.4, cosine=1),
    surface("glossy", roughness=1, cosine=0.2),
    surface("metallic", roughness=0.7),
    surface("glass", roughness=0.6),
    surface("glass", roughness=1, cosine=0.2, ior=2.4),
    surface("glass", roughness=0.6, from_inside=True),
    surface("principled", roughness=0.4),
    surface("principled", roughness=0.5, diffuse_roughness=1, specular_level=1, cosine=0.3),
    surface("principled", roughness=0.6, metal=0.3, transmission=0.5),
    surface("principled", roughness=0.6, coat=1, coat_roughness=0.4, sheen=1, sheen_roughness=0.5),
    surface("principled", roughness=0.6, transmission=1, thin_wall=1),
    surface("principled", roughness=0.5, subsurface=1, thin_wall=1, diffuse_roughness=0.5),
    surface("chiang", roughness=0.4, radial_roughness=0.4, tilt=0.04),
    surface("chiang", roughness=0.9, radial_roughness=0.9, coat=0.6, cosine=0.3),
]
LOSSY = [
    surface("sheen", roughness=0.4, cosine=0.3),
    surface("sheen", roughness=1, cosine=1),
    surface("velvet", roughness=0.7),
    surface("toon", size=0.4, fade=0.3),
    surface("toon", size=0.4, fade=0.3, glossy=1),
    surface("glossy", roughness=0.8, multiscatter=0),
    surface("glossy", roughness=0.5, multiscatter=0, **BRUSHED),
    surface("glossy", roughness=0.5, cosine=1, **BECKMANN),
    surface("glossy", roughness=0.8, cosine=0.15, **BECKMANN),
    surface("glossy", roughness=0.5, **BECKMANN, **BRUSHED),
    surface("glossy", roughness=0.5, **PHONG),
    surface("glossy", roughness=0.5, **PHONG, **BRUSHED),
    surface("metallic", roughness=0.5, face=(0.9, 0.6, 0.2), edge=0.5, **BRUSHED),
    surface("metallic", roughness=0.5, **COPPER),
    surface("metallic", roughness=0.5, film_thickness=300, **COPPER),
    surface("glass", roughness=0.6, **BECKMANN),
    surface("glass", roughness=0.7, multiscatter=0, **BRUSHED),
    surface("glass", roughness=0.6, film_thickness=300, color=(0.9, 0.5, 0.2)),
    surface("refraction", roughness=0.7),
    surface("refraction", roughness=0.6, beckmann=1, from_inside=True),
    surface("principled", roughness=0.5, color=0.5, metal=0.5, film_thickness=300, **BRUSHED),
    surface("chiang", roughness=0.4, radial_roughness=0.3, absorption=(0.1, 0.3, 0.7), tilt=-0.1),
]
HAIR_BSDFS = [
    surface("hair_bsdf", roughness_along=0.2, roughness_around=0.4, tilt=0.1),
    surface("hair_bsdf", roughness_along=0.1, roughness_around=1, cosine=0.9),
    surface("hair_bsdf", roughness_along=0.3, roughness_around=0.3, transmits=1),
]
# These choose a direction by a random walk, which has no pdf.
WALKED = [
    surface("huang", roughness=0.3, tilt=0.04, cosine=0.9),
    surface("huang", roughness=0.6, aspect=0.6, long_axis=(0, 1, 0.3), footprint=5),
]
DYED = surface("huang", roughness=0.4, absorption=(0.3, 0.5, 0.7), cosine=0.9, footprint=5)
# As in Cycles, the values have less of the residual lobe than the weights. A dye hides that lobe.
WITHOUT_RESIDUAL = [
    surface("huang", roughness=0.3, tilt=0.04, absorption=0.4, cosine=0.9),
    surface("huang", roughness=0.6, aspect=0.6, long_axis=(0, 1, 0.3), absorption=0.6, footprint=5),
    DYED,
]
PARTLY_SINGULAR = [
    surface("transparent"),
    surface("portal"),
    surface("glossy"),
    surface("glossy", **PHONG),
    surface("glass", film_thickness=300),
    surface("glass", ior=1, roughness=0.5),
    surface("refraction"),
    surface("principled", coat=1, metal=0.2),
    surface("principled", transmission=1, dispersion=1),
    surface("principled", transmission=1, thin_wall=1),
    surface("principled", transmission=1, thin_wall=1, ray=Visibility.GLOSSY),
]


@pytest.fixture(scope="module")
def harness(context):
    return ClosureHarness(context)


def sphere():
    """Directions in rows of latitude, and the solid angle of each."""
    side = BINS * POINTS_PER_BIN
    down, around = (np.mgrid[:side, :side].reshape(2, -1) + 0.5) * np.pi / side
    around = 2 * around - np.pi
    lights = np.sin(down) * np.cos(around), np.sin(down) * np.sin(around), np.cos(down)
    return np.stack(lights, -1), np.sin(down) * 2 * (np.pi / side) ** 2


def reachable(case, lights):
    """The directions with a valid half vector. As in Cycles, refraction is nonzero beyond them."""
    refracts = case.closure in ("glass", "refraction") or "transmission" in case.parameters
    if not refracts or "thin_wall" in case.parameters:
        return True
    ior = case.parameters.get("ior", 1.5)
    halves = case.view + lights * (1 / ior if case.from_inside else ior)
    halves *= np.sign(halves[:, 2:])
    return (lights[:, 2] > 0) | (halves @ case.view > 0) & ((halves * lights).sum(1) < 0)


def histogram(directions, weights=None):
    x, y, z = directions.T
    angles, ranges = (np.arccos(z.clip(-1, 1)), np.arctan2(y, x)), ((0, np.pi), (-np.pi, np.pi))
    return np.histogram2d(*angles, BINS, ranges, weights=weights)[0].ravel()


def binned(values):
    """Sums what belongs to the directions of `sphere`, as `histogram` does."""
    return values.reshape(BINS, POINTS_PER_BIN, BINS, -1).sum((1, 3)).ravel()


def assert_samples_follow_the_pdf(result, areas):
    observed = histogram(result.direction[result.sample_pdf > 0])
    assert observed.sum() > len(areas) / 4
    assert chi_square_deviations(observed, binned(result.pdf * areas) * len(areas)) < 4


@pytest.mark.parametrize("case", LOSSLESS + LOSSY, ids=str)
def test_samples_follow_the_pdf_and_the_values(harness, case):
    lights, areas = sphere()
    areas = areas * reachable(case, lights)
    result = harness.run(case, lights)
    assert_samples_follow_the_pdf(result, areas)
    np.testing.assert_allclose(result.weight.mean(0, "f8"), areas @ result.value, atol=0.01)


@pytest.mark.parametrize("case", HAIR_BSDFS, ids=str)
def test_a_hair_bsdf_follows_its_pdf_and_takes_lamps_from_one_side(harness, case):
    lights, areas = sphere()
    result = harness.run(case, lights)
    is_lit, transmits = result.value[:, 0] > 0, "transmits" in case.parameters
    assert set(lights[is_lit, 2] < 0) == {transmits}
    np.testing.assert_allclose(result.value[:, 0], result.pdf, rtol=1e-4)
    # As in Cycles, that is the true density only where lamps count and samples can go.
    tangent = np.array([0.8, 0.6, 0])
    faces_viewer = lights @ (case.view - (case.view @ tangent) * tangent) > 0
    inside = binned(is_lit & (faces_viewer != transmits)) == POINTS_PER_BIN**2
    observed = histogram(result.direction[result.sample_pdf > 0])[inside]
    assert observed.sum() > len(areas) / 4
    assert chi_square_deviations(observed, binned(result.pdf * areas)[inside] * len(areas)) < 4


@pytest.mark.parametrize("case", WITHOUT_RESIDUAL, ids=str)
def test_random_walk_weights_agree_with_the_values(harness, case):
    lights, areas = sphere()
    result = harness.run(case, lights)
    carried, evaluated = result.weight[:, 1] / len(lights), result.value[:, 1] * areas
    # The values are estimates too, whose noise shows between neighbours.
    variance = (
        histogram(result.direction, carried**2) + binned(np.diff(evaluated, prepend=0) ** 2) / 2
    )
    apart = histogram(result.direction, carried) - binned(evaluated)
    assert deviations(apart**2 / np.maximum(variance, 10 / len(lights) ** 2)) < 4
    np.testing.assert_allclose(result.weight.mean(0, "f8"), areas @ result.value, atol=0.01)


@pytest.mark.parametrize("case", LOSSLESS + HAIR_BSDFS + WALKED + PARTLY_SINGULAR, ids=str)
def test_vanishes_in_a_white_furnace(harness, case):
    albedo = harness.run(case, count=SAMPLES).weight.mean(0, "f8")
    np.testing.assert_allclose(albedo, 1, atol=0.012)


@pytest.mark.parametrize("case", [*LOSSY, DYED], ids=str)
def test_gains_no_light_in_a_white_furnace(harness, case):
    albedo = harness.run(case, count=SAMPLES).weight.mean(0, "f8")
    assert (albedo > 0.1).all() and (albedo < 1).all()


def test_every_closure_that_scatters_has_a_case():
    tested = {case.closure for case in LOSSLESS + LOSSY + HAIR_BSDFS + WALKED}
    scattering = {name for name, each in CLOSURES.items() if any(p.lobes for p in each.parts)}
    assert scattering - tested == {"portal"}


def test_smooth_glass_follows_snell_and_fresnel(harness):
    case = surface("glass", cosine=np.cos(np.arctan(1.5)))  # Brewster's angle
    result = harness.run(case, count=SAMPLES)
    is_through = result.direction[:, 2] < 0
    assert 1 - is_through.mean() == pytest.approx((1.25 / 3.25) ** 2 / 2, abs=0.003)
    np.testing.assert_allclose(result.direction[is_through][0, :2], -case.view[:2] / 1.5, 1e-5)
    singular = Visibility.GLOSSY | PathFlag.SINGULAR
    assert set(result.event[is_through]) == {singular | Visibility.TRANSMISSION}
    assert set(result.event[~is_through]) == {singular | PathFlag.REFLECTED}


def test_blue_bends_more_than_red(harness):
    result = harness.run(surface("principled", transmission=1, dispersion=1), count=4096)
    through = result[result.direction[:, 2] < 0]
    red, green, blue = -through.direction[:, 2] @ through.weight / through.weight.sum(0)
    assert red < green < blue


@pytest.mark.parametrize("thickness", [80, 250, 600])
def test_a_film_has_the_colour_of_its_spectrum(harness, thickness):
    wavelengths, xyz = observer()
    top, bottom = (1 - 1.8) / (1 + 1.8), (1.8 - 1.5) / (1.8 + 1.5)
    echo = bottom * np.exp(4j * np.pi * 1.8 * thickness / wavelengths)
    sensitivity = XYZ_TO_REC709 @ xyz.T
    expected = sensitivity @ np.abs((top + echo) / (1 + top * echo)) ** 2 / sensitivity.sum(1)
    case = surface("principled", color=0, film_thickness=thickness, cosine=1)
    np.testing.assert_allclose(harness.run(case).weight[0], expected, atol=0.001)


def test_a_coat_dims_and_tints_emission(harness):
    case = surface("principled", emission=2, coat=1, coat_tint=(1, 0.5, 0), cosine=1)
    np.testing.assert_allclose(harness.run(case).emission[0], [1.92, 0.96, 0], atol=0.002)


def test_only_a_smooth_thin_wall_lets_shadow_rays_through(harness):
    def transparency(**values):
        case = surface("principled", transmission=1, ray=Visibility.SHADOW, cosine=1, **values)
        return harness.run(case).transparency[0, 0]

    assert transparency(thin_wall=1) == pytest.approx(0.96 / 1.04, abs=1e-4)
    assert transparency(thin_wall=1, roughness=0.2) == transparency(thin_wall=0) == 0


def test_filter_glossy_makes_a_mirror_rough(harness):
    blurred = harness.run(surface("glossy", multiscatter=0, blur=0.25), count=128)
    rough = harness.run(surface("glossy", multiscatter=0, roughness=0.5), count=128)
    np.testing.assert_array_equal(blurred, rough)


@pytest.mark.parametrize(("reflective", "expected"), [(True, 0.04), (False, 0.96)])
def test_caustics_switches_act_on_diffuse_rays_alone(harness, reflective, expected):
    harness.allow_caustics(reflective, refractive=not reflective)
    albedos = [
        harness.run(surface("glass", cosine=1, ray=ray)).weight[0, 0]
        for ray in (Visibility.DIFFUSE, Visibility.GLOSSY)
    ]
    harness.allow_caustics(reflective=True, refractive=True)
    assert albedos == pytest.approx([expected, 1], abs=1e-3)


def test_a_steep_bump_still_mirrors_above_the_surface(harness):
    result = harness.run(surface("glossy", normal=(-1, 0.3, 1), cosine=0.5))
    assert result.direction[0, 2] == pytest.approx(0.01, abs=1e-4)
    assert result.weight[0] == pytest.approx(1, abs=1e-3)


def test_a_coat_stays_smooth_over_a_bumped_base(harness):
    bumped = surface("principled", color=0, specular_level=0, coat=1, normal=(0.3, 0, 1))
    result = harness.run(bumped, count=64)
    mirrored = result.direction[result.weight.any(1)]
    assert len(mirrored) and mirrored[:, 2] == pytest.approx(0.6, abs=1e-4)


def test_lobes_beyond_the_limit_are_dropped(harness):
    assert harness.run(surface("diffuse", copies=70)).weight[0] == pytest.approx(64, rel=1e-4)


@pytest.mark.parametrize("name", sorted(CLOSURES.keys() - {"shading_normal"}))
def test_extreme_parameters_give_finite_results(harness, name):
    random = np.random.default_rng(1)
    lights = sphere()[0][::577]
    for _ in range(40):
        values = {
            key: random.choice([-2, 0, 0, 1e-7, 0.004, 0.5, 1, 1, 300], 3 if kind == "vec3" else ())
            for key, kind in CLOSURES[name].parameters.items()
        }
        setting = {"cosine": random.choice([0, 1e-4, 0.5, 1]), "from_inside": random.random() < 0.5}
        result = harness.run(surface(name, **values, **setting), lights)
        assert (result.pdf >= 0).all(), values


def test_the_stored_tables_are_what_the_script_computes():
    script = compute_albedo_tables
    with np.load(ALBEDO_FILE) as stored:
        for name, values in script.integrate(script.AXIS[20], script.COSINES[13]).items():
            np.testing.assert_allclose(stored[name][..., 13, 20] * QUANTUM, values, atol=QUANTUM)

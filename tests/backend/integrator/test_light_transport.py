"""Values that theory gives: albedo, the lamps' units, and the film."""

from dataclasses import replace

import numpy as np
import pytest

from rt_backend.integrator import wavefront
from rt_backend.scene import Image, Lamp, Object, primitives
from rt_backend.scene.node_tree import Socket
from tests.support import scenes
from tests.support.scenes import open_renderer, render_fresh, render_image


def floor(color=(1, 1, 1), **parts):
    return scenes.from_above(
        meshes={"square": primitives.grid(1)},
        materials={"floor": primitives.diffuse(color)},
        objects={"floor": Object("Floor", "square", ("floor",), primitives.placed(scale=5))},
        **parts,
    )


def looking_at_the_origin(scene, samples):
    camera = replace(scene.camera, window=(-1e-3, -1e-3, 1e-3, 1e-3))
    film = replace(scene.film, width=2, height=2)
    sampling = replace(scene.sampling, samples=samples)
    return replace(scene, camera=camera, film=film, sampling=sampling)


def centre_of(scene, samples=1024):
    """The radiance at the origin."""
    return render_fresh(looking_at_the_origin(scene, samples))[..., 0].mean()


def test_a_base_colour_of_0_73_reflects_0_73():
    image = render_fresh(floor((0.73, 0.4, 0.1), world=scenes.sky()))
    np.testing.assert_allclose(image, np.broadcast_to((0.73, 0.4, 0.1, 1), image.shape), rtol=1e-5)


def test_paths_that_hold_up_the_render_end_with_the_light_that_they_have(monkeypatch):
    """In a closed white room, each bounce adds about as much light as the last."""
    scene = scenes.from_above(
        size=2,
        meshes={"room": primitives.box()},
        materials={"white": primitives.diffuse((1, 1, 1))},
        objects={"room": Object("Room", "room", ("white",), primitives.placed(scale=50))},
        lamps={"bulb": Lamp("Bulb", "POINT", primitives.placed()[0], (1000,) * 3)},
    )
    sampling = replace(scene.sampling, samples=1, max_bounces=400, diffuse_bounces=400)
    scene = replace(scene, sampling=sampling)
    with open_renderer() as renderer:
        whole = render_image(scene, renderer)[..., 0].mean()
        assert not renderer.context.work["endless_paths"]
        monkeypatch.setattr(wavefront, "MAX_ITERATIONS_FOR_A_PIXEL", 20)
        assert whole / 20 < render_image(scene, renderer)[..., 0].mean() < whole / 2
        assert renderer.context.work["endless_paths"]


def test_a_camera_with_an_infinite_clip_end_sees_the_scene():
    scene = floor((0.5, 0.5, 0.5), world=scenes.sky())
    camera = replace(scene.camera, clip=(0.1, float("inf")))
    assert centre_of(replace(scene, camera=camera), 1) == pytest.approx(0.5)


def test_fast_gi_sees_the_world_through_what_is_beyond_its_distance():
    scene = floor((0.5, 0.5, 0.5), world=scenes.sky())
    roof = replace(scene.objects["floor"], transforms=primitives.placed((0, 0, 50), scale=1e4))
    sampling = replace(scene.sampling, fast_gi_bounces=1, fast_gi_factor=0.4)
    scene = replace(scene, objects={**scene.objects, "roof": roof}, sampling=sampling)
    assert centre_of(scene, 4) == pytest.approx(0.5 * 0.4)


def test_fast_gi_adds_its_factor_to_the_light_of_a_lamp():
    scene = floor((0.5, 0.5, 0.5), lamps={"sun": Lamp("Sun", "SUN", ABOVE, (np.pi,) * 3)})
    scene = replace(scene, sampling=replace(scene.sampling, added_occlusion=0.4))
    assert centre_of(scene, 4) == pytest.approx(0.5 * (1 + 0.4))


def under_a_panel(cells):
    scene = floor()
    panel = Object(
        "Panel", "panel", ("glow",), primitives.placed((0, 0, 2), (-1, 1, 1)), visibility=0b111110
    )
    return replace(
        scene,
        meshes=scene.meshes | {"panel": primitives.grid(cells)},
        materials=scene.materials | {"glow": primitives.glowing((3, 3, 3))},
        objects=scene.objects | {"panel": panel},
    )


def form_factor(half_size, height):
    """From a point to a square that is centred above it."""
    sine = half_size / np.hypot(half_size, height)
    return 4 / np.pi * sine * np.arctan(sine)


ABOVE = primitives.aimed((0, 0, 2))
POINT = 100 / (4 * np.pi) / 2**2


@pytest.mark.parametrize(
    ("kind", "settings", "irradiance"),
    [
        ("POINT", {}, POINT),
        ("POINT", {"radius": 1.5, "soft_falloff": False}, POINT),
        ("POINT", {"radius": 1.0}, 100 / (4 * np.pi) / (2**2 + 1)),
        ("SPOT", {"angle": 1.0, "blend": 0.2}, POINT),
        ("SUN", {}, 100),
        ("SUN", {"angle": 1.0}, 100),
        ("AREA", {"size": (3, 3), "angle": np.pi}, 100 / 9 * form_factor(1.5, 2)),
        ("AREA", {"size": (0.1, 0.1), "angle": np.pi}, 100 / 0.01 * form_factor(0.05, 2)),
        ("AREA", {"size": (2, 2), "angle": np.pi, "elliptic": True}, 100 / np.pi / (2**2 + 1)),
        ("AREA", {"size": (2, 2), "angle": 0.3, "elliptic": True}, 100 / np.pi),
        ("AREA", {"size": (2, 2), "angle": 0.0}, 100 / 4),
    ],
)
def test_lamps_are_in_cycles_units(kind, settings, irradiance):
    lamp = Lamp("Lamp", kind, ABOVE, (100, 100, 100), **settings)
    assert centre_of(floor(lamps={"lamp": lamp})) == pytest.approx(irradiance / np.pi, rel=0.005)


def test_a_beam_leaves_samples_to_the_lamp_beside_it():
    aside = primitives.aimed((1.2, 0, 2), (1.2, 0, 0))
    beam = Lamp("Beam", "AREA", aside, (100, 100, 100), size=(2, 2))
    lamps = {"beam": beam, "lamp": Lamp("Lamp", "POINT", ABOVE, (100, 100, 100))}
    assert centre_of(floor(lamps=lamps)) == pytest.approx(POINT / np.pi, rel=0.1)


@pytest.mark.parametrize("cells", [1, 12])
def test_an_emissive_mesh_lights_by_its_form_factor(cells):
    assert centre_of(under_a_panel(cells)) == pytest.approx(3 * form_factor(1, 2), rel=0.005)


def test_a_preview_is_right_with_the_light_tree_from_before_a_move():
    moved = looking_at_the_origin(under_a_panel(2), 4096)
    before = scenes.with_object(moved, "panel", transforms=primitives.placed((3, 0, 0.5)))
    with open_renderer(interactive=True) as renderer:
        renderer.update(before)
        renderer.update(moved, is_preview=True)
        list(renderer.run())
        assert renderer.context.work["light_builds"] == 1
        assert renderer.image()[..., 0].mean() == pytest.approx(3 * form_factor(1, 2), rel=0.02)
        renderer.update(moved)
        assert renderer.context.work["light_builds"] == 2


def test_many_lamps_add_up():
    places = np.random.default_rng(1).uniform((-4, -4, 0.5), (4, 4, 3), (200, 3))
    lamps = {
        str(k): Lamp(
            "Lamp",
            "POINT",
            primitives.aimed(at),
            (k, k, k),
            radius=0.3 * (k % 2),
            soft_falloff=False,
        )
        for k, at in enumerate(places)
    }
    cosines_over_squares = places[:, 2] / np.linalg.norm(places, axis=1) ** 3
    irradiance = np.arange(200) @ cosines_over_squares / (4 * np.pi)
    assert centre_of(floor(lamps=lamps), 4096) == pytest.approx(irradiance / np.pi, rel=0.01)


def test_a_faint_lamp_of_another_colour_gets_samples_in_every_pixel():
    powers = {"bright": (100, 0, 0), "faint": (0, 0, 1)}
    lamps = {k: Lamp(k, "POINT", primitives.aimed((0, 1, 5)), power) for k, power in powers.items()}
    scene = floor(lamps=lamps)
    image = render_fresh(replace(scene, sampling=replace(scene.sampling, samples=32)))
    np.testing.assert_allclose(image[..., 2] * 100, image[..., 0], rtol=0.4)


def test_a_large_texture_does_not_enlarge_the_others():
    images = {"large": Image(np.zeros((4096, 4096, 4), "u1")), "small": scenes.half_clear()}
    images["float"] = Image(np.zeros((8, 8, 4), "f4"))
    with open_renderer() as renderer:
        renderer.device_scene.textures.update(images, {})
        used = renderer.device_scene.textures.resident_bytes
    assert 4096 * 4096 * 4 <= used < 4096 * 4096 * 4 + 2**18


def test_a_seed_gives_one_image_however_it_is_batched():
    scene = scenes.balls()
    with open_renderer() as renderer:
        first = render_image(scene, renderer)
        renderer.update(scene)
        counts = {each.samples for each in renderer.run(pass_seconds=0)}
        assert counts >= set(range(1, scene.sampling.samples + 1))
        np.testing.assert_array_equal(renderer.image(), first)
        other = render_image(replace(scene, sampling=replace(scene.sampling, seed=1)), renderer)
    assert 0 < np.abs(other - first).mean() < 0.1


def huang_hair():
    """The one closure whose value is a random estimate."""
    ones = "Aspect Ratio", "R lobe", "TT lobe", "TRT lobe"
    values = dict.fromkeys(ones, 1) | {"Roughness": 0.3, "IOR": 1.5, "Offset": 0}
    values |= {"Random": 0, "Random Roughness": 0}
    inputs = {name: Socket("VALUE", value) for name, value in values.items()}
    inputs["Color"] = Socket("RGBA", (0.8, 0.3, 0.1))
    modes = {"model": "HUANG", "parametrization": "COLOR"}
    return scenes.material("Surface", "BsdfHairPrincipled", modes, **inputs)


@pytest.mark.parametrize(
    "material", [primitives.diffuse((0.6, 0.6, 0.6)), huang_hair()], ids=["diffuse", "hair"]
)
def test_a_border_is_a_part_of_the_whole_image(material):
    scene = replace(scenes.balls(), materials={"grey": material})
    bordered = replace(scene, film=replace(scene.film, border=(3, 2, 9, 11)))
    np.testing.assert_array_equal(render_fresh(bordered), render_fresh(scene)[2:13, 3:12])

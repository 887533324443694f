"""A frame that starts from what the last one learned has less noise, and the same mean."""

from dataclasses import replace

import numpy as np
import pytest

from rt_backend.integrator.guiding import Guiding
from rt_backend.integrator.light_entries import same_layout, visibility_cache_for
from rt_backend.integrator.wavefront import Batch
from rt_backend.kernel.structs import Visibility
from rt_backend.scene import Lamp, Object, Sampling, primitives
from tests.support import scenes
from tests.support.scenes import open_renderer, render_image, with_object

SIZE, BRIGHT, DIM = 48, 20.0, 1.0


@pytest.fixture(scope="module")
def opened():
    with open_renderer() as made:
        yield made


@pytest.fixture
def renderer(opened):
    opened.context.sequence = None
    opened.update(shaded_floor())
    opened.context.sequence = "animation"
    opened.context.work.clear()
    return opened


def sun(direction, irradiance):
    return Lamp("Sun", "SUN", primitives.aimed(direction), (np.pi * irradiance,) * 3)


def shaded_floor():
    """Two suns, and a roof that keeps the bright one off."""
    roof = primitives.placed((0, 0, 1000), 200)
    return scenes.from_above(
        SIZE,
        8,
        meshes={"square": primitives.grid(1)},
        materials={"white": primitives.diffuse((1, 1, 1))},
        objects={
            "floor": Object("Floor", "square", ("white",), primitives.placed(scale=200)),
            "roof": Object("Roof", "square", ("white",), roof, visibility=Visibility.SHADOW.value),
        },
        lamps={"bright": sun((0, 0, 1), BRIGHT), "dim": sun((3, 0, 4), DIM / 0.8)},
    )


def panned(scene, distance):
    transform = scene.camera.transform.copy()
    transform[0, 3] += distance
    return replace(scene, camera=replace(scene.camera, transform=transform))


def red(scene, renderer):
    return render_image(scene, renderer)[..., 0]


def test_cells_outlast_a_move_of_the_camera(renderer):
    scene = shaded_floor()
    first, second = red(scene, renderer), red(panned(scene, 0.7), renderer)
    assert second.mean() == pytest.approx(DIM, rel=0.03)
    assert second.std() < 0.6 * first.std()
    assert not renderer.context.work["guiding_cuts"]


def test_bounces_are_guided_from_the_start_and_find_a_moved_light(renderer):
    """The sun shines up through the floor, at a reflector that one bounce in eighty finds."""
    scene = with_object(shaded_floor(), "floor", visibility=Visibility.CAMERA.value)
    scene = replace(scene, lamps={"sun": sun((0, 0, -1), 80)})

    def frame(number, side):
        place, seen = primitives.placed((side, 0, 1000), 100), Visibility.ALL.value
        sampling = replace(scene.sampling, samples=16, seed=number)
        moved = with_object(scene, "roof", transforms=place, visibility=seen)
        return red(replace(moved, sampling=sampling), renderer)

    first, _, third = (frame(number, 0) for number in range(3))
    assert third.mean() == pytest.approx(80 * 0.01256, rel=0.04)  # by its form factor
    assert third.std() < first.std() / 2
    *_, later = (frame(number, 500) for number in range(3, 6))
    assert later.mean() == pytest.approx(80 * 0.00810, rel=0.04)
    assert later.std() < first.std() / 2


def test_the_noise_of_a_still_camera_and_seed_stands_still(renderer):
    scene = shaded_floor()
    np.testing.assert_allclose(red(scene, renderer), red(scene, renderer), rtol=1e-5)


def test_entries_follow_their_lights(renderer):
    scene = shaded_floor()
    first = red(scene, renderer)
    reordered = replace(panned(scene, 0.1), lamps=dict(reversed(scene.lamps.items())))
    second = red(reordered, renderer)
    assert second.mean() == pytest.approx(DIM, rel=0.04)
    assert second.std() < 0.8 * first.std()


def test_more_lights_and_then_a_single_one_are_right_at_once(renderer):
    scene = shaded_floor()
    red(scene, renderer)
    more = {f"{k}": sun((0, 3 + k, 4), DIM * np.hypot(3 + k, 4) / 4) for k in range(3)}
    for step, (lamps, light) in enumerate([(more | scene.lamps, 4), ({"0": more["0"]}, 1)], 1):
        image = red(replace(panned(scene, 0.1 * step), lamps=lamps), renderer)
        assert image.mean() == pytest.approx(light * DIM, rel=0.04)
    assert renderer.context.work["guiding_carries"] == 2


def test_entries_follow_lights_that_change_without_an_edit(renderer):
    """As the regions of a world do that reads the camera."""
    scene, guiding = shaded_floor(), Guiding(renderer.context)
    renderer.load(scene)
    lights = renderer.device_scene.frame()["lights"]
    fewer = lights.copy()
    fewer["sun_count"] = 1
    guiding.restart(scene, fewer)
    guiding.restart(panned(scene, 0.1), lights)
    assert renderer.context.work["guiding_carries"] == 1
    assert same_layout(guiding.uniforms["visibility_cache"], visibility_cache_for(lights))


def test_a_light_that_comes_into_view_is_soon_found(renderer):
    scene = shaded_floor()
    for step in range(3):
        red(panned(scene, 0.1 * step), renderer)
    aside = with_object(scene, "roof", transforms=primitives.placed((-900, 0, 1000), 200))
    image = red(aside, renderer)
    assert image.mean() == pytest.approx(BRIGHT + DIM, rel=0.01)
    assert image.std() < 1.1 * BRIGHT / 8  # what half the pixels missing it in one sample gives


def test_a_cut_frees_the_old_cells_and_learns_as_a_first_frame_does(renderer):
    scene = shaded_floor()
    first = red(scene, renderer)
    cells = renderer.state()[1]["keys"]
    after = red(panned(scene, 100), renderer)
    assert renderer.context.work["guiding_cuts"] == 1
    assert not np.isin(cells[cells > 0], renderer.state()[1]["keys"]).any()
    assert after.std() == pytest.approx(first.std(), rel=0.15)


def test_a_coarse_preview_uses_and_keeps_the_cells_of_the_whole_view(renderer):
    scene = shaded_floor()
    coarse = replace(scene, film=replace(scene.film, width=SIZE // 2, height=SIZE // 2))
    renderer.context.sequence = "viewport"
    first = red(scene, renderer)
    for step in range(3):
        renderer.update(panned(coarse, 0.1 * step), is_preview=True)
        next(each for each in renderer.run(pass_seconds=0) if each.samples)
        assert (renderer.image()[..., 0] > 0).mean() > 0.5  # one in 21 at first
    assert red(scene, renderer).std() < 0.6 * first.std()


def test_an_image_goes_on_after_another_has_had_the_light_tree_built_anew():
    """A preview keeps the tree of before some emitters were shown."""
    base = replace(scenes.balls(), sampling=Sampling(32))
    embers = {
        f"ember {k}": Object("Ember", "floor", ("glow",), primitives.placed((k - 3, -3, 1), 0.3))
        for k in range(7)
    }
    materials = base.materials | {"glow": primitives.glowing((5, 2, 1))}
    shown = replace(base, materials=materials, objects=base.objects | embers)
    hidden = {key: replace(each, visibility=0) for key, each in list(embers.items())[1:]}
    with open_renderer(interactive=True) as renderer:
        renderer.update(replace(shown, objects=shown.objects | hidden))
        renderer.update(shown, is_preview=True)
        first, progress = renderer.path_tracer, renderer.run(pass_seconds=0)
        next(each for each in progress if each.samples == 4)
        before = int(first.frame(Batch(1, 0, 1))["visibility_cache"]["entry_count"])
        renderer.path_tracer = renderer.new_path_tracer()
        expected = render_image(shown, renderer)
        renderer.path_tracer = first
        renderer.resume()
        assert first.frame(Batch(1, 0, 1))["visibility_cache"]["entry_count"] > before
        list(progress)
        assert renderer.image().mean() == pytest.approx(expected.mean(), rel=0.02)

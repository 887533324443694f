"""A denoised viewport's reuse of earlier frames, before the network sees them."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

from rt_backend.film.denoising import for_viewport
from rt_backend.film.render_state import COUNTS
from rt_backend.integrator.denoising.past_frames import OUTDATED_SECONDS
from rt_backend.integrator.denoising.view import ViewDenoiser
from rt_backend.integrator.wavefront import Batch
from rt_backend.jobs.viewport import coarser
from rt_backend.scene import Denoising, Film, Object, Panorama, Sampling, primitives
from rt_backend.scene.node_tree import Socket
from tests.support import scenes

FRAMES = 12


@pytest.fixture(scope="module")
def opened():
    with scenes.open_renderer("query", interactive=True) as renderer:
        yield ViewDenoiser(renderer)


@pytest.fixture
def view(opened):
    opened.release()
    return opened


def yard(across=0.0, kind="PERSPECTIVE", slab=0.0):
    """Balls and a hovering slab, under a sun so wide that all they light is noisy."""
    scene = scenes.balls(3)
    camera = primitives.camera((across, -3, 8), 0.5 if kind == "PERSPECTIVE" else 4)
    return replace(
        scene,
        camera=replace(camera, kind=kind),
        film=Film(40, 40, border=(4, 2, 32, 36)),
        sampling=Sampling(64),
        denoising=Denoising(True),
        objects=scene.objects | {"slab": Object("Slab", "floor", ("grey",), at(slab))},
        lamps={"sun": replace(scene.lamps["sun"], angle=1.0)},
    )


def at(across):
    return primitives.placed((across, 1, 2))


def seen_from(scene, across):
    return replace(scene, camera=yard(across, scene.camera.kind).camera)


def merged(view, scene, now=0.0, film=None, rate=1):
    _, _, width, height = (film := film or scene.film).region
    view.sample(scene, film, now, rate)
    color = view.history._arrays["color"].buffer_range
    floats = view.renderer.context.stream.download(color, np.dtype("f4"), 4 * width * height)
    return floats.reshape(height, width, 4)[..., :3]


def converged(view, scene):
    return scenes.render_image(for_viewport(scene), view.renderer)[..., :3]


def error(image, truth):
    return np.mean((image - truth) ** 2)


@pytest.mark.parametrize("kind", ["PERSPECTIVE", "ORTHOGRAPHIC"])
def test_an_orbit_gathers_samples_without_smearing(view, kind):
    scene = yard(kind=kind)
    truth, alone = converged(view, scene), merged(view, scene)
    view.release()
    for across in np.linspace(3, 0, FRAMES):
        image = merged(view, seen_from(scene, across))
    assert error(image, truth) < error(alone, truth) / 4
    assert image.mean() == pytest.approx(truth.mean(), rel=0.03)


def sample_counts(view):
    return view.renderer.path_tracer.buffers.state()[COUNTS][..., 0]


def test_a_pixel_that_is_listed_again_takes_its_next_samples(view, monkeypatch):
    scene, renderer = replace(yard(), film=Film(24, 16), sampling=Sampling(5)), view.renderer
    expected = converged(view, scene)
    y, x = np.mgrid[:16, :24].astype("u4")
    pixels = renderer.context.array().write((x | y << 16).repeat(5))
    renderer.update(for_viewport(scene))
    # So that the film takes the repeats of some pixels in several launches.
    monkeypatch.setattr(renderer.path_tracer.wavefront.scheduler, "slots", lambda _: 37)
    renderer.path_tracer.sample_pixels(Batch(5 * x.size, 0, 1), pixels)
    assert (sample_counts(view) == 5).all()
    np.testing.assert_allclose(renderer.image()[..., :3], expected, rtol=1e-5)


@pytest.mark.parametrize("rate", [0.5, 2])
def test_paths_go_to_what_has_just_come_into_view(view, rate):
    scene = yard()
    scene = replace(scene, film=Film(64, 64), objects={"floor": scene.objects["floor"]})

    def above(across):
        camera = primitives.camera((0, 0, 5), 0.5)
        return replace(scene, camera=replace(camera, transform=camera.transform + shift * across))

    shift = np.zeros((3, 4), "f4")
    shift[0, 3] = 1
    truth = converged(view, above(0.4))
    merged(view, above(0), rate=rate)
    assert sample_counts(view).min() >= 1
    for _ in range(FRAMES):
        merged(view, above(0), rate=rate)
    image, counts = merged(view, above(0.4), rate=rate), sample_counts(view)
    assert counts.mean() == pytest.approx(rate, rel=0.15)
    assert counts[:, -3:].min() >= 1 and counts[:, -3:].mean() > 4 * counts[:, :48].mean()
    assert image.mean() == pytest.approx(truth.mean(), rel=0.02)


def test_edges_take_more_paths_than_even_surfaces(view):
    scene = yard()
    scene = replace(scene, materials=scene.materials | {"dark": primitives.diffuse((0, 0, 0.1))})
    scene = replace(scenes.with_object(scene, "slab", materials=("dark",)), film=Film(64, 64))
    on_slab = converged(view, scene)[..., 0] < 1e-3
    counts = sum((merged(view, scene), sample_counts(view))[1] for _ in range(FRAMES))
    at_edge = on_slab != np.roll(on_slab, 1, 1)
    assert counts[at_edge].mean() > 2 * np.median(counts)


@pytest.mark.parametrize("kind", ["PERSPECTIVE", "ORTHOGRAPHIC"])
def test_a_bright_edge_leaves_no_trail_on_what_lies_behind(view, kind):
    scene = yard(kind=kind)
    slab = replace(
        scene.objects["slab"], materials=("glow",), transforms=primitives.placed((0, 0, 2))
    )
    scene = replace(
        scene,
        objects={"floor": scene.objects["floor"], "slab": slab},
        materials={"grey": primitives.diffuse((0, 0, 0)), "glow": primitives.glowing((1, 1, 1))},
        film=Film(64, 64, filter_width=3),
    )
    is_lit = np.pad(converged(view, scene)[..., 0] > 0, 2)
    is_near = sliding_window_view(is_lit, (5, 5)).any((2, 3))
    for across in np.linspace(3, 0, FRAMES):
        image = merged(view, seen_from(scene, across))
    assert image[is_near].max() > 0.9 and image[~is_near].max() < 0.01


def test_a_highlight_keeps_up_with_the_view(view):
    scene = yard()
    inputs = {"Color": Socket("RGBA", (1, 1, 1)), "Roughness": Socket("VALUE", 0.25)}
    glossy = primitives._material("Glossy", top=primitives._shader("BsdfAnisotropic", **inputs))
    scene = replace(
        scene,
        objects={"floor": scene.objects["floor"]},
        materials={"grey": glossy},
        lamps={
            "sun": replace(scene.lamps["sun"], transform=primitives.aimed((0, 3, 8)), angle=0.1)
        },
        film=Film(48, 48),
    )

    def center(image):
        return np.average(np.arange(48), weights=(image[..., 0] ** 2).sum(0))

    before, truth = (center(converged(view, seen_from(scene, each))) for each in (2, 0))
    for across in np.linspace(2, 0, FRAMES):
        image = merged(view, seen_from(scene, across))
    assert abs(before - truth) > 5 and abs(center(image) - truth) < 0.05 * abs(before - truth)


def test_neighbours_share_no_samples_as_the_view_comes_closer(view):
    scene = yard()
    scene = replace(scene, film=Film(64, 64), objects={"floor": scene.objects["floor"]})
    for height in np.linspace(8, 5, FRAMES):
        image = merged(view, replace(scene, camera=primitives.camera((0, 0, height), 0.5)))
    noise = image[..., 0] - image[..., 0].mean()
    assert np.mean(noise[1:] * noise[:-1]) < 0.04 * noise.var()


def test_samples_follow_a_moved_object_and_leave_no_trail(view):
    scene = yard()
    scene = replace(scene, materials=scene.materials | {"dark": primitives.diffuse((0, 0, 0.9))})
    scene = scenes.with_object(scene, "slab", materials=("dark",))
    truth, alone = converged(view, scene), merged(view, scene)
    view.release()
    for across in np.linspace(2, 0, FRAMES):
        image = merged(view, scenes.with_object(scene, "slab", transforms=at(across)))
    on_slab, on_floor = truth[..., 0] < 1e-3, truth[..., 0] > 0.7 * truth[..., 2]
    assert len(view.history.frames) == FRAMES and on_slab.sum() > 40
    assert error(image[on_slab], truth[on_slab]) < error(alone[on_slab], truth[on_slab]) / 4
    assert (image[on_floor][:, 2] - image[on_floor][:, 0]).mean() < 0.01


def test_a_moved_shadow_fades_at_once_and_its_frames_expire(view):
    scene = yard()
    sun = scene.lamps["sun"]
    night = replace(scene, lamps={"sun": replace(sun, transform=primitives.aimed((0, 1, -2)))})
    for _ in range(FRAMES):
        before = merged(view, scene)
    images = [merged(view, night, now) for now in (1, 1 + OUTDATED_SECONDS / 2)]
    assert len(view.history.frames) == 3 + 2 and view.history.frames.are_outdated
    after = merged(view, night, 1.01 + OUTDATED_SECONDS)
    assert len(view.history.frames) == 3 and not view.history.frames.are_outdated
    for image in images:
        assert image.mean() - after.mean() < 0.1 * (before.mean() - after.mean())


def test_a_change_too_faint_for_a_few_pixels_to_show_fades_at_once(view):
    scene = yard()
    sun = replace(scene.lamps["sun"], angle=2.0)
    higher, lower = (
        replace(scene, lamps={"sun": replace(sun, transform=primitives.aimed((0, 1, height)))})
        for height in (0.5, 0.2)
    )
    truth = converged(view, lower).mean()
    for _ in range(FRAMES):
        before = merged(view, higher).mean()
    assert abs(merged(view, lower).mean() - truth) < 0.25 * (before - truth)


def test_light_of_the_same_brightness_and_another_colour_fades_at_once(view):
    scene = yard()
    sun = scene.lamps["sun"]
    places = sun.transform, primitives.aimed((0, 1, -2))

    def lit(*colors):
        suns = (replace(sun, power=c, transform=t) for c, t in zip(colors, places, strict=True))
        return replace(scene, lamps={str(each.power): each for each in suns})

    red, blue = (3, 0, 0), (0, 0, 3)
    truth = converged(view, lit(blue, red))[..., 0].mean()
    for _ in range(FRAMES):
        before = merged(view, lit(red, blue))[..., 0].mean()
    after = merged(view, lit(blue, red))[..., 0].mean()
    assert len(view.history.frames) > 1 and abs(after - truth) < 0.1 * (before - truth)


@pytest.mark.parametrize(
    "edit",
    [
        lambda s: replace(s, materials={"grey": primitives.diffuse((0.5, 0.6, 0.6))}),
        lambda s: replace(s, film=replace(s.film, exposure=1.1)),
        lambda s: replace(s, sampling=replace(s.sampling, max_bounces=1)),
        lambda s: scenes.with_object(s, "slab", visibility=0),
        lambda s: scenes.with_object(s, "slab", transforms=primitives.placed(scale=0)),
    ],
)
def test_other_edits_and_their_undoing_leave_nothing_behind(view, edit):
    scene = yard()
    for each in scene, edit(scene), scene:
        merged(view, each)
        assert len(view.history.frames) == 1
        merged(view, each)


def test_a_coarser_frame_is_not_enlarged_and_memory_is_bounded(view):
    scene = replace(yard(), sampling=Sampling(3))
    merged(view, scene, film=coarser(scene.film, 2))
    image = merged(view, scene)
    np.testing.assert_allclose(image, view.renderer.image()[..., :3], rtol=1e-3, atol=1e-4)
    used = []
    for _ in range(5):
        merged(view, scene)
        used.append(view.renderer.context.working_memory.used)
    assert len(view.history.frames) == 3 and used[-1] == used[-2]


def test_a_panorama_is_not_reprojected():
    scene = yard()
    panorama = replace(scene.camera, kind=Panorama("EQUIRECTANGULAR"))
    assert ViewDenoiser.can_preview(scene)
    assert not ViewDenoiser.can_preview(replace(scene, camera=panorama))

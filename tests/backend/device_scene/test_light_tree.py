"""A preview keeps the light tree through edits, and still has their light."""

from dataclasses import replace

import numpy as np
import pytest

from rt_backend.device_scene.lights import tree as trees
from rt_backend.device_scene.lights.lamps import lamp_leaves, lamp_rows
from rt_backend.kernel.structs import Visibility
from rt_backend.scene import Lamp, Object, primitives
from tests.support import scenes

COUNT = 24
MOVED = np.array([2, 3, 20])


def lamps(seed):
    places = np.random.default_rng(seed).uniform((-3, -3, 2), (3, 3, 3), (COUNT, 3))
    return [Lamp("", "AREA", primitives.aimed(each), (10, 10, 10), angle=np.pi) for each in places]


def leaves(chosen):
    colors = np.ones((len(chosen), 3))
    return lamp_leaves(lamp_rows(chosen, colors)[0], 0, colors)


def quarters(image):
    return image[..., 0].reshape(2, 8, 2, 8).mean((1, 3))


def shifted(lamp, other):
    return replace(lamp, transform=np.c_[lamp.transform[:, :3], other.transform[:, 3]])


@pytest.mark.parametrize(
    "edit",
    [lambda _, other: other, shifted, lambda lamp, _: replace(lamp, power=(90, 1, 7))],
    ids=["replaced", "shifted", "brighter"],
)
def test_a_refit_bounds_as_a_build_of_the_same_shape_does(monkeypatch, edit):
    before, others, sizes = lamps(0), lamps(1), np.ones(COUNT, int)
    after = [edit(each, others[k]) if k in MOVED else each for k, each in enumerate(before)]
    shape = trees.light_bvh(leaves(before).cycles, sizes, False)
    monkeypatch.setattr(trees, "light_bvh", lambda *_: shape)
    tree, expected = (trees.build_tree(leaves(each), sizes) for each in (before, after))
    old = tree.nodes.copy()
    changed = trees.refit_tree(tree, MOVED, leaves([after[k] for k in MOVED]))
    assert set(np.flatnonzero(old != tree.nodes)) <= set(changed) and len(changed) < COUNT
    for refitted, built in zip(tree[:2], expected[:2], strict=True):
        for name in built.dtype.names:
            np.testing.assert_allclose(refitted[name], built[name], atol=1e-3, err_msg=name)


def test_a_preview_has_the_light_of_moved_lamps_and_rest_brings_the_proper_tree():
    scene = replace(scenes.balls(), lamps={str(k): each for k, each in enumerate(lamps(0))})
    scene = replace(scene, sampling=replace(scene.sampling, samples=128))
    with scenes.open_renderer(interactive=True) as renderer:
        first = scenes.render_image(scene, renderer)
        for keys in ("2", "3"), ("3", "20"):
            low = primitives.placed((3, -3, 0.5))[0]
            moved = {key: replace(scene.lamps[key], transform=low) for key in keys}
            scene = replace(scene, lamps=scene.lamps | moved)
            renderer.update(scene, is_preview=True)
        list(renderer.run())
        preview, work = renderer.image(), renderer.context.work
        assert (work["light_builds"], work["light_refits"]) == (1, 2)
        at_rest = scenes.render_image(scene, renderer)
        assert work["light_builds"] == 2
    np.testing.assert_allclose(quarters(preview), quarters(at_rest), rtol=0.05)
    assert not np.allclose(quarters(first), quarters(at_rest), rtol=0.2)
    np.testing.assert_allclose(at_rest, scenes.render_fresh(scene, interactive=True), atol=1e-5)


def with_lamp(scene, key, **changes):
    return replace(scene, lamps=scene.lamps | {key: replace(scene.lamps[key], **changes)})


EDITS = {
    "a lamp's power": lambda scene: with_lamp(scene, "3", power=(200, 10, 10)),
    "the sun": lambda scene: with_lamp(scene, "sun", power=(3, 3, 3)),
    "an emitter's colour": lambda scene: replace(
        scene, materials=scene.materials | {"glow": primitives.glowing((9, 1, 1))}
    ),
    "an emitter is hidden": lambda scene: scenes.with_object(scene, "shown", visibility=0),
    "an emitter is shown": lambda scene: scenes.with_object(
        scene, "hidden", visibility=Visibility.ALL.value
    ),
}


@pytest.fixture(scope="module")
def interactive():
    with scenes.open_renderer(interactive=True) as renderer:
        yield renderer


@pytest.mark.parametrize("name", EDITS)
def test_a_preview_has_the_light_of_an_edit_without_a_new_tree(interactive, name):
    scene, unseen = scenes.balls(), Visibility.ALL.value & ~Visibility.CAMERA.value
    panels = {
        key: Object(key, "floor", ("glow",), primitives.placed((x, 0, 11), 4), visibility=kinds)
        for key, x, kinds in (("shown", -4, unseen), ("hidden", 4, 0))
    }
    scene = replace(
        scene,
        sampling=replace(scene.sampling, samples=256),
        objects=scene.objects | panels,
        materials=scene.materials | {"glow": primitives.glowing((4, 4, 4))},
        lamps={"sun": replace(scene.lamps["sun"], power=(0.1, 0.1, 0.1))}
        | {str(k): replace(each, power=(1, 1, 1)) for k, each in enumerate(lamps(0))},
    )
    first, edited = scenes.render_image(scene, interactive), EDITS[name](scene)
    builds = interactive.context.work["light_builds"]
    interactive.update(edited, is_preview=True)
    list(interactive.run())
    preview = interactive.image()
    assert interactive.context.work["light_builds"] == builds
    at_rest = scenes.render_image(edited, interactive)
    assert interactive.context.work["light_builds"] == builds + 1
    np.testing.assert_allclose(quarters(preview), quarters(at_rest), rtol=0.05)
    assert not np.allclose(quarters(first), quarters(at_rest), rtol=0.2)

"""A `SceneDiff` names what an edit changed, and knows when things have only moved."""

from dataclasses import replace

import numpy as np
import pytest

from rt_backend.scene import Shutter, primitives
from rt_backend.scene.diff import KeyDiff, diff_scenes
from tests.support import scenes
from tests.support.scenes import with_object

SCENE = scenes.balls()


def test_everything_is_added_to_no_scene():
    diff = diff_scenes(None, SCENE)
    assert diff.objects == KeyDiff(added=frozenset(SCENE.objects))
    assert diff.meshes.added == SCENE.meshes.keys()
    assert diff.world and diff.settings and not diff.moved_only


def test_the_camera_the_sampling_and_the_size_are_no_change():
    edited = replace(
        SCENE,
        camera=replace(SCENE.camera, clip=(1, 2)),
        sampling=replace(SCENE.sampling, samples=3),
        film=replace(SCENE.film, width=7),
        objects=dict(reversed(SCENE.objects.items())),
    )
    assert not diff_scenes(SCENE, edited)


def test_keys_are_added_removed_and_changed():
    first, second, *_ = SCENE.objects
    objects = with_object(SCENE, second, pass_index=3).objects | {"new": SCENE.objects[first]}
    del objects[first]
    diff = diff_scenes(SCENE, replace(SCENE, objects=objects))
    assert diff.objects == ({"new"}, {first}, {second})
    assert not (diff.meshes or diff.materials or diff.world or diff.moved_only)


def test_a_new_transform_is_only_a_move():
    diff = diff_scenes(SCENE, with_object(SCENE, "floor", transforms=primitives.placed((1, 2, 3))))
    assert diff.moved_only and diff.objects.changed == {"floor"}


@pytest.mark.parametrize(
    "edit",
    [
        {"transforms": primitives.placed(scale=0)},
        {"transforms": np.concatenate([primitives.placed()] * 2)},
        {"transforms": primitives.placed((1, 2, 3)), "pass_index": 3},
    ],
    ids=["collapsed", "one more instance", "with another setting"],
)
def test_other_edits_of_an_object_are_more_than_a_move(edit):
    diff = diff_scenes(SCENE, with_object(SCENE, "floor", **edit))
    assert diff and not diff.moved_only


def test_settings_that_are_equal_but_made_anew_leave_it_a_move():
    floor = SCENE.objects["floor"]
    anew = {"attributes": {}, "color": (*floor.color,), "transforms": primitives.placed()}
    assert diff_scenes(SCENE, with_object(SCENE, "floor", **anew)).moved_only


def test_hiding_and_showing_are_told_from_other_edits_of_visibility():
    hidden = with_object(SCENE, "floor", visibility=0)
    assert diff_scenes(SCENE, hidden).toggled_only and diff_scenes(hidden, SCENE).toggled_only
    for edit in {"visibility": 1}, {"visibility": 0, "pass_index": 3}:
        assert not diff_scenes(SCENE, with_object(SCENE, "floor", **edit)).toggled_only


def test_motion_blur_is_a_setting():
    assert diff_scenes(SCENE, replace(SCENE, shutter=Shutter())).settings

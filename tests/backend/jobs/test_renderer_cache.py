"""A renderer that is kept between renders is always closed in the end."""

import threading
from dataclasses import replace

import numpy as np
import pytest

from rt_backend.device_scene.plan import plan_ahead
from rt_backend.jobs.renderer_cache import Keep, RendererCache
from rt_backend.scene import Shutter, primitives
from tests.support import scenes


def test_a_render_that_outlives_the_keeping_closes_its_device():
    cache = RendererCache("", "compute", interactive=False, keep=Keep.ALWAYS)
    with cache.acquire() as renderer:
        stopping = threading.Thread(target=cache.stop_keeping)
        stopping.start()
        stopping.join()  # so it has not waited for this render
        assert renderer.device.objects
    assert cache.renderer is None and not renderer.device.objects


def test_a_device_that_was_opened_early_is_the_one_acquired_or_closed():
    cache = RendererCache("", "compute", interactive=True)
    cache.open_early()
    with cache.acquire() as first:
        cache.open_early()
    with cache.acquire() as second:
        assert second is first
    cache.close()
    assert not first.device.objects


def with_lamps(scene):
    return replace(scene, lamps=scenes.balls().lamps)


def with_another_closure(scene):
    return replace(scene, materials=scene.materials | {"red": primitives.diffuse((1, 0, 0))})


def in_motion(scene):
    keys = np.stack([primitives.placed((x, 0, 0)) for x in (-1, 0, 1)], 1)
    return scenes.with_object(scene, "red", motion=keys)


@pytest.mark.parametrize("change", [with_lamps, with_another_closure, in_motion])
def test_a_scene_that_was_compiled_ahead_starts_no_compile_of_its_own(change):
    first = replace(scenes.tiles(), shutter=Shutter())
    coming = change(first)
    assert plan_ahead(first, replace(first, materials=scenes.tiles().materials)) is None
    cache = RendererCache("", "compute", interactive=False)
    with cache.acquire() as renderer:
        renderer.load(first)
        compiler = renderer.context.compiler
        before = compiler.compiled
        cache.compile_ahead(plan_ahead(first, coming))
        ahead = compiler.compiled
        renderer.load(coming)
        assert before < ahead == compiler.compiled

"""A renderer that is kept between renders is always closed in the end."""

import threading
from dataclasses import replace

from rt_backend.jobs.renderer_cache import Keep, RendererCache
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


def test_a_scene_that_was_compiled_ahead_starts_no_compile_of_its_own():
    first = scenes.tiles()
    lit = replace(first, lamps=scenes.balls().lamps)
    cache = RendererCache("", "compute", interactive=False)
    with cache.acquire() as renderer:
        renderer.load(first)
        compiler = renderer.context.compiler
        before = compiler.compiled
        cache.compile_ahead(lit)
        ahead = compiler.compiled
        renderer.load(lit)
        assert before < ahead == compiler.compiled

"""Whatever fails, the message says why, nothing leaks, and the next render is right."""

import contextlib
import resource
import threading
from dataclasses import replace

import bpy
import numpy as np
import pytest

import rt_backend
from rt_backend import OhaoError
from rt_backend.errors import DeviceLost
from rt_backend.film.render_state import RenderState
from rt_backend.io.checkpoint import write_checkpoint
from rt_backend.io.image_output import write_images
from rt_backend.jobs.final import FinalRender
from rt_backend.jobs.renderer_cache import RendererCache, wait_until_freed
from rt_backend.jobs.status import WarningKind
from rt_backend.kernel import source
from rt_backend.scene import Passes, primitives
from tests.support import scenes
from tests.support.faults import Driver
from tools import scene_kit as kit

ADVICE = ("Close other programs", "update its driver", "Update it")


@pytest.fixture
def driver(monkeypatch):
    threads = set(threading.enumerate())
    watched = Driver(monkeypatch)
    yield watched
    wait_until_freed()
    for thread in set(threading.enumerate()) - threads:
        if thread.name.startswith("ohao_"):  # it has done its call, and is about to end
            thread.join(5)
    assert watched.alive == 0
    assert not [each for each in set(threading.enumerate()) - threads if not each.daemon]


def textured_tiles():
    scene = scenes.tiles()
    materials = scene.materials | {"red": primitives.cutout(scene.materials["red"], "half")}
    return replace(scene, materials=materials, images={"half": scenes.half_clear()})


def render_on(scene, renderer_cache):
    return FinalRender(scene, renderer_cache).result().passes["Combined"]


def fails_cleanly(driver, scene, renderer_cache, function, first):
    """From its call number `first` on, `function` fails, and so a second try does too."""
    driver.fail(lambda name, number: name == function and number >= first)
    with pytest.raises(OhaoError, match=f"vk{function}: VK_ERROR") as raised:
        render_on(scene, renderer_cache)
    assert any(advice in str(raised.value) for advice in ADVICE), raised.value
    assert driver.alive == 0, (function, first)
    driver.recover()


def test_the_first_call_of_each_kind_fails(driver):
    scene, renderer_cache = textured_tiles(), RendererCache("", "pipeline", interactive=False)
    right = render_on(scene, renderer_cache)
    functions = list(driver.calls)
    assert len(functions) > 20
    for function in functions:
        fails_cleanly(driver, scene, renderer_cache, function, 1)
    np.testing.assert_array_equal(render_on(scene, renderer_cache), right)


@pytest.mark.slow
@pytest.mark.parametrize("route", ["pipeline", "compute"])
def test_each_call_fails_in_turn(driver, route):
    scene, renderer_cache = textured_tiles(), RendererCache("", route, interactive=False)
    scene = replace(scene, sampling=replace(scene.sampling, samples=1))
    right = render_on(scene, renderer_cache)
    for function, count in dict(driver.calls).items():
        for first in range(1, count + 1):
            fails_cleanly(driver, scene, renderer_cache, function, first)
            np.testing.assert_array_equal(render_on(scene, renderer_cache), right)


def test_a_refused_allocation_falls_back_to_host_memory(driver):
    driver.fail(lambda function, number: function == "AllocateMemory" and number == 3)
    with pytest.warns(UserWarning, match="short of memory"):
        image = rt_backend.render(scenes.tiles())
    np.testing.assert_allclose(scenes.tile_colors(image), list(scenes.COLORS.values()))


def test_a_lost_device_is_replaced_once_and_the_samples_are_kept(driver):
    scene = scenes.balls()
    scene = replace(
        scene,
        film=replace(scene.film, passes=Passes(("Depth",), mattes=("Object",))),
        sampling=replace(scene.sampling, samples=96, adaptive_threshold=0.05),
    )
    renderer_cache = RendererCache("", "compute", interactive=False)
    unbroken, seen = FinalRender(scene, renderer_cache).result(), []

    def lose_the_device(_state):
        driver.fails = lambda function, _: function == "QueueSubmit" and not driver.failures

    render = FinalRender(scene, renderer_cache, on_state=lose_the_device, state_seconds=0)
    for status in render.run():
        seen.append(status.progress.samples)
    (warning,) = status.warnings
    assert driver.failures == 1 and warning.kind == WarningKind.DEVICE_LOST
    assert seen == sorted(seen) and len(set(seen)) > 1, "it went back to the start"
    for name, image in unbroken.passes.items():
        np.testing.assert_array_equal(status.passes[name], image)

    driver.fail(lambda function, _: function == "QueueSubmit")
    with pytest.raises(DeviceLost):
        render_on(scene, renderer_cache)
    assert driver.calls["CreateDevice"] == 2


def test_slow_iterations_are_submitted_one_by_one(driver):
    sizes = []

    def count_iterations(function, arguments):
        if function == "QueueSubmit":
            sizes.append(
                len(arguments[2]["pCommandBuffers"]) - 2
            )  # but the uploads and the read-back

    driver.watch = count_iterations
    with scenes.open_renderer("pipeline") as renderer:
        together = scenes.render_image(scenes.balls(), renderer)
        assert max(sizes) > 1
        sizes.clear()
        renderer.path_tracer.wavefront.scheduler.submission_seconds = 1e-9
        np.testing.assert_array_equal(scenes.render_image(scenes.balls(), renderer), together)
    assert max(sizes) == 1


def test_a_shader_that_does_not_compile(driver, monkeypatch):
    monkeypatch.setattr(source, "_PREAMBLE", "#version 460\nnonsense\n")
    with pytest.raises(OhaoError, match=r"did not compile.*report"):
        rt_backend.render(scenes.tiles())


def test_a_cache_that_cannot_be_written_only_costs_time(tmp_path, monkeypatch):
    (tmp_path / "file").touch()  # unlike a folder's mode, this stops root too
    monkeypatch.setenv("OHAO_CACHE", str(tmp_path / "file" / "cache"))
    image = rt_backend.render(scenes.tiles())
    np.testing.assert_allclose(scenes.tile_colors(image), list(scenes.COLORS.values()))


@contextlib.contextmanager
def room_for(size):
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@pytest.mark.parametrize("name", ["a.exr", "a.png", "a.npy", "a.ohao", "a.checkpoint"])
@pytest.mark.parametrize("missing", [1, 500, 2000])
def test_a_full_disk_leaves_the_old_file(tmp_path, name, missing):
    path, scene = tmp_path / name, scenes.balls()
    noise = np.random.default_rng(0).random((63, 63, 4), np.float32)
    noise[48:] = 0  # so that the end of the file is still in a buffer as it is closed

    def write():
        if name == "a.ohao":
            return rt_backend.save(scene, path)
        if name == "a.checkpoint":
            return write_checkpoint(path, RenderState(np.zeros(63, int), {"SUM light": noise}))
        return write_images(path, {"Combined": noise}, scene)

    write()
    old = path.read_bytes()
    with pytest.raises(OhaoError, match=f"{name}.*space"), room_for(len(old) - missing):
        write()
    assert [each.read_bytes() for each in tmp_path.iterdir()] == [old]


@pytest.mark.usefixtures("empty_scene")
def test_blender_reports_a_fault_writes_no_image_and_renders_again(driver, tmp_path):
    scene, output = kit.scene(), tmp_path / "frame.png"
    scene.camera = bpy.data.objects.new("Camera", bpy.data.cameras.new("Camera"))
    kit.assign(scene.render, engine="OHAO", resolution_x=8, resolution_y=8, filepath=str(output))
    kit.assign(scene.cycles, samples=1, use_denoising=False)

    def run_out_of_memory(function, _):
        if function == "CreateCommandPool":
            raise MemoryError

    for fault, words in {
        lambda function, _: function == "AllocateMemory": "GPU is out of memory",
        run_out_of_memory: "computer is out of memory",
    }.items():
        driver.fail(fault)
        with pytest.raises(RuntimeError, match=words):
            bpy.ops.render.render(write_still=True)
        wait_until_freed()
        assert driver.alive == 0 and not output.exists()
    driver.recover()
    bpy.ops.render.render(write_still=True)
    assert output.exists()

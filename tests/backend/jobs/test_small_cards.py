"""Too little memory, and the least limits that Vulkan allows, cost only time."""

import re
from dataclasses import replace

import numpy as np
import pytest

from rt_backend import OhaoError
from rt_backend.gpu import minimum
from rt_backend.gpu.bindings import PUSH_CONSTANT_WORDS
from rt_backend.gpu.budget import MEBIBYTE, MemoryCategory
from rt_backend.gpu.device import Device
from rt_backend.gpu.memory import Pool
from rt_backend.integrator.denoising.convolution import PLAIN
from rt_backend.jobs.final import FinalRender
from rt_backend.jobs.renderer_cache import RendererCache
from rt_backend.kernel import source, structs
from rt_backend.scene import Image, Passes, primitives
from tests.support import scenes
from tests.support.faults import Driver


def heavy_scene():
    scene = scenes.balls()
    pixels = np.random.default_rng(0).integers(256, size=(2048, 2048, 4), dtype=np.uint8)
    passes = Passes(("Depth", "Diffuse Direct"), mattes=("Object", "Material"), matte_depth=16)
    return replace(
        scenes.with_object(scene, "floor", materials=("holes",)),
        film=replace(scene.film, width=240, height=200, border=(3, 5, 230, 189), passes=passes),
        sampling=replace(scene.sampling, samples=1),
        meshes=scene.meshes | {"ball": primitives.ball(180)},
        materials=scene.materials | {"holes": primitives.cutout(scene.materials["grey"], "noise")},
        images={"noise": Image(pixels, premultiplied=False)},
    )


def render_on(scene, route):
    """Returns the last status, and the bytes on the GPU and on the host."""
    renderer_cache, memory = RendererCache("", route, interactive=False), []
    for status in FinalRender(scene, renderer_cache).run():
        if not status.is_done:
            budget = renderer_cache.renderer.device.budget
            memory.append((budget.on_gpu.total(), +budget.on_host))
    return status, max(gpu for gpu, _ in memory), memory[-1][1]


@pytest.mark.parametrize("route", ["pipeline", pytest.param("compute", marks=pytest.mark.slow)])
def test_a_quarter_of_the_memory_gives_the_same_image(route, monkeypatch):
    scene = heavy_scene()
    roomy, wanted, moved = render_on(scene, route)
    assert not roomy.warnings and not moved and roomy.tile_count == 1
    monkeypatch.setenv("OHAO_MEMORY", str(wanted // 4 // MEBIBYTE))
    tight, used, moved = render_on(scene, route)
    assert used <= wanted / 4 and moved[MemoryCategory.TEXTURES] and tight.tile_count > 1
    notes = " ".join(each.text for each in tight.warnings)
    assert all(words in notes for words in ("fewer paths", "tiles", "keeps textures"))
    assert re.fullmatch(r"Mem: \d+M \+ \d+M in RAM", tight.memory)
    for name, image in roomy.passes.items():
        np.testing.assert_array_equal(tight.passes[name], image)


def test_textures_leave_the_gpu_before_geometry_does(monkeypatch):
    monkeypatch.setenv("OHAO_MEMORY", "16")
    device = Device()
    try:
        device.budget.forecast = lambda: {
            MemoryCategory.GEOMETRY: 10 * MEBIBYTE,
            MemoryCategory.WORK: 4 * MEBIBYTE,
        }
        for category, size in [(0, 1), (0, 3), (1, 9), (1, 4), (3, 4)]:
            Pool(device, MemoryCategory(category)).allocate(size * MEBIBYTE)
        moved = {category: size // MEBIBYTE for category, size in device.budget.on_host.items()}
        assert moved == {MemoryCategory.TEXTURES: 3, MemoryCategory.GEOMETRY: 4}
    finally:
        device.close()


def test_a_scene_that_fits_nowhere_is_refused_before_it_is_allocated(context, monkeypatch):
    monkeypatch.setattr(context.device.adapter, "free_memory", lambda heap: MEBIBYTE)
    with pytest.raises(OhaoError, match="out of memory"):
        Pool(context.device).allocate(512 * MEBIBYTE)


def test_a_budget_that_is_not_a_number(monkeypatch):
    monkeypatch.setenv("OHAO_MEMORY", "2 GB")
    with pytest.raises(OhaoError, match="whole number of MiB"):
        Device()


def test_what_shaders_declare_is_within_the_minimum_limits():
    sources = [path.read_text() for path in source.SHADERS.rglob("*.*")]
    sizes = {size for text in sources for size in re.findall(r"local_size_\w = (\w+)", text)}
    named = vars(structs) | {"THREADS": PLAIN.rows * PLAIN.max_channels // 4}  # a convolution's
    group_size = max(int(named.get(size, size)) for size in sizes)
    assert group_size <= minimum.LIMITS["maxComputeWorkGroupInvocations"]
    assert structs.FRAME.size <= minimum.LIMITS["maxUniformBufferRange"]
    assert minimum.LIMITS["maxPushConstantsSize"] >= 4 * PUSH_CONSTANT_WORDS


def test_a_render_keeps_within_the_minimum_limits(monkeypatch):
    monkeypatch.setenv("OHAO_LIMITS", "minimum")
    limits, seen = minimum.LIMITS, set()
    ballot = np.array([0x20011, 64], "<u4").tobytes()  # SPIR-V: OpCapability GroupNonUniformBallot

    def check(function, arguments):
        seen.add(function)
        if function == "CreateImage":
            assert max(arguments[1]["extent"].values()) <= limits["maxImageDimension2D"]
            assert arguments[1]["format"] in minimum.FILTERED_FORMATS
        if function == "CreateShaderModule":
            assert ballot not in arguments[1]["pCode"]

    Driver(monkeypatch).watch = check
    scene, pixels = scenes.tiles(), np.ones((2, 5000, 4), np.float32)
    materials = {key: primitives.cutout(each, "wide") for key, each in scene.materials.items()}
    status, *_ = render_on(
        replace(scene, materials=materials, images={"wide": Image(pixels)}), "compute"
    )
    assert {"CreateImage", "CreateShaderModule"} <= seen
    assert "scaled down" in status.warnings[0].text
    image = status.passes["Combined"]
    np.testing.assert_allclose(scenes.tile_colors(image), list(scenes.COLORS.values()))

"""Kernels compile once for each structure, in parallel, and then come from the disk cache."""

import os
import threading
from dataclasses import replace

import numpy as np
import pytest

from rt_backend.gpu import pipelines, shaderc
from rt_backend.gpu.device import Device
from rt_backend.graph import kernel_groups
from rt_backend.graph.emit import Code
from rt_backend.scene import Material
from rt_backend.scene.node_tree import Tree
from rt_backend.util import disk_cache
from tests.support import scenes
from tests.support.node_trees import UV, emission, math, output


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("OHAO_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def compiles(monkeypatch):
    """One entry for each time that GLSL is compiled."""
    calls, real = [], shaderc._compiler
    monkeypatch.setattr(shaderc, "_compiler", lambda: calls.append(1) or real())
    return calls


def graph_tiles(*steps):
    def material(operation, value):
        nodes = {"uv": UV, "step": math(operation, "uv.UV", value), "glow": emission("step.Value")}
        return Material("M", Tree(nodes | {"end": output("glow.Emission")}), "NONE")

    materials = {key: material(*step) for key, step in zip(scenes.COLORS, steps, strict=True)}
    return replace(scenes.tiles(), materials=materials)


TWO_SHAPES = graph_tiles(("ADD", 0.2), ("ADD", 0.4), ("MAXIMUM", 0.6), ("MAXIMUM", 0.8))


@pytest.mark.parametrize("interactive", [False, True])
def test_materials_of_one_shape_share_a_kernel_and_new_values_compile_nothing(interactive):
    with scenes.open_renderer(interactive=interactive) as renderer:
        before = scenes.render_image(TWO_SHAPES, renderer)
        count = renderer.context.compiler.compiled
        assert len(renderer.path_tracer.wavefront.kernels.by_graph) == 2
        edited = graph_tiles(("MAXIMUM", 3), ("ADD", 0.1), ("ADD", 5), ("ADD", 7))
        assert not np.allclose(scenes.render_image(edited, renderer), before)
        assert renderer.context.compiler.compiled == count


def test_many_graphs_share_kernels_and_give_the_same_image(monkeypatch):
    scene = graph_tiles(("ADD", 0.2), ("MULTIPLY", 0.4), ("MAXIMUM", 0.6), ("MINIMUM", 0.3))
    expected = scenes.render_fresh(scene)
    monkeypatch.setattr(kernel_groups, "MAX_SINGLE_KERNELS", 2)
    with scenes.open_renderer() as renderer:
        np.testing.assert_array_equal(scenes.render_image(scene, renderer), expected)
        assert (
            len(set(renderer.path_tracer.wavefront.kernels.by_graph))
            < len(renderer.path_tracer.wavefront.kernels.by_graph)
            == 4
        )


def code_of(graph, traces_rays=False):
    return Code(graph, np.zeros(0, np.uint32), {}, 0, 0, traces_rays)


def test_a_graph_that_traces_rays_keeps_a_kernel_of_its_own():
    codes = [code_of(f"void run_graph() {{ {k}; }}", k % 2 == 0) for k in range(200)]
    places = kernel_groups.place_graphs(codes, share_kernels=True)
    assert all(places[code.kernel] == (code.kernel, 0, True) for code in codes[::2])
    assert not any(places[code.kernel].traces_rays for code in codes[1::2])
    assert len({places[code.kernel].source for code in codes[1::2]}) < 40


def test_one_more_graph_leaves_most_shared_kernels_as_they_were():
    def kernels(graphs):
        places = kernel_groups.place_graphs(map(code_of, graphs), share_kernels=True)
        return {place.source for place in places.values()}

    graphs = {f"void run_graph() {{ {k}; }}" for k in range(200)}
    assert len(kernels(graphs)) < 40
    assert len(kernels(graphs | {"void run_graph() { 10.5; }"}) - kernels(graphs)) <= 2


def test_kernels_compile_in_parallel(monkeypatch):
    meeting, real = threading.Barrier(2, timeout=60), pipelines.compile_glsl

    def compile_together(source, stage):
        if "run_graph" in source:
            meeting.wait()
        return real(source, stage)

    monkeypatch.setattr(os, "cpu_count", lambda: 2)
    monkeypatch.setattr(pipelines, "compile_glsl", compile_together)
    assert scenes.render_fresh(TWO_SHAPES).any()


def test_the_cache_is_used_and_a_corrupt_one_is_rebuilt(folder, compiles, monkeypatch):
    offered, create = [], Device.create

    def watch(device, kind, **fields):
        if kind == "PipelineCache":
            offered.append(fields["pInitialData"])
        return create(device, kind, **fields)

    def render():
        compiles.clear()
        offered.clear()
        return scenes.render_fresh(TWO_SHAPES), len(compiles), set(map(bool, offered))

    monkeypatch.setattr(Device, "create", watch)
    expected, kernels, has_drivers_cache = render()
    assert kernels > 2 and has_drivers_cache == {False}
    assert render()[1:] == (0, {True})

    corruptions = (lambda data: b"", lambda data: data[: len(data) // 2], lambda data: data[::-1])
    for k, path in enumerate(folder.iterdir()):
        path.write_bytes(corruptions[k % 3](path.read_bytes()))
    image, *work = render()
    np.testing.assert_array_equal(image, expected)
    assert work == [kernels, {False}]
    assert render()[1:] == (0, {True})


def test_a_cache_that_cannot_be_written_only_costs_time(folder):
    folder.write_text("a file is in the way")
    assert scenes.render_fresh(TWO_SHAPES).any()


def test_a_full_cache_evicts_only_the_least_recently_used(folder, monkeypatch):
    monkeypatch.setattr(disk_cache, "LARGEST_SIZE", 2500)
    for age, key in enumerate("abcd"):
        disk_cache.store(key, bytes(1000))
        os.utime(disk_cache._path(key), (age, age))
    (folder / "notes.txt").write_bytes(bytes(9000))
    os.utime(folder / "notes.txt", (0, 0))
    disk_cache.load("a")
    disk_cache.trim()
    assert [key for key in "abcd" if disk_cache.load(key)] == ["a", "d"]
    assert (folder / "notes.txt").exists()

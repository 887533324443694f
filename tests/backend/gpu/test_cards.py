"""The choice of a device and of its memory, on descriptions of cards that are not here."""

from dataclasses import replace
from itertools import permutations
from types import SimpleNamespace

import pytest

from rt_backend.device_scene import memory_plan
from rt_backend.device_scene.context import Context
from rt_backend.errors import DeviceLost
from rt_backend.gpu import device, selection
from rt_backend.gpu.adapter import Adapter
from rt_backend.gpu.budget import MEBIBYTE, Budget
from rt_backend.gpu.device import Device
from tests.support import cards
from tests.support.cards import ARC, DOZEN, GTX, GTX_16, IRIS_XE, LAVAPIPE, M1, RTX, RX_580, RYZEN

ANY_TYPE = 0xFFFFFFFF
TOO_OLD = replace(GTX, name="Vulkan 1.1", version=(1 << 22) | (1 << 12))


def names(value):
    return "+".join(each.name for each in value) if isinstance(value, tuple) else None


@pytest.mark.parametrize(
    "best_first",
    [
        (RTX, IRIS_XE),
        (GTX, RYZEN),
        (RTX, GTX),
        (ARC, IRIS_XE),
        (RX_580, RYZEN, DOZEN, LAVAPIPE, TOO_OLD),
    ],
    ids=names,
)
def test_the_best_device_comes_first(best_first):
    for listed in permutations(each.adapter() for each in best_first):
        ranked = sorted(listed, key=Adapter.rank)
        assert [each.name for each in ranked] == [each.name for each in best_first]


@pytest.mark.parametrize(
    ("ranked", "count"),
    [((RX_580, DOZEN), 1), ((RTX, GTX, IRIS_XE), 2), ((DOZEN, DOZEN, LAVAPIPE), 2)],
    ids=names,
)
def test_workers_count_each_card_once(ranked, count, monkeypatch):
    adapters = [each.adapter() for each in ranked]
    monkeypatch.setattr(selection.Instance, "adapters", lambda _: adapters)
    assert selection.count_best(selection.list_devices()) == count


@pytest.mark.parametrize(
    ("card", "route", "mebibytes"),
    [
        (RTX, "pipeline", 6000),
        (GTX, "compute", 11000),
        (ARC, "pipeline", 8000),
        (IRIS_XE, "compute", 8000),
        (RX_580, "compute", 7936),
        (RYZEN, "pipeline", 7600),
        (M1, "compute", 8192),
        (DOZEN, "compute", 8192),
    ],
    ids=lambda value: getattr(value, "name", None),
)
def test_memory_comes_from_the_heap_that_the_budget_measures(card, route, mebibytes):
    adapter = card.adapter()
    budget = Budget(adapter)
    assert selection.choose_routes(adapter, "auto")[0] == route
    assert 0.75 * mebibytes < budget.size / MEBIBYTE < mebibytes
    assert memory_plan.memory_for_film(budget) > 3840 * 2160 * 256, "a 4K frame needs no tiles"
    heap, _ = card.types[adapter.gpu_memory_type(ANY_TYPE)]
    assert card.heaps[heap] == mebibytes
    _, flags = card.types[adapter.mapped_memory_type(ANY_TYPE)]
    assert flags & cards.CACHED and flags & cards.MAPPED == cards.MAPPED
    heap, _ = card.types[adapter.host_memory_type(ANY_TYPE)]
    assert card.heaps[heap] == max(card.heaps)


def test_auto_prefers_compute_where_the_driver_traces_in_software():
    assert selection.choose_routes(GTX_16.adapter(), "auto") == ["compute", "pipeline"]
    assert selection.choose_routes(GTX_16.adapter(), "hardware") == ["pipeline"]
    assert selection.choose_routes(RTX.adapter(), "auto") == ["pipeline", "query", "compute"]


def test_an_image_that_the_large_heap_refuses_takes_another():
    assert RYZEN.adapter().gpu_memory_type(0b0101) == 0


def test_atomics_are_shared_only_with_maximal_reconvergence():
    assert RTX.adapter().has_subgroup_ballot and not RX_580.adapter().has_subgroup_ballot
    assert "VK_KHR_shader_maximal_reconvergence" in RTX.adapter().needs("pipeline").extensions


def test_a_ray_tracing_pipeline_shares_no_atomics():
    opened = Context(Device(route="pipeline", exact_route=True))
    try:
        rays = opened.source("state/queues.glsl", rays="node")
        assert "HAS_SUBGROUP_BALLOT (0" in rays
        assert "HAS_SUBGROUP_BALLOT (1" in opened.source("state/queues.glsl")
    finally:
        opened.close()


def test_metal_is_asked_for_swizzles():
    adapter = M1.adapter()
    needs = adapter.needs("compute")
    assert adapter.is_metal and "VK_KHR_portability_subset" in needs.extensions
    assert needs.chain().fields["sType"] == 1000163000


def test_amd_renders_on_a_queue_that_does_not_draw():
    assert [each.adapter().compute_queue_family() for each in (RX_580, RTX, IRIS_XE)] == [1, 0, 0]


def test_integrated_gpus_get_shorter_submissions():
    def work(card):
        return Device.for_one_submission(SimpleNamespace(adapter=card.adapter(), uuid=b""), 1600)

    assert [work(each) for each in (RTX, IRIS_XE, M1)] == [1600, 100, 100]


def test_submissions_are_shorter_after_a_reset(monkeypatch):
    def lost(_):
        raise DeviceLost

    monkeypatch.setattr(device, "_were_reset", set())
    first, second = Device(route="compute"), Device(route="compute")
    assert second.for_one_submission(1600) == 1600
    first.api.DeviceWaitIdle = lost
    first.close()
    assert second.for_one_submission(1600) == 100
    second.close()


@pytest.mark.parametrize(("is_supported", "textures"), [(True, 16384), (False, 1203)])
def test_a_low_limit_of_descriptors_is_passed_only_with_the_driver_s_leave(is_supported, textures):
    opened = Device(route="compute")
    ask = opened.api.GetDescriptorSetLayoutSupport

    def answer(handle, layout, support):
        ask(handle, layout, support)
        support.supported &= is_supported

    opened.limits["maxPerSetDescriptors"] = 1212
    opened.api.GetDescriptorSetLayoutSupport = answer
    context = Context(opened)
    context.close()
    assert context.bindings.texture_limit == textures

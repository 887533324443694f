"""Pools, acceleration structures and the instance table."""

from dataclasses import replace

import numpy as np
import pytest

from rt_backend import OhaoError
from rt_backend.audit.probe import Probe
from rt_backend.audit.rays import Surfaces, choose_rays
from rt_backend.gpu import acceleration
from rt_backend.gpu.api import new
from rt_backend.gpu.free_list import FreeList
from rt_backend.gpu.memory import Pool
from rt_backend.kernel.structs.denoising import REPROJECTION
from rt_backend.scene import Mesh, Object, primitives
from tests.support import scenes
from tests.support.scenes import ROUTES, open_renderer, render_fresh, render_image, with_object


@pytest.mark.parametrize("route", ROUTES)
def test_a_move_refits_and_a_new_count_rebuilds(route):
    scene = scenes.balls()
    moved = scene.objects["balls"].transforms.copy()
    moved[2, :, 3] += 0.3, -1.5, 0.8
    with open_renderer(route) as renderer:
        before, work = render_image(scene, renderer), renderer.context.work
        for edited, expected in (
            (
                with_object(scene, "balls", transforms=moved),
                {"tlas_refits": 1, "instance_patches": 1},
            ),
            (with_object(scene, "balls", transforms=moved[:4]), {"tlas_builds": 1}),
        ):
            work.clear()
            image = render_image(edited, renderer)
            assert +work == expected
            assert np.abs(image - before).max() > 0.1
            np.testing.assert_allclose(image, render_fresh(edited, route), atol=1e-6)


def test_a_tlas_that_has_decayed_is_rebuilt():
    scene = scenes.balls()
    far = scene.objects["balls"].transforms.copy()
    far[:, 0, 3] *= -10
    with open_renderer() as renderer:
        renderer.update(scene)
        renderer.update(with_object(scene, "balls", transforms=far))
        assert renderer.context.work["tlas_builds"] == 2


@pytest.fixture
def blas_sizes(monkeypatch):
    """The bytes that each BLAS keeps after `build_all`."""
    sizes, build = [], acceleration.Builder.build_all

    def recorded(builder, wanted):
        built = build(builder, wanted)
        sizes.extend(each.memory.size for each in built)
        return built

    monkeypatch.setattr(acceleration.Builder, "build_all", recorded)
    return sizes


@pytest.mark.parametrize("route", ["pipeline", "query"])
def test_compaction_frees_memory_and_keeps_the_hits(route, blas_sizes, monkeypatch):
    def trace():
        with open_renderer(route) as renderer:
            probe = Probe(renderer, scenes.balls())
            return probe.trace(
                choose_rays(Surfaces(renderer.device_scene), scenes.balls().camera, 2000)
            ).hits

    # A software driver's build size may be exact already, so pad it as a GPU's driver does.
    padding, plan = 1 << 20, acceleration.Builder._plan

    def padded(*arguments, **options):
        job = plan(*arguments, **options)
        return replace(job, size=job.size + padding)

    monkeypatch.setattr(acceleration.Builder, "_plan", padded)
    compacted = trace()
    assert len(blas_sizes) == 2 and max(blas_sizes) < padding
    monkeypatch.setattr(
        acceleration.Builder, "build_all", lambda self, wanted: list(map(self.build, wanted))
    )
    loose = trace()
    assert np.count_nonzero(loose["instance"] < 7) > 1000
    np.testing.assert_array_equal(compacted, loose)


def test_builds_are_batched(blas_sizes):
    scene = scenes.balls()
    meshes = {str(k): primitives.ball(3) for k in range(200)}
    objects = {
        key: Object(key, key, ("grey",), primitives.placed((int(key), 0, 0))) for key in meshes
    }
    with open_renderer("query") as renderer:
        renderer.update(replace(scene, meshes=meshes, objects=objects))
        assert len(blas_sizes) == 200
        assert renderer.context.stream.submissions <= 3


@pytest.mark.parametrize("route", ["query", "compute"])
def test_a_freed_mesh_s_memory_is_reused(route):
    scene = scenes.balls()
    with open_renderer(route) as renderer:
        meshes, addresses, usage = renderer.device_scene.meshes, set(), set()
        structures = (
            renderer.device_scene.route.memory
            if route == "compute"
            else renderer.device_scene.route.builder.memory
        )
        render_image(scene, renderer)
        for key in "abc":
            swapped = replace(scene, meshes=scene.meshes | {key: primitives.ball(40)})
            render_image(with_object(swapped, "balls", mesh=key), renderer)
            mesh = meshes.resident[key]
            addresses.add((mesh.row, mesh.position_range.address, mesh.index_range.address))
            pools = meshes.position_pool, meshes.shared.pool, structures
            usage.add(tuple(pool.used for pool in pools))
        assert len(addresses) == len(usage) == 1


@pytest.mark.parametrize("route", ROUTES)
def test_hiding_an_object_changes_no_other_s_material(route):
    scene, colors = scenes.tiles(), np.array(list(scenes.COLORS.values()))
    with open_renderer(route) as renderer:
        for index, name in enumerate(scenes.COLORS):
            removed = replace(scene, objects={k: v for k, v in scene.objects.items() if k != name})
            expected = colors * (np.arange(4) != index)[:, None]
            for edited in (with_object(scene, name, visibility=0), removed):
                np.testing.assert_allclose(
                    scenes.tile_colors(render_image(edited, renderer)), expected
                )


@pytest.mark.parametrize("route", ROUTES)
def test_flat_collapsed_and_broken_geometry(route):
    scene = scenes.tiles()
    tile = primitives.grid(1)
    broken = Mesh(
        np.vstack([tile.positions, [[0, np.nan, 1], [np.inf, 0, 1]]]).astype("f4"),
        np.vstack([tile.triangles, [[0, 1, 4], [2, 5, 3]]]).astype("u4"),
    )
    scene = replace(scene, meshes=scene.meshes | {"ball": primitives.ball(8), "broken": broken})
    scene = with_object(
        scene, "red", mesh="ball", transforms=primitives.placed((-3, 0, 0), (1, 1, 0))
    )
    scene = with_object(scene, "green", transforms=primitives.placed((-1, 0, 0), (1, 0, 0)))
    scene = with_object(scene, "blue", transforms=primitives.placed((1, 0, np.nan)))
    scene = with_object(scene, "white", mesh="broken")
    expected = [(1, 0, 0), (0, 0, 0), (0, 0, 0), (1, 1, 1)]
    np.testing.assert_allclose(scenes.tile_colors(render_fresh(scene, route)), expected)


def test_a_custom_index_cannot_spill_into_the_mask():
    one = np.ones(1, int)
    records = acceleration.instance_records(
        primitives.placed(), one * (2**24 - 1), one, one, one, one
    )
    assert records["index_and_mask"] == 0x01FFFFFF
    with pytest.raises(OhaoError, match="16,777,216 instances"):
        acceleration.instance_records(primitives.placed(), one * 2**24, one, one, one, one)


def test_small_arrays_are_stored_together_and_freed_one_by_one(context):
    stream, pool = context.stream, Pool(context.device)
    arrays = [np.arange(count, dtype="u4") + count for count in (3, 8, 100_000, 1, 77)]
    stored = stream.store_all(pool, arrays)
    arrays[1] = arrays[1][::-1]
    stream.upload(stored[1], arrays[1])
    for array, buffer_range in zip(arrays, stored, strict=True):
        np.testing.assert_array_equal(stream.download(buffer_range, array.dtype, len(array)), array)
        buffer_range.free()
    assert pool.used == 0


@pytest.mark.parametrize("sizes", [[256] * 20_000, [40 << 20]], ids=["small", "large"])
def test_an_item_past_any_array_is_still_in_its_buffer(context, sizes):
    device, pool, needs = context.device, Pool(context.device), new("VkMemoryRequirements")
    for each in [pool.allocate(size) for size in sizes]:
        device.api.GetBufferMemoryRequirements(device.handle, each.buffer, needs)
        assert each.offset + each.size + REPROJECTION.size <= needs.size
        each.free()


def test_free_ranges_merge_and_align():
    ranges = FreeList(100)
    offsets = [ranges.take(30, 8, base=4) for _ in range(4)]
    assert offsets == [4, 36, 68, None]
    for offset in (4, 68, 36):
        ranges.give_back(offset, 30)
    assert ranges.take(100, 1) == 0

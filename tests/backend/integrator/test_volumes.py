"""Media against values that are known exactly. One scene has them all, so that it compiles once."""

from dataclasses import replace
from unittest.mock import patch

import bpy
import numpy as np
import pytest

from rt_backend import load, save
from rt_backend.scene import Passes, primitives
from tests.support import scenes
from tests.support.blender import converted
from tests.support.scenes import open_renderer, render_image
from tests.support.viewports import Window
from tests.support.voxels import volume_from
from tools import scene_kit as kit

N = kit.N
ABSORPTION = np.array([0.2, 0.5, 1.0])


def absorbing(density=1):
    return kit.material(Volume=N.VolumeAbsorption(tuple(1 - ABSORPTION), density))


def build_scene():
    """Each object fills the cube from -1 to 1, under a white sky."""
    kit.camera()
    kit.world((1, 1, 1))
    ramp = N.Math(N.SeparateXYZ(N.TexCoord()["Object"])["Z"], 1, operation="ADD")
    for name, surface in {
        "uniform": absorbing(),
        "twin": absorbing(),
        "ramp": absorbing(ramp),
        "glow": N.VolumeCoefficients(tuple(ABSORPTION), (0, 0, 0), Emission_Coefficients=(2, 2, 2)),
        "fog": N.VolumeScatter((1, 0.6, 0.3), 2, 0.5),
        "cloud": N.VolumeScatter((1, 0.6, 0.3), ramp, -0.3),
    }.items():
        is_node = isinstance(surface, kit.Node)
        kit.shape("cube", kit.material(Volume=surface) if is_node else surface, name=name)
    grid = volume_from(absorbing(N.VolumeInfo()["Density"]), density=np.full((20, 20, 20), 0.5))
    kit.place(grid, name="grid")


@pytest.fixture(scope="module")
def stock(tmp_path_factory):
    """The scene with every medium, saved to a snapshot and loaded again."""
    folder = tmp_path_factory.mktemp("volumes")
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    with patch("tempfile.tempdir", str(folder)):
        build_scene()
        save(converted(), folder / "stock.ohao")
    scene, view = load(folder / "stock.ohao"), scenes.from_above(8, 128)
    return replace(
        scene,
        camera=replace(view.camera, window=(-0.4, -0.4, 0.4, 0.4)),
        film=replace(view.film, passes=Passes(("Emission", "Volume Direct", "Volume Indirect"))),
        sampling=replace(view.sampling, max_bounces=200, volume_bounces=200),
    )


@pytest.fixture(scope="module")
def renderer():
    with open_renderer() as opened:
        yield opened


def showing(scene, **transforms):
    objects = {
        key: replace(each, transforms=transforms[each.name], random=None)
        if each.name in transforms
        else replace(each, visibility=0)
        for key, each in scene.objects.items()
    }
    return replace(scene, objects=objects)


def color_of(scene, renderer):
    return render_image(scene, renderer)[..., :3].mean((0, 1))


def stacked(*heights):
    return np.concatenate([primitives.placed((0, 0, height)) for height in heights])


@pytest.mark.parametrize(
    ("transforms", "depth"),
    [
        ({"uniform": stacked(0)}, 2),
        ({"uniform": primitives.placed(scale=(-1, 1, 0.25))}, 0.5),
        ({"uniform": stacked(0), "twin": stacked(0)}, 4),
        ({"uniform": stacked(0, 2, 2.5)}, 6),
        ({"uniform": stacked(10.5)}, 0.4),  # from where the camera clips
        ({"ramp": stacked(0)}, 2),
        ({"ramp": primitives.placed(scale=0.5), "uniform": stacked(1)}, 3),
        ({"grid": stacked(0)}, 1),
        ({"grid": primitives.placed(scale=3)}, 1),
    ],
    ids=[
        "uniform",
        "mirrored",
        "twins",
        "instances",
        "inside",
        "ramp",
        "overlap",
        "grid",
        "scaled",
    ],
)
def test_light_fades_by_beer_and_lambert_s_law(stock, renderer, transforms, depth):
    color = color_of(showing(stock, **transforms), renderer)
    np.testing.assert_allclose(color, np.exp(-depth * ABSORPTION), rtol=0.01, atol=0.001)


def test_emission_is_attenuated_by_its_own_medium(stock, renderer):
    passed = np.exp(-2 * ABSORPTION)
    glow = 2 * (1 - passed) / ABSORPTION
    color = color_of(showing(stock, glow=stacked(0)), renderer)
    np.testing.assert_allclose(color, passed + glow, 1e-3)
    np.testing.assert_allclose(renderer.passes()["Emission"].mean((0, 1)), glow, 1e-3)


@pytest.mark.parametrize(("name", "depth"), [("fog", 4), ("cloud", 2)])
def test_what_only_scatters_vanishes_in_a_white_furnace(stock, renderer, name, depth):
    color = color_of(showing(stock, **{name: stacked(0)}), renderer)
    np.testing.assert_allclose(color, 1, atol=0.03)
    passes = renderer.passes()
    scattered = (passes["Volume Direct"] + passes["Volume Indirect"]).mean((0, 1))
    np.testing.assert_allclose(color - scattered, np.exp(-depth * np.r_[1, 0.6, 0.3]), atol=0.015)


def test_in_a_viewport_a_medium_follows_its_object_without_another_majorant_bake(stock):
    scene = showing(stock, ramp=primitives.placed((5, 0, 0)), grid=primitives.placed((-5, 0, 0)))
    key = next(key for key, each in scene.objects.items() if each.name == "ramp")
    with open_renderer(interactive=True) as renderer:
        np.testing.assert_allclose(color_of(scene, renderer), 1, 1e-5)
        before = renderer.context.work.copy()
        color = color_of(scenes.with_object(scene, key, transforms=stacked(0)), renderer)
    np.testing.assert_allclose(color, np.exp(-2 * ABSORPTION), 0.01)
    for counter in ("majorant_bakes", "grid_uploads"):
        assert renderer.context.work[counter] == before[counter] > 0


def test_a_final_render_bakes_a_moved_medium_again_and_once_for_its_copies(stock, renderer):
    scene = showing(stock, grid=primitives.placed((-5, 0, 0)))
    key = next(key for key, each in scene.objects.items() if each.name == "grid")
    copy = replace(scene.objects[key], transforms=primitives.placed((5, 0, 0)))
    scene = replace(scene, objects=scene.objects | {"copy": copy})
    renderer.update(scene)
    before = renderer.context.work.copy()
    renderer.update(scene := scenes.with_object(scene, key, transforms=stacked(0)))
    renderer.update(scenes.with_object(scene, "copy", transforms=primitives.placed((6, 0, 0))))
    added = renderer.context.work - before
    assert (added["majorant_bakes"], added["grid_uploads"]) == (1, 0)


def test_other_scenes_have_no_stages_or_state_for_media():
    with open_renderer() as renderer:
        renderer.update(scenes.tiles())
        wavefront = renderer.path_tracer.wavefront
        assert not any("volume" in stage.name for stage in wavefront.kernels.by_stage)
        for name in ("volume_states", "volume_stacks", "walks"):
            assert wavefront.state.arrays[name].size < wavefront.state.capacity


@pytest.mark.slow
def test_the_viewport_follows_edits(empty_scene):
    def seen(depth):
        image = window.finish().frame.image
        color = image[..., :3].mean((0, 1))
        np.testing.assert_allclose(color, np.exp(-depth * ABSORPTION), 0.03)
        with window.viewport.viewport_render.thread.renderer_cache.acquire() as renderer:
            return renderer.context.compiler.compiled

    kit.world((1, 1, 1))
    kit.camera((0, 0, 100), (0, 0, 0), lens=5000)
    kit.assign(kit.scene().cycles, preview_samples=16, use_preview_denoising=False)
    surface = absorbing(N.Math(N.VolumeInfo()["Density"], 1, operation="MULTIPLY"))
    smoke = kit.place(volume_from(surface, density=np.full((20, 20, 20), 0.5)))
    window = Window(16, 16)
    compiled = seen(1)
    surface.node_tree.nodes["Math"].inputs[1].default_value = 2
    assert seen(2) == compiled
    smoke.location.x = 5
    assert seen(0) == compiled
    smoke.location.x = 0
    smoke.data = volume_from(surface, density=np.full((20, 20, 20), 0.125))
    seen(0.5)
    smoke.hide_set(True)
    seen(0)
    window.close()

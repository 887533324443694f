"""Render passes, without Blender."""

import json
from dataclasses import replace

import numpy as np
import OpenEXR
import pytest

import rt_backend
from rt_backend import cli
from rt_backend.film.cryptomatte import cryptomatte_id
from rt_backend.film.pass_layout import PassLayout
from rt_backend.film.passes import BUILT_IN
from rt_backend.kernel.structs import BatchKind
from rt_backend.scene import Denoising, Passes, Shutter, primitives
from tests.support import scenes


def asking(scene, *names, **more):
    return replace(scene, film=replace(scene.film, passes=Passes(names, **more)))


def sliding_tiles():
    """The red tile moves a pixel to the right in one frame, and then two pixels up."""
    keys = np.stack([primitives.placed(at) for at in ((-3.5, 0, 0), (-3, 0, 0), (-3, 1, 0))], 1)
    return scenes.with_object(scenes.tiles(), "red", motion=keys, pass_index=7, light_group="key")


@pytest.fixture(scope="module")
def exr(tmp_path_factory):
    """Every pass there is, through a snapshot and the command line."""
    folder = tmp_path_factory.mktemp("passes")
    more = {"aovs": (("wear", "VALUE"),), "light_groups": ("key",), "mattes": ("Object",)}
    rt_backend.save(asking(sliding_tiles(), *BUILT_IN, **more), folder / "a.ohao")
    assert cli.main(["render", str(folder / "a.ohao"), "-o", str(folder / "a.exr")]) == 0
    return OpenEXR.File(str(folder / "a.exr"), separate_channels=True)


def channels(exr, name, letters, at=(7, 2)):
    return [exr.channels()[f"ViewLayer.{name}.{each}"].pixels[at] for each in letters]


def test_the_command_line_writes_every_pass_under_cycles_names(exr):
    written = {name.split(".")[1] for name in exr.channels()}
    layers = {f"CryptoObject0{layer}" for layer in range(3)}
    assert written == {"Combined", "Combined_key", "wear", *BUILT_IN, *layers}
    assert all(np.isfinite(each.pixels).all() for each in exr.channels().values())


@pytest.mark.parametrize(
    ("name", "letters", "on_red", "on_nothing"),
    [
        ("Combined", "RGBA", (1, 0, 0, 1), (0, 0, 0, 1)),
        ("Emission", "RGB", (1, 0, 0), (0, 0, 0)),
        ("Combined_key", "RGB", (1, 0, 0), (0, 0, 0)),
        ("Depth", "Z", (10,), (1e10,)),
        ("Mist", "Z", (0.04,), (1,)),
        ("Position", "XYZ", (-2.75, 0.25, 0), (0, 0, 0)),
        ("Normal", "XYZ", (0, 0, 1), (0, 0, 0)),
        ("Vector", "XYZW", (-1, 0, 0, -2), (0, 0, 0, 0)),
        ("Object Index", "X", (7,), (0,)),
        ("CryptoObject00", "rgba", (cryptomatte_id("red"), 1, 0, 0), (0, 0, 0, 0)),
    ],
)
def test_a_pass_holds_the_right_values(exr, name, letters, on_red, on_nothing):
    assert channels(exr, name, letters) == pytest.approx(on_red, abs=1e-4)
    assert channels(exr, name, letters, at=(0, 0)) == pytest.approx(on_nothing)


def test_render_time_shares_the_time_of_sampling_by_rays(exr):
    time = exr.channels()["ViewLayer.Render Time.X"].pixels
    # Ambient Occlusion and Shadow Catcher each trace the camera ray again. A tile adds one ray.
    assert time[7, 2] / time[0, 0] == pytest.approx(4 / 3)


def test_render_time_adds_up_to_the_time_of_sampling_and_survives_a_checkpoint():
    scene = asking(sliding_tiles(), "Render Time")
    with scenes.open_renderer() as renderer:
        renderer.update(scene)
        *_, progress = renderer.run()
        total, state = renderer.passes()["Render Time"].sum(), renderer.state()
        assert 0 < total <= 1000 * progress.seconds
        renderer.update(scene)
        renderer.restore(scene.sampling.samples, *state)
        renderer.path_tracer.buffers.add_time(2)
        assert renderer.passes()["Render Time"].sum() == pytest.approx(total + 2000, rel=1e-4)


def test_the_file_has_cryptomattes_manifest(exr):
    (manifest,) = (value for key, value in exr.header().items() if key.endswith("/manifest"))
    assert json.loads(manifest).keys() == scenes.COLORS.keys()
    assert cryptomatte_id("torus") == np.uint32(4053562365).view("f4")  # from the reference's tests


def test_a_pass_that_is_off_costs_nothing():
    plain, with_depth = PassLayout(scenes.tiles()), PassLayout(asking(scenes.tiles(), "Depth"))
    assert (plain.pass_data.size, plain.pass_buffers, plain.batch_kinds) == (
        0,
        [],
        [BatchKind.IMAGE],
    )
    assert [each.field for each in with_depth.pass_buffers] == ["depth"]
    base = replace(scenes.tiles(), denoising=Denoising(True, "RGB"))
    assert PassLayout(asking(base, "Noisy Image")).pass_data.glsl == plain.pass_data.glsl


@pytest.mark.slow
def test_passes_leave_the_image_alone_and_can_be_switched_off_again():
    scene = scenes.balls()
    with scenes.open_renderer(interactive=True) as renderer:
        plain = scenes.render_image(scene, renderer)
        lit = scenes.render_image(asking(scene, "Diffuse Direct", "Ambient Occlusion"), renderer)
        assert renderer.path_tracer.buffers.uniforms["pass_buffer_count"] == 3
        np.testing.assert_allclose(lit, plain, atol=1e-5)
        np.testing.assert_array_equal(scenes.render_image(scene, renderer), plain)
        assert renderer.path_tracer.buffers.uniforms["pass_buffer_count"] == 0


@pytest.mark.slow
def test_motion_blur_empties_the_vector_pass():
    scene = replace(asking(sliding_tiles(), "Vector"), shutter=Shutter())
    assert not rt_backend.render_passes(scene)["Vector"].any()

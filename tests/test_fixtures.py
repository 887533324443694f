"""Every later version must open the files that earlier ones wrote."""

from pathlib import Path

import bpy
import numpy as np
import pytest

import rt_backend
from ohao_blender.export import convert_for_render
from rt_backend.graph.compiler import compile_material
from rt_backend.materials import uses_of
from rt_backend.snapshot import VERSION

from . import damage

every_version = pytest.mark.parametrize(
    "stem", [Path(__file__).with_name("fixtures") / f"version-{k + 1}" for k in range(VERSION)]
)


def opacities(scene):
    return {each.name: each.opacity for each in scene.objects.values() if each.opacity != "AUTO"}


@every_version
def test_a_kept_snapshot_still_opens(stem):
    scene = rt_backend.load(f"{stem}.ohao")
    assert opacities(scene) == {"Leaf": "ALPHA", "Ball": "OPAQUE"}
    parts = {field.partition(".")[0] for field in damage.places(scene)}
    assert {"Strands", "Grid", "Deformation", "Image", "TiledImage", "Lamp", "World"} <= parts
    assert "Diffuse Direct" in scene.film.passes.names
    for use, material in uses_of(scene).items():
        assert not compile_material(material, scene.color_space, use.target).warnings


@every_version
@pytest.mark.slow
@pytest.mark.filterwarnings("error::UserWarning")
def test_a_kept_snapshot_still_renders_as_cycles_did(stem):
    scene = rt_backend.load(f"{stem}.ohao")
    ours, theirs = (
        picture.reshape(4, 4, 4, 4, 4).mean((1, 3))
        for picture in (rt_backend.render(scene), np.load(f"{stem}-cycles.npy"))
    )
    np.testing.assert_allclose(ours, theirs, rtol=0.05, atol=0.005)


@every_version
@pytest.mark.usefixtures("empty_scene")
def test_a_kept_blend_file_still_has_its_settings(stem):
    bpy.ops.wm.open_mainfile(filepath=f"{stem}.blend", use_scripts=False)
    assert bpy.context.scene.render.engine == "OHAO"
    assert opacities(convert_for_render(bpy.context.scene)) == {"Leaf": "ALPHA", "Ball": "OPAQUE"}

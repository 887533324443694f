"""Every one of Cycles' settings is honoured, or has no effect."""

from operator import attrgetter

import bpy
import pytest

from ohao_blender import convert
from ohao_blender.conversion.motion.interval import Interval
from ohao_blender.conversion.settings import render
from tests.support.drawing import context_for
from tools import settings_table
from tools.settings_table import classes_of, cycles_properties


@pytest.fixture(autouse=True)
def factory_scene():
    bpy.ops.wm.read_factory_settings()


def converted():
    return convert(bpy.context.evaluated_depsgraph_get())


def nudge(path):
    """Changes a setting. Returns a function that undoes the change."""
    group, _, name = path.rpartition(".")
    context = context_for(bpy.data.objects["Light" if group.startswith("light") else "Cube"])
    owner = attrgetter(group)(context)
    about, old = owner.bl_rna.properties[name], getattr(owner, name)
    if about.type == "ENUM":
        new = next(each for each in about.enum_items.keys() if each != old)  # noqa: SIM118
    else:
        new = not old if about.type == "BOOLEAN" else old // 2 if about.type == "INT" else old / 2
    setattr(owner, name, 1 if new == old else new)
    owner.id_data.update_tag()
    return lambda: setattr(owner, name, old)


def test_every_setting_has_exactly_one_class():
    found = {path: classes_of(path) for path in cycles_properties()}
    assert len(found) > 250
    assert {path: classes for path, classes in found.items() if len(classes) != 1} == {}


def test_no_reason_names_a_setting_that_is_gone():
    given = {about for path in cycles_properties() for _, about in classes_of(path)}
    assert given >= {*settings_table.NO_EFFECT, *settings_table.IN_BLENDERS_PANELS}


def test_the_manual_is_up_to_date():
    written = settings_table.PAGE.read_text(encoding="utf-8")
    assert written == settings_table.page(), "run `./dev run python -m tools.settings_table`"


def test_each_honoured_setting_of_sampling_film_and_passes_reaches_the_renderer():
    scene, layer = bpy.context.scene, bpy.context.view_layer
    scene.render.film_transparent = scene.cycles.film_transparent_glass = True
    scene.cycles.use_fast_gi = True
    scene.cycles.use_preview_denoising = layer.cycles.denoising_store_passes = True

    def state():
        made, depsgraph = converted(), bpy.context.evaluated_depsgraph_get()
        views = [
            read(scene, layer, is_viewport=True) for read in (render.sampling, render.denoising)
        ]
        return made.sampling, made.film, made.denoising, views, Interval.of(depsgraph)

    places = "Render > Sampling", "Render > Light Paths", "Render > Film", "View Layer > Passes"
    paths = [
        path
        for path, about in cycles_properties().items()
        if about.type != "COLLECTION" and classes_of(path)[0][1].startswith(places)
    ]
    before, ignored = state(), []
    for path in paths:
        undo = nudge(path)
        if state() == before:
            ignored.append(path)
        undo()
    assert len(paths) > 60
    # The sample subset is off, and no layer has samples of its own.
    idle = "sample_offset", "sample_subset_length", "use_layer_samples"
    by_blender = ["view_layer.use_pass_combined", "view_layer.use_pass_grease_pencil"]
    assert sorted(ignored) == sorted([f"scene.cycles.{name}" for name in idle] + by_blender)

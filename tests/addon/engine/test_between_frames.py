"""A background animation keeps Blender's depsgraph, and converts as it would with new ones."""

from dataclasses import replace
from unittest.mock import Mock

import bpy
import pytest

from ohao_blender.engine import between_frames, final, lookahead
from rt_backend.jobs.renderer_cache import RendererCache
from rt_backend.jobs.status import Status
from tests.parity.scenes import GROUPS
from tests.support import generic_edits, kept_state, stepping
from tests.support.stepping import FRAMES, new_file
from tools import scene_kit as kit

pytestmark = pytest.mark.usefixtures("empty_scene")


@pytest.fixture
def animate(monkeypatch, tmp_path):
    """Renders nothing. Returns the converted scenes, and whether all had the same engine."""

    def note(engine, _depsgraph, ahead, scene):
        frames.append((scene, engine))
        ahead.follow(ahead.job_for(scene), Status(has_spare_memory=True, is_done=True))
        engine.end_result(engine.begin_result(0, 0, 1, 1))  # Freestyle needs pixels to draw on

    def run():
        frames.clear()
        scene = kit.assign(kit.scene(), frame_start=1, frame_end=FRAMES)
        kit.assign(scene.render, engine="OHAO", filepath=f"{tmp_path}/", resolution_percentage=10)
        bpy.ops.render.render(animation=True)
        scenes, engines = zip(*frames, strict=True)
        scene.render.use_persistent_data = False
        with pytest.raises(ReferenceError):
            engines[-1].is_animation  # noqa: B018
        return scenes, all(each is engines[0] for each in engines)

    frames = []
    monkeypatch.setattr(final, "_render_view", note)
    monkeypatch.setattr(lookahead, "Job", Mock())
    monkeypatch.setattr(lookahead, "_SAMPLING_FOR_A_CONVERSION", -1)
    monkeypatch.setattr(RendererCache, "open_early", lambda _: None)
    return run


def differences_from_new_depsgraphs(animate, start=lambda: None, persistent_data=False):
    def contents(scene, model):
        """Without the keys, of which each new file has others."""
        seen = kept_state.visible_contents(scene, model)
        if persistent_data:
            return seen
        return replace(seen, objects=[*seen.objects.values()], lamps=[*seen.lamps.values()])

    start()
    kit.scene().render.use_persistent_data = persistent_data
    kept, _ = animate()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(between_frames, "is_undisturbed", lambda *_: False)
        start()
        new, _ = animate()
    return list(kept_state.differences([*map(contents, kept, new)], [*map(contents, new, new)]))


def test_only_an_animation_keeps_it(animate):
    kit.camera()
    assert animate()[1]
    bpy.ops.render.render()  # would need a display, had the engine gone on asking for it


def second_layer():
    kit.scene().view_layers.new("Second")


def second_scene():
    bpy.data.scenes.new("Second")


def freestyle():
    kit.scene().render.use_freestyle = True


@pytest.mark.parametrize("add", [second_layer, second_scene, freestyle])
def test_it_is_not_kept_where_more_may_render(animate, add):
    kit.camera()
    add()
    assert not animate()[1]


@pytest.mark.parametrize("event", ["frame_change_pre", "render_pre", "render_post", "render_write"])
def test_a_handlers_edit_shows_though_it_tells_no_depsgraph(animate, event):
    def lift(*_):
        heights.append(len(heights) + 1.0)
        mesh.vertices.foreach_set("co", [heights[-1]] * 3 * len(mesh.vertices))

    kit.camera()
    heights, mesh = [], kit.shape("plane").data
    getattr(bpy.app.handlers, event).append(lift)
    try:
        scenes, _ = animate()
    finally:
        getattr(bpy.app.handlers, event).remove(lift)
    assert len({each.positions[0, 2] for s in scenes for each in s.meshes.values()}) == FRAMES


@pytest.mark.parametrize("motion_blur", [False, True])
@pytest.mark.parametrize(
    "name", ["cloth", "soft_body", "rigid_body", "particles", "simulation_zone", "blinking"]
)
def test_what_blender_steps_from_frame_to_frame(animate, name, motion_blur):
    def build():
        new_file()  # with empty caches
        kit.camera()
        kit.scene().render.use_motion_blur = motion_blur
        getattr(stepping, name)()

    assert differences_from_new_depsgraphs(animate, build) == []


@pytest.mark.slow
@pytest.mark.parametrize("group", GROUPS)
@pytest.mark.parametrize("persistent_data", [False, True])
def test_the_parity_scenes(animate, group, persistent_data):
    faults = {}
    for case in kept_state.cases([group]):
        new_file()
        case.build()
        generic_edits.animate()
        if between_frames.is_undisturbed(Mock(is_animation=True), kit.scene()):
            faults[case.name] = differences_from_new_depsgraphs(
                animate, persistent_data=persistent_data
            )
    assert faults and not {name: each for name, each in faults.items() if each}

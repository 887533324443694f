"""An animation's next frame is started early, and is the same for it."""

import shutil

import bpy
import numpy as np
import pytest

from ohao_blender import compat
from ohao_blender.conversion.converter import Converter
from ohao_blender.engine import final, lookahead
from rt_backend.errors import OhaoError
from rt_backend.jobs.renderer_cache import wait_until_freed
from tests.support import stepping
from tools import scene_kit as kit

N = kit.N
pytestmark = pytest.mark.usefixtures("empty_scene")


@pytest.fixture
def jobs(monkeypatch):
    """Each that is started, and the frame that Blender is at then."""

    class Noted(lookahead.Job):
        def __init__(self, *arguments, **options):
            started.append((kit.scene().frame_current, self))
            super().__init__(*arguments, **options)

    started = []
    monkeypatch.setattr(lookahead, "Job", Noted)
    monkeypatch.setattr(lookahead, "_SAMPLING_FOR_A_CONVERSION", 0)
    return started


def frames(folder):
    stepping.set_up_render(folder)
    try:
        bpy.ops.render.render(animation=True)
    finally:
        wait_until_freed()
    return stepping.saved_frames()


@pytest.mark.parametrize(
    ("name", "kept", "motion_blur"),
    [
        ("twisting", "depsgraph", False),
        ("twisting", "persistent data", False),
        ("twisting", "persistent data", True),
        ("twisting", "nothing", True),
        ("blinking", "depsgraph", True),
        ("blinking", "persistent data", False),
        ("simulation_zone", "depsgraph", False),
        ("simulation_zone", "nothing", False),
    ],
)
def test_the_frames_are_the_same(tmp_path, monkeypatch, jobs, name, kept, motion_blur):
    def build():
        kit.camera()
        kit.world((1, 1, 1))
        getattr(stepping, name)()
        return kit.assign(kit.scene().render, use_motion_blur=motion_blur)

    build().use_persistent_data = kept == "persistent data"
    monkeypatch.setattr(compat, "KEEPS_DEPSGRAPH_ON_REQUEST", kept == "depsgraph")
    early = frames(tmp_path / "early")
    if name == "twisting":
        assert [frame for frame, _ in jobs] == [1, 2, 2, 3]
    monkeypatch.setattr(lookahead, "_SAMPLING_FOR_A_CONVERSION", np.inf)
    jobs.clear()
    stepping.new_file()
    build()
    np.testing.assert_allclose(early, frames(tmp_path / "in_turn"), rtol=1e-5)
    assert [frame for frame, _ in jobs] == [1, 2, 3, 4]


@pytest.mark.parametrize(
    ("event", "starts"),
    [("render_pre", [1, 2, 2, 3, 3, 4]), ("frame_change_post", [1, 2, 3, 4])],
)
def test_a_handlers_edit_shows_in_its_frame(tmp_path, jobs, event, starts):
    def brighten(scene, *_):
        background.default_value = scene.frame_current

    kit.camera()
    kit.world((1, 1, 1))
    background = kit.scene().world.node_tree.nodes["Background"].inputs["Strength"]
    getattr(bpy.app.handlers, event).append(brighten)
    try:
        reds = frames(tmp_path)[:, 0]
    finally:
        getattr(bpy.app.handlers, event).remove(brighten)
    np.testing.assert_allclose(reds, (1, 2, 3, 4), rtol=1e-4)
    assert [frame for frame, _ in jobs] == starts


def test_a_file_that_is_saved_after_the_start_shows(tmp_path, monkeypatch, jobs):
    def repainting(*arguments):
        yield from deliver(*arguments)
        if arguments[-1] and kit.scene().frame_current == 2:
            shutil.copyfile(green, image.filepath)

    image, deliver = kit.image(np.ones((4, 4, 4)), pack=False), final.deliver_in_bands
    kit.chart([N.TexImage(image=image)])[0].scale = 4, 4, 4
    green = kit.save_image(np.tile((0, 1, 0, 1), (4, 4, 1)), kit.scratch("green.png"))
    monkeypatch.setattr(final, "deliver_in_bands", repainting)
    reds = frames(tmp_path)[:, ::4].mean(1)
    np.testing.assert_allclose(reds, (1, 1, 0, 0), atol=1e-4)
    assert [frame for frame, _ in jobs] == [1, 2, 2, 3, 3]


def test_a_frame_is_delivered_in_the_pauses_of_the_next(tmp_path, monkeypatch, jobs):
    def give_way(job):
        given.add((kit.scene().frame_current, [each for _, each in jobs].index(job) + 1))

    kit.camera()
    given = set()
    monkeypatch.setattr(lookahead.Job, "give_way", give_way)
    frames(tmp_path)
    assert given >= {(1, 1), (2, 3), (3, 4), (4, 4)}


def test_a_new_kind_of_object_starts_to_compile_in_the_frame_before(tmp_path, monkeypatch, jobs):
    kit.camera()
    lamp, told = kit.lamp("POINT", 10, (0, 0, 1)), []
    lamp.driver_add("hide_render").driver.expression = "frame < 4"
    monkeypatch.setattr(lookahead.Job, "compile_ahead", lambda _, scene: told.append(scene))
    frames(tmp_path)
    assert [len(each.lamps) for each in told] == [0, 1]


@pytest.mark.parametrize("persistent_data", [False, True])
def test_a_frame_that_fails_does_so_in_its_turn(tmp_path, monkeypatch, jobs, persistent_data):
    def failing(converter, depsgraph, engine):
        if depsgraph.scene.frame_current == 3:
            raise OhaoError("Frame 3 is broken.")
        return convert(converter, depsgraph, engine)

    kit.camera()
    convert, kit.scene().render.use_persistent_data = Converter.convert_final, persistent_data
    monkeypatch.setattr(Converter, "convert_final", failing)
    with pytest.raises(RuntimeError, match="Frame 3 is broken"):
        frames(tmp_path)
    assert sorted(each.stem for each in tmp_path.glob("*.exr")) == ["0001", "0002"]


def test_a_render_that_ends_early_cancels_what_it_has_started(tmp_path, jobs):
    kit.camera()
    (tmp_path / "0002.exr").mkdir()  # so that the frame cannot be saved
    with pytest.raises(RuntimeError):
        frames(tmp_path)
    assert [frame for frame, _ in jobs] == [1, 2, 2] and jobs[-1][1]._cancelled.is_set()
    jobs[-1][1]._thread.join()

"""An animation's next frame is started early, and is the same for it."""

import shutil

import bpy
import numpy as np
import pytest

from ohao_blender.conversion.converter import Converter
from ohao_blender.engine import final, lookahead
from rt_backend.errors import OhaoError
from rt_backend.jobs.renderer_cache import wait_until_freed
from tests.support import stepping
from tests.support.stepping import FRAMES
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
    scene = kit.assign(kit.scene(), frame_start=1, frame_end=FRAMES)
    kit.assign(scene.cycles, samples=2, use_denoising=False, use_animated_seed=True)
    kit.assign(scene.render, engine="OHAO", resolution_x=8, resolution_y=8, filepath=f"{folder}/")
    kit.assign(scene.render.image_settings, file_format="OPEN_EXR", color_depth="32")
    try:
        bpy.ops.render.render(animation=True)
    finally:
        wait_until_freed()
    paths = (scene.render.frame_path(frame=each + 1) for each in range(FRAMES))
    return np.array([bpy.data.images.load(each).pixels[:] for each in paths])


def twisting():
    shape = kit.shape("cube")
    modifier = kit.modify(shape, "SIMPLE_DEFORM")
    modifier.driver_add("angle").driver.expression = "frame / 3"
    shape.driver_add("location", 0).driver.expression = "frame / 5"


@pytest.mark.parametrize(
    ("add", "persistent_data", "motion_blur"),
    [
        (twisting, False, False),
        (twisting, True, False),
        (twisting, True, True),
        (stepping.blinking, False, True),
        (stepping.blinking, True, False),
        (stepping.simulation_zone, False, False),
    ],
)
def test_the_frames_are_the_same(tmp_path, monkeypatch, jobs, add, persistent_data, motion_blur):
    kit.camera()
    kit.world((1, 1, 1))
    add()
    kit.assign(kit.scene().render, use_persistent_data=persistent_data, use_motion_blur=motion_blur)
    early = frames(tmp_path / "early")
    if add is twisting:
        assert [frame for frame, _ in jobs] == [1, 2, 2, 3]
    monkeypatch.setattr(lookahead, "_SAMPLING_FOR_A_CONVERSION", np.inf)
    jobs.clear()
    kit.scene().render.use_persistent_data = False
    np.testing.assert_allclose(early, frames(tmp_path / "in_turn"), rtol=1e-5)
    assert [frame for frame, _ in jobs] == [1, 2, 3, 4]


def test_a_file_that_is_saved_after_the_start_shows(tmp_path, monkeypatch, jobs):
    def repainting(*arguments):
        deliver(*arguments)
        if kit.scene().frame_current == 2:
            shutil.copyfile(green, image.filepath)

    image, deliver = kit.image(np.ones((4, 4, 4)), pack=False), final.deliver
    kit.chart([N.TexImage(image=image)])[0].scale = 4, 4, 4
    green = kit.save_image(np.tile((0, 1, 0, 1), (4, 4, 1)), kit.scratch("green.png"))
    monkeypatch.setattr(final, "deliver", repainting)
    reds = frames(tmp_path)[:, ::4].mean(1)
    np.testing.assert_allclose(reds, (1, 1, 0, 0), atol=1e-4)
    assert [frame for frame, _ in jobs] == [1, 2, 2, 3, 3]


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

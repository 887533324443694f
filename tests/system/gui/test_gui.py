"""The zip in a real Blender window, judged by the pixels on the screen.

Each screen is kept as a PNG in pytest's temporary folder.
"""

import json
import subprocess

import numpy as np
import pytest
from PIL import Image

from tests.support import desktop
from tests.support.gui_session import TIMEOUT_SECONDS, run_again, run_session

pytestmark = pytest.mark.gui
EXTENSION = "bl_ext.user_default.ohao"
GREY = 118  # 0.18 in sRGB
SKY = [63, 89, 149]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    run_session(folder := tmp_path_factory.mktemp("gui"), "session.py")
    return folder


@pytest.fixture(scope="module")
def seen(folder):
    return json.loads((folder / "seen.json").read_text())


def hue(color):
    """The channel that stands out, if one does."""
    _, second, first = np.argsort(color)
    return "RGB"[first] if color[first] > 1.5 * color[second] else None


def is_lantern(color, level=GREY):
    return np.allclose(color, level, atol=2)


def test_it_quits_cleanly_in_the_middle_of_a_render(folder):
    log = (folder / "log.txt").read_text()
    assert "Blender quit" in log
    assert "Traceback" not in log
    assert "Error" not in log


@pytest.mark.parametrize(
    "step", ["first", "orbited", "undone", "after_f12", "restored", "orthographic", "camera"]
)
def test_objects_are_where_blender_says_and_in_their_colours(seen, step):
    assert seen[step]["captions"] == ["Rendering Done"]
    assert hue(seen[step]["cube"]) == "R"
    assert is_lantern(seen[step]["lantern"])
    assert np.allclose(seen[step]["above"], SKY, atol=2)


def test_the_orbit_changed_the_image(folder):
    before, after = (np.load(folder / f"{name}.npy").astype(int) for name in ("first", "orbited"))
    assert (np.abs(before - after).max(2) > 20).mean() > 0.03


@pytest.mark.parametrize("step", ["edited", "redone"])
def test_edits_show(seen, step):
    assert hue(seen[step]["cube"]) == "G"
    assert is_lantern(seen[step]["above"])


def test_edit_mode_shows(seen):
    assert not np.allclose(seen["edit_mode"]["above"], SKY, atol=20)
    assert not is_lantern(seen["edit_mode"]["lantern"])


def test_f12_rendered_meanwhile(folder):
    pixels = np.array(Image.open(folder / "f12.png"))[..., :3]
    assert np.allclose(pixels[0, 0], SKY, atol=2)
    assert hue(pixels[24, 18].astype(int)) == "R"


def test_a_material_s_icon_renders_beside_the_viewport(seen):
    pixels = np.reshape(seen["icon"], (-1, 4))
    assert hue(pixels[pixels[:, 3] > 0.9, :3].mean(0)) == "R"


def render_in_background(folder, name, *variables):
    """As a render farm would, with the extension that the session installed."""
    blender = ["blender", "--background", "--addons", EXTENSION]
    job = ["/tmp/other.blend", "--engine", "OHAO", "--render-output", f"/tmp/{name}#", "-f", "1"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    process = desktop.start(folder, "env", *variables, *blender, *job, **pipes)
    log, _ = process.communicate(timeout=TIMEOUT_SECONDS)
    return process.returncode, log, (folder / f"{name}1.png").exists()


def test_a_background_render_without_a_driver_fails_and_writes_nothing(folder):
    status, log, is_written = render_in_background(folder, "failed", "VK_DRIVER_FILES=/tmp/none")
    assert status and not is_written
    assert "Vulkan driver" in log and "Traceback" not in log
    status, log, is_written = render_in_background(folder, "rendered")
    assert is_written and not status and "Sample 4/4" in log


def test_the_viewport_draws_when_blender_itself_uses_vulkan(folder):
    options = "--gpu-backend", "vulkan", "--addons", EXTENSION
    run_again(folder, "session.py", "on_vulkan.log", *options)
    seen = json.loads((folder / "on_vulkan.json").read_text())
    assert seen.pop("backend") == "VULKAN"
    assert [hue(each["cube"]) for each in seen.values()] == ["B", "G"]
    for each in seen.values():
        assert is_lantern(each["lantern"]) and np.allclose(each["above"], SKY, atol=2)
    assert "Traceback" not in (folder / "on_vulkan.log").read_text()


def test_the_next_frame_starts_early_only_if_the_interface_is_locked(folder):
    run_again(folder, "animation.py", "animation.log", "--addons", EXTENSION)
    seen = json.loads((folder / "animation.json").read_text())
    assert [each["starts"] for each in seen.values()] == [[1, 2, 3, 4], *[[1, 2, 2, 3]] * 2]
    for each in seen.values():
        assert each["engines"] == 4 and each["difference"] < 1e-5 < 0.01 < each["least change"]
    assert "Traceback" not in (folder / "animation.log").read_text()


def test_colour_management_applies(seen):
    assert is_lantern(seen["exposed"]["lantern"], 162)


def test_local_view_leaves_the_rest_out(seen):
    assert is_lantern(seen["local"]["lantern"])
    assert np.allclose(seen["local"]["cube"], SKY, atol=2)


def test_the_lighting_switches(seen):
    assert seen["no_lamps"]["floor"][0] < 0.6 * seen["restored"]["floor"][0]
    assert not np.allclose(seen["studio"]["above"], SKY, atol=10)
    assert seen["studio"]["floor"][0] > 1.5 * seen["no_lamps"]["floor"][0]


def test_a_transparent_film_shows_blender_s_grey_checkers(seen):
    assert np.ptp(seen["transparent"]["above"]) < 3
    assert is_lantern(seen["transparent"]["lantern"])


def test_denoising_smooths_the_floor(folder, seen):
    noisy, smooth = (
        np.load(folder / f"{name}.npy")[420:480, 200:500] for name in ("restored", "denoised")
    )
    roughness = [np.abs(np.diff(each.astype(int), axis=1)).mean() for each in (noisy, smooth)]
    assert roughness[1] < 0.7 * roughness[0]
    assert hue(seen["denoised"]["cube"]) == "R"


def test_a_finished_view_is_not_drawn_again(seen):
    assert seen["idle draws"] == []


def test_a_timer_can_write_after_a_render_that_began_amid_a_draw(seen):
    assert seen["began amid a draw"]  # the session would have ended at the next write


def test_pause_holds_the_image(seen):
    assert seen["paused"]["captions"] == ["Paused"]
    assert [hue(seen[step]["cube"]) for step in ("paused", "resumed")] == ["R", "B"]


def test_a_border_renders_its_part_alone(seen):
    assert is_lantern(seen["border"]["lantern"])
    assert hue(seen["border"]["cube"]) is None


def test_two_viewports_render_at_once(seen):
    assert seen["two_views"]["captions"] == ["Rendering Done"] * 2
    assert all(is_lantern(view["lantern"]) for view in seen["two_views"]["views"])


def test_another_file_replaces_everything(seen):
    assert seen["other_file"]["captions"] == ["Rendering Done"]
    assert hue(seen["other_file"]["cube"]) == "B"


def test_disabling_the_add_on_frees_its_viewports(seen):
    assert seen["left_after_disabling"] == 0

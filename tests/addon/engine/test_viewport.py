"""The viewport's own behaviour: stages, denoising, pausing and resizing."""

import bpy
import numpy as np
import pytest

from ohao_blender.conversion.settings.layers import view_passes
from rt_backend.film.denoising import oidn
from rt_backend.jobs.viewport import ViewportRender, coarser
from rt_backend.scene import Film
from tests.support.viewports import Window
from tools import scene_kit as kit


@pytest.fixture
def window(empty_scene):
    kit.camera((0, 0.1, 4))
    kit.shape("plane", (0.5, 0.5, 0.5), scale=8)
    kit.lamp("AREA", 200, (0, 0, 2), size=12)
    kit.scene().cycles.preview_samples = 4
    opened = Window(48, 32)
    yield opened
    opened.close()


def roughness(frame):
    return np.abs(np.diff(frame.image[..., :3], axis=1)).mean()


def test_denoising_starts_at_its_sample_or_else_at_the_last(window, monkeypatch):
    noisy, frames, publish = window.finish().frame, [], ViewportRender._publish

    def record(viewport_render, *arguments, **options):
        is_published = publish(viewport_render, *arguments, **options)
        frames.append(viewport_render.status.frame)
        return is_published

    monkeypatch.setattr(ViewportRender, "_publish", record)
    cycles = kit.assign(kit.scene().cycles, use_preview_denoising=True)
    for start, is_first_smooth in ((1, True), (9, False)):
        frames.clear()
        cycles.preview_denoising_start_sample = start
        kit.scene().update_tag()  # as a button does, and a script does not
        last = window.finish().frame
        assert (frames[0].samples, last.samples) == (1, 4)
        assert roughness(last) < roughness(noisy) / 3
        assert last.image.mean() == pytest.approx(noisy.image.mean(), rel=0.03)
        assert (roughness(frames[0]) < roughness(noisy)) == is_first_smooth


def test_a_missing_denoiser_gives_a_warning(window, monkeypatch, tmp_path):
    monkeypatch.setenv("OHAO_OIDN", str(tmp_path / "missing"))
    oidn.library.cache_clear()
    noisy = window.finish().frame.image
    kit.scene().cycles.use_preview_denoising = True
    kit.scene().update_tag()
    status = window.finish()
    assert "Open Image Denoise was not found" in status.warnings[0]
    np.testing.assert_allclose(status.frame.image, noisy, rtol=1e-4)


def test_a_pause_holds_edits_back_and_resizing_leaks_nothing(window):
    first = window.finish().frame
    window.view.pause_render = True
    bpy.data.lights[0].energy *= 2
    window.follow()
    assert window.viewport.caption() == "Paused"
    assert window.viewport.viewport_render.status.frame is first
    window.view.pause_render = False
    doubled = window.finish().frame.image
    np.testing.assert_allclose(doubled[..., :3], 2 * first.image[..., :3], rtol=1e-4)

    held, converted = [], window.viewport.shared.converter.work.copy()
    for _ in range(3):
        for window.region.width in (64, 20, 57, 33):
            assert window.finish().frame.image.shape == (32, window.region.width, 4)
        with window.viewport.viewport_render.thread.renderer_cache.acquire() as renderer:
            held.append(len(renderer.device.objects))
    assert held[1] == held[2]
    assert window.viewport.shared.converter.work == converted


def test_the_render_pass_menu_chooses_the_picture(window):
    combined, menu = window.finish().frame.image, window.space.shading.cycles
    for menu.render_pass, color in ("NORMAL", (0, 0, 1, 1)), ("SAMPLE_COUNT", (1, 1, 1, 1)):
        np.testing.assert_allclose(window.finish().frame.image.mean((0, 1)), color, atol=1e-3)
    menu.render_pass = "COMBINED"
    np.testing.assert_allclose(window.finish().frame.image, combined, rtol=1e-4)


@pytest.mark.usefixtures("empty_scene")
def test_each_item_of_the_render_pass_menu_has_a_pass_of_its_own():
    area = next(each for each in bpy.data.screens["Layout"].areas if each.type == "VIEW_3D")
    shading, shown = area.spaces.active.shading, {}
    for item in shading.cycles.bl_rna.properties["render_pass"].enum_items:
        shading.cycles.render_pass = item.identifier
        shown[item.identifier] = view_passes(shading, kit.scene(), bpy.context.view_layer).names
    assert shown["COMBINED"] == () and len(set(shown.values())) == len(shown)


def test_the_viewport_waits_for_the_cycles_add_on(window):
    first = window.finish().frame.image
    bpy.ops.preferences.addon_disable(module="cycles")
    try:
        window.follow()
        assert "Enable the Cycles add-on" in window.viewport.caption()
    finally:
        bpy.ops.preferences.addon_enable(module="cycles")
    np.testing.assert_allclose(window.finish().frame.image, first, rtol=1e-4)


@pytest.mark.parametrize("divider", [1, 2, 7, 500])
def test_a_coarser_border_covers_the_fine_one(divider):
    fine = Film(333, 200, border=(100, 51, 17, 1))
    coarse = coarser(fine, divider)

    def edges(film):
        left, bottom, width, height = film.region
        return np.divide(
            [-left, -bottom, left + width, bottom + height], [film.width, film.height] * 2
        )

    assert (edges(coarse) >= edges(fine)).all()

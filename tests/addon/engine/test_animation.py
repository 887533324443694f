"""What the frames of an animation keep, and that each equals the same frame rendered alone."""

import gc
import shutil
import weakref
from collections import Counter

import bpy
import numpy as np
import pytest

from ohao_blender.conversion.cache import ConversionCache
from ohao_blender.conversion.converter import Converter
from ohao_blender.conversion.shading import images
from ohao_blender.engine import shared_state
from rt_backend.film.denoising import oidn
from rt_backend.integrator.renderer import Renderer
from rt_backend.jobs.renderer_cache import wait_until_freed
from tools import scene_kit as kit

N = kit.N
FRAMES = 3
pytestmark = pytest.mark.usefixtures("empty_scene")


@pytest.fixture
def work(monkeypatch):
    """What the renderers that have been closed did."""
    counts, close = Counter(), Renderer.close

    def counted(self):
        counts.update(self.context.work, renderers=1)
        close(self)

    monkeypatch.setattr(Renderer, "close", counted)
    return counts


def dolly(tmp_path):
    scene = kit.assign(kit.scene(), frame_start=1, frame_end=FRAMES)
    for frame in (1, FRAMES):
        scene.camera.keyframe_insert("location", frame=frame)
        scene.camera.keyframe_insert("rotation_euler", frame=frame)
        scene.camera.location.x += 0.3
        scene.camera.rotation_euler.z += 0.5
    kit.assign(scene.cycles, samples=2, use_denoising=False, use_adaptive_sampling=False)
    kit.assign(scene.render, engine="OHAO", resolution_x=8, resolution_y=8, filepath=f"{tmp_path}/")
    kit.assign(scene.render.image_settings, file_format="OPEN_EXR", color_depth="32")
    return scene


def last_frame(scene):
    bpy.ops.render.render(animation=True)
    wait_until_freed()
    return np.array(bpy.data.images.load(scene.render.frame_path(frame=FRAMES)).pixels)


def assert_last_frame_is_as_alone(scene):
    in_turn = last_frame(scene)
    scene.frame_start, scene.render.use_persistent_data = FRAMES, False
    np.testing.assert_allclose(in_turn, last_frame(scene), rtol=1e-5)


@pytest.mark.parametrize("pack", [False, True])
def test_nothing_is_done_twice_and_all_is_freed_in_the_end(tmp_path, monkeypatch, work, pack):
    decoded, denoisers, prepare, open_denoiser = [], [], images.prepare, oidn.Device

    def prepared(*arguments):
        decoded.append(weakref.ref(image := prepare(*arguments)))
        return image

    def opened(gpu):
        denoisers.append(open_denoiser(gpu))
        return denoisers[-1]

    monkeypatch.setattr(images, "prepare", prepared)
    monkeypatch.setattr(oidn, "Device", opened)
    kit.chart([N.TexImage(image=kit.image(kit.pattern(), pack=pack))])
    scene = dolly(tmp_path)
    scene.cycles.use_denoising = True
    bpy.ops.render.render(animation=True)
    wait_until_freed()
    once = "renderers", "image_uploads", "mesh_uploads", "blas_builds", "tlas_builds"
    assert {name: work[name] for name in once} == dict.fromkeys(once, 1)
    assert len(denoisers) == 1
    gc.collect()
    assert [each() for each in decoded] == [None]


@pytest.mark.parametrize(("engine", "expected"), [("OHAO", 1), ("CYCLES", 0)])
def test_the_device_opens_before_blender_evaluates_the_scene(tmp_path, work, engine, expected):
    def note(*_):
        open_by_then.append(len(shared_state._states))

    open_by_then = []
    kit.camera()
    dolly(tmp_path).render.engine = engine
    bpy.app.handlers.render_pre.append(note)
    try:
        bpy.ops.render.render()
    finally:
        bpy.app.handlers.render_pre.remove(note)
    wait_until_freed()
    assert open_by_then == [expected] and work["renderers"] == expected


def test_an_image_that_is_saved_between_frames_is_read_again(tmp_path):
    image = kit.image(np.ones((4, 4, 4)), pack=False)
    kit.chart([N.TexImage(image=image)])[0].scale = 4, 4, 4
    green = kit.save_image(np.tile((0, 1, 0, 1), (4, 4, 1)), kit.scratch("green.png"))

    def repaint(*_):
        shutil.copyfile(green, image.filepath)

    bpy.app.handlers.render_write.append(repaint)
    pixels = last_frame(dolly(tmp_path))
    bpy.app.handlers.render_write.remove(repaint)
    np.testing.assert_allclose(pixels.reshape(-1, 4).mean(0), (0, 1, 0, 1), atol=1e-4)


@pytest.mark.parametrize("persistent_data", [False, True])
def test_what_is_baked_from_the_camera_follows_it(tmp_path, work, persistent_data):
    seen = N.TexCoord()["Camera"]
    kit.world(N.VectorMath(seen, operation="ABSOLUTE")).cycles.sample_map_resolution = 16
    kit.scene().world.cycles.sampling_method = "MANUAL"
    ground = kit.material(
        (0.5, 0.5, 0.5), Displacement=N.VectorMath(seen, (0.2, 0, 0), operation="MULTIPLY")
    )
    kit.shape("plane", kit.assign(ground, displacement_method="DISPLACEMENT"), scale=3)
    kit.camera()
    scene = dolly(tmp_path)
    scene.render.use_persistent_data = persistent_data
    assert_last_frame_is_as_alone(scene)
    assert work["world_maps"] == work["displacements"] == FRAMES + 1


def test_a_frame_takes_the_last_ones_parts_only_where_they_are_the_same():
    def convert():
        depsgraph = bpy.context.evaluated_depsgraph_get()
        scene = Converter(interactive=False, cache=cache).convert_final(depsgraph, None)
        return {each.name: each for each in (*scene.objects.values(), *scene.lamps.values())}

    kit.camera()
    cache = ConversionCache()
    still, moved, tinted, deleted = (kit.shape("cube") for _ in range(4))
    steady, dimmed = (kit.lamp("POINT", 10, (0, 0, z)) for z in (1, 2))
    first = convert()
    moved.location.x, tinted.color, dimmed.data.energy = 1, (1, 0, 0, 1), 5
    bpy.data.objects.remove(deleted)
    second = convert()
    assert {name for name in second if second[name] is first[name]} == {still.name, steady.name}
    assert second[moved.name].transforms[0, 0, 3] == 1
    assert second[tinted.name].color == (1, 0, 0, 1)
    assert len(cache.parts) == len(bpy.data.objects)

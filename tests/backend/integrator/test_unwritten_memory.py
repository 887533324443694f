"""Lavapipe's new memory is zero, and a GPU's is not. No kernel may read what nothing wrote."""

from dataclasses import replace
from itertools import islice

import numpy as np
import pytest

from rt_backend.device_scene.plan import plan_render
from rt_backend.film import subpixels
from rt_backend.gpu.commands import Commands
from rt_backend.gpu.memory import Pool
from rt_backend.integrator import path_state
from rt_backend.integrator.stages import ITERATION
from rt_backend.scene import Denoising, Lamp, Object, Passes, primitives
from rt_backend.scene.node_tree import Socket
from tests.support import scenes
from tests.support.caustics import pool
from tests.support.scenes import material

JUNK = 0x7FC1C1C1  # NaN as a float, and out of range as an index


def fill_new_memory(monkeypatch):
    new_block = Pool._new_block

    def filled_block(self, size):
        block, device, commands = new_block(self, size), self.device, Commands(self.device)
        commands.add("FillBuffer", block.buffer, 0, size // 4 * 4, JUNK)
        commands.end()
        device.api.QueueSubmit(device.queue, 1, {"pCommandBuffers": [commands.handle]}, None)
        device.api.DeviceWaitIdle(device.handle)
        return block

    monkeypatch.setattr(Pool, "_new_block", filled_block)


def every_stage():
    """Caustics, fog, wax and transparency, with Fast GI, guiding and passes, on an odd film."""
    scene, color = pool(), Socket("RGBA", (0.8, 0.6, 0.4))
    one, half, radius = Socket("VALUE", 1), Socket("VALUE", 0.5), Socket("VECTOR", (0.4, 0.2, 0.1))
    materials = {
        "fog": material("Volume", "VolumeScatter", Color=color, Density=one, Anisotropy=half),
        "wax": material("Surface", "SubsurfaceScattering", Color=color, Scale=one, Radius=radius),
        "veil": material("Surface", "BsdfTransparent", Color=color),
        "leaf": primitives.cutout(primitives.glowing((0, 1, 0)), "half"),
    }
    objects = {
        name: Object(name, "ball", (name,), primitives.placed((2 * k - 3, k - 1, 0.8), 1.2))
        for k, name in enumerate(materials)
    }
    return replace(
        scene,
        camera=scenes.from_above().camera,
        film=replace(scene.film, width=13, height=11, passes=Passes(("Depth", "Diffuse Direct"))),
        sampling=replace(scene.sampling, samples=9, added_occlusion=0.5, volume_bounces=2),
        denoising=Denoising(True),
        world=scenes.sky((0.2, 0.2, 0.2)),
        meshes=scene.meshes | {"ball": primitives.ball(6)},
        images={"half": scenes.half_clear()},
        materials=scene.materials | materials,
        objects=scene.objects | objects,
        lamps=scene.lamps | {"sun": Lamp("Sun", "SUN", primitives.aimed((2, 1, 2)), (2, 2, 2))},
    )


def rendered(scene, renderer):
    image = scenes.render_image(scene, renderer)
    return {"image": image} | renderer.passes() | renderer.denoising_passes()


@pytest.mark.slow
def test_a_render_depends_neither_on_new_memory_nor_on_a_cancelled_one(monkeypatch):
    monkeypatch.setattr(subpixels, "_SAMPLES", range(1, 16))
    scene = every_stage()
    features = plan_render(scene, specialise=True).features
    assert all(getattr(features, stage.needs) for stage in ITERATION if stage.needs)
    with scenes.open_renderer() as renderer:
        expected = rendered(scene, renderer)

    fill_new_memory(monkeypatch)
    monkeypatch.setattr(path_state, "_MAX_PATHS_ON_A_CPU", 61)  # so that slots are used again
    with scenes.open_renderer() as renderer:
        first = rendered(scene, renderer)
        renderer.update(scene)
        *_, cancelled = islice(renderer.run(submission_seconds=1e-6), 3)  # an iteration each
        assert not cancelled.samples
        again = rendered(scene, renderer)
    for name, values in expected.items():
        np.testing.assert_array_equal(first[name], values, name)
        np.testing.assert_array_equal(again[name], values, name)

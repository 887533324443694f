"""A scene on a device, and the loop that renders it."""

from __future__ import annotations

import time
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from .camera import CameraBuffers
from .closure_tables import load_tables
from .context import Context
from .film import FilmBuffers
from .geometry.instances import Instances
from .geometry.meshes import Meshes
from .geometry.object_attributes import ObjectAttributes
from .geometry.placement import Placement
from .gpu.device import Device
from .lights.sampling import Lights
from .lights.world import Patch
from .materials import Materials
from .routes import open_route
from .scene import Film, Sampling, Scene
from .schedule import Pacer, Progress
from .structs import SETTINGS
from .textures import Textures
from .wavefront import Wavefront, compile_stages

_MOST_BOUNCES = 1022  # counters have ten bits


class Renderer:
    """Takes over a device, and closes it in the end. Use it from one thread at a time.

    An `editable` renderer expects many updates. Its kernels serve any values, and its structures
    can be refitted. Otherwise both are tuned to the scene at hand.
    """

    def __init__(self, device: Device, *, editable: bool = False) -> None:
        self.context = context = Context(device)
        self.editable = editable
        self.trace_defines = {"COUNT_ALPHA_TESTS": 0}
        self.scene: Scene | None = None
        try:
            self.textures = Textures(context)
            self.materials = Materials(context, editable)
            self.meshes = Meshes(context)
            self.instances = Instances(context, self.meshes, self.materials)
            self._object_attributes = ObjectAttributes(context, self.meshes.attribute_ids)
            self.route = open_route(context, self.meshes, self.instances, editable)
            self.lights = Lights(context, self.meshes, self.instances, self.materials)
            self.wavefront = Wavefront(context)
            self._camera = CameraBuffers(context)
            self._film = FilmBuffers(context)
            context.frame["tables"] = context.stream.store(context.memory, load_tables()).address
        except BaseException:
            context.close()
            raise
        self._placement = Placement()
        self._pacer = Pacer(is_gpu=device.adapter.kind != "CPU")

    def __enter__(self) -> Renderer:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.context.close()

    @property
    def warnings(self) -> list[str]:
        converted = self.scene.warnings if self.scene else ()
        return list(dict.fromkeys([*converted, *self.materials.warnings, *self.textures.warnings]))

    def update(self, scene: Scene) -> None:
        """Does the least that brings the device from the last scene to this one."""
        last = self.scene
        if last is None or not scene.has_contents_of(last):
            self._update_contents(scene)
        self.wavefront.reserve(
            scene.film.pixel_count * scene.sampling.samples, self.materials.register_count
        )
        self._set_sampling(scene.sampling)
        self._camera.update(scene.camera, scene.shutter, scene.film)
        self._film.restart(scene.film)
        self.scene = scene

    def _update_contents(self, scene: Scene) -> None:
        context, materials = self.context, self.materials
        context.frame["luminance"] = scene.color_space.luminance
        context.frame["from_rec709"] = scene.color_space.from_rec709
        context.has_motion = scene.blurs_geometry
        materials.compile(scene)
        lighting = self.lights.defines(scene)
        # Kernels compile on other threads while this one uploads and builds.
        self.stages = compile_stages(
            context, self.route, materials, self.editable, self.trace_defines, lighting
        )
        self.textures.update(
            {key: scene.images[key] for key in materials.needs("image") & scene.images.keys()}
        )
        materials.upload(self.textures, self.meshes.attribute_ids)

        objects, meshes = self._placement.prepare(scene)
        mesh_changes = self.meshes.update(meshes)
        self.route.update_meshes(mesh_changes)
        self.meshes.publish()
        self.route.update_instances(self.instances.update(objects), bool(mesh_changes))
        self._object_attributes.update(self.instances.objects.values())

        self.lights.update_emitters(scene)
        self.wavefront.use(self.stages)
        self.lights.world.update(scene, self._render_world)

    def _set_sampling(self, sampling: Sampling) -> None:
        for name in SETTINGS.dtype.names or ():
            value = getattr(sampling, name)
            value = min(value, _MOST_BOUNCES) if name.endswith("bounces") else value
            self.context.frame["settings"][name] = value % 2**32 if name == "seed" else value

    def _render_world(self, width: int, height: int, patch: Patch) -> np.ndarray:
        film = Film(width, height, filter="BOX", filter_width=0)
        self.wavefront.reserve(film.pixel_count, self.materials.register_count)
        self._set_sampling(Sampling())
        self._camera.look_at_world(*patch)
        self._film.restart(film)
        pacer = Pacer(is_gpu=True)
        for batch, _ in pacer.batches(film.pixel_count, 1, self.wavefront.capacity, 0):
            self.wavefront.trace(batch, self._film.accumulate)
        return self._film.picture()

    def run(self, pass_seconds: float = 1.0, batch_seconds: float = 0) -> Iterator[Progress]:
        """Renders the scene of the last `update`, and yields after each short batch.

        The whole picture improves about every `pass_seconds`. To stop, stop iterating.
        A caller that must answer sooner than usual gives `batch_seconds`.
        """
        assert self.scene, "call update first"
        pixels, samples = self.scene.film.pixel_count, self.scene.sampling.samples
        begun = time.perf_counter()
        for batch, progress in self._pacer.batches(
            pixels, samples, self.wavefront.capacity, pass_seconds, batch_seconds
        ):
            start = time.perf_counter()
            self.wavefront.trace(batch, self._film.accumulate)
            now = time.perf_counter()
            self._pacer.observe(batch, now - start)
            yield replace(progress, seconds=now - begun)

    def picture(self) -> np.ndarray:
        """Linear, premultiplied RGBA of the film's region so far, bottom row first."""
        return self._film.picture()

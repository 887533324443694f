"""Owns a device, puts a scene on it, and has the path tracer render that."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import cached_property

import numpy as np

from ..device_scene import memory_plan
from ..device_scene.context import Context
from ..device_scene.plan import RenderPlan, plan_render
from ..device_scene.scene import DeviceScene
from ..film.denoising.backend import Gpu
from ..film.passes import chosen_passes
from ..film.render_state import Arrays
from ..gpu.device import Device
from ..scene import Scene
from ..scene.diff import diff_scenes
from ..util.profiling import phase
from ..util.progress import Progress
from .denoising.backend import VulkanBackend
from .denoising.denoiser import DeviceDenoiser, suits_network
from .path_tracer import PathTracer
from .stages import StageKernels, compile_stages
from .wavefront import Wavefront

_MAX_KEPT_KERNELS = 512  # animated values may specialise new ones for every frame


class Renderer:
    """Takes over a device, and closes it in the end. Use it from one thread at a time.

    An `interactive` renderer expects many updates. Its kernels serve any values, and its
    acceleration structures can be refitted. Otherwise both are specialised for one scene.
    """

    def __init__(self, device: Device, *, interactive: bool = False) -> None:
        self.device, self.context = device, Context(device)
        self.scene: Scene | None = None
        self._plan: RenderPlan | None = None
        self._kernels = StageKernels({}, ())
        self._specialise = not interactive
        try:
            self.device_scene = DeviceScene(self.context, allow_refit=interactive)
            self.path_tracer = PathTracer(self.context, Wavefront(self.context))
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> Renderer:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.context.close()

    @property
    def devices(self) -> list[Device]:
        """As a `RendererGroup` has."""
        return [self.device]

    @property
    def plan(self) -> RenderPlan:
        assert self._plan, "call update first"
        return self._plan

    @property
    def gpu(self) -> Gpu:
        """For a denoiser to find the same card."""
        backend = VulkanBackend if suits_network(self.device) else None
        return Gpu(self.device.adapter.properties["vendorID"], self.device.uuid, backend)

    @cached_property
    def denoiser(self) -> DeviceDenoiser:
        return DeviceDenoiser(self.context)

    @property
    def has_spare_memory(self) -> bool:
        """Whether a denoiser or a compositor fits on the GPU beside it."""
        return memory_plan.has_spare_memory(self.device.budget)

    @property
    def has_many_kernels(self) -> bool:
        """Whether it should be closed, which alone frees those of earlier scenes."""
        return self.context.compiler.compiled > _MAX_KEPT_KERNELS

    @property
    def warnings(self) -> list[str]:
        of_scene = [*self.scene.warnings, *self.plan.programs.warnings] if self.scene else []
        has_fewer_paths = self.path_tracer.wavefront.state.is_memory_limited
        of_memory = memory_plan.shortage_notes(self.device.budget, has_fewer_paths)
        of_textures = self.device_scene.textures.warnings
        return list(dict.fromkeys([*self.device.warnings, *of_scene, *of_textures, *of_memory]))

    @phase("uploads")
    def update(self, scene: Scene, *, is_preview: bool = False) -> None:
        """Does the least that brings the device to this scene, and starts an empty image.

        A preview may light it with a light tree that is sooner had: see `Lights.update_emitters`.
        """
        self.load(scene, is_preview=is_preview)
        self._use_kernels()
        self.path_tracer.reset(scene, self.plan, self.device_scene.frame())

    def new_path_tracer(self) -> PathTracer:
        """For one more image. Between two batches, it may take the place of `path_tracer`."""
        return PathTracer(self.context, self.path_tracer.wavefront)

    def resume(self) -> None:
        """Lets `path_tracer` go on with its image, after another has had its place."""
        assert self.path_tracer.scene
        self.load(self.path_tracer.scene, is_preview=True)
        self._use_kernels()
        self.path_tracer.resume(self.plan, self.device_scene.frame())

    @phase("compiling")
    def _use_kernels(self) -> None:
        self.path_tracer.wavefront.use(self._kernels)

    @phase("uploads")
    def load(self, scene: Scene, *, is_preview: bool = False) -> None:
        """The part of `update` that does not depend on the film's size."""
        self.context.stream.finish()  # of a batch that was abandoned
        diff, last = diff_scenes(self.scene, scene), self._plan
        if last and self.device_scene.can_patch(scene, diff, last):
            plan, upload = last.with_passes_of(scene), self.device_scene.patch
        else:
            survey = last.survey if last and diff.has_same_geometry else None
            with phase("compiling"):
                plan = plan_render(scene, specialise=self._specialise, survey=survey)
            upload = self.device_scene.sync
        if not (last and plan.has_kernels_of(last)):
            with phase("compiling"):  # which goes on beside the uploads
                self._kernels = compile_stages(self.context, self.device_scene.route, plan)
        upload(scene, diff, plan, is_preview)
        self.scene, self._plan = scene, plan

    def max_pixels(self, scene: Scene) -> int:
        """That the film of a loaded scene should hold at once."""
        sizes, memory = self._pixel_sizes(scene), memory_plan.memory_for_film(self.device.budget)
        return min(memory // sum(sizes), memory_plan.MAX_ARRAY_BYTES // max(sizes))

    def has_memory_for(self, scene: Scene) -> bool:
        size = scene.film.pixel_count * sum(self._pixel_sizes(scene))
        return size <= memory_plan.memory_for_film(self.device.budget)

    def _pixel_sizes(self, scene: Scene) -> list[int]:
        return self.plan.pass_layout.bytes_for_a_pixel(scene.sampling)

    def run(self, pass_seconds: float = 1.0, submission_seconds: float = 0) -> Iterator[Progress]:
        """Renders the scene of the last `update`, and yields after each submission.

        The whole image improves about every `pass_seconds`. To stop, stop iterating.
        A caller that must answer sooner than usual gives `submission_seconds`.
        """
        assert self.scene, "call update first"
        return self.path_tracer.run(pass_seconds, submission_seconds)

    def state(self) -> tuple[Arrays, Arrays]:
        """The film's sums and what guiding has learned: consistent at the end of a pass."""
        return self.path_tracer.state()

    def restore(self, samples_done: int, film: Arrays, guiding: Arrays) -> None:
        """After `update`, makes `run` go on from the `state` after so many samples."""
        self.path_tracer.restore(samples_done, film, guiding)

    def image(self) -> np.ndarray:
        """Linear, premultiplied RGBA of the film's region so far, bottom row first."""
        if "Combined" in self.plan.pass_layout.passes:
            return self.passes(["Combined"])["Combined"]
        return self.path_tracer.buffers.image()

    def passes(self, names: Iterable[str] | None = None) -> dict[str, np.ndarray]:
        """Laid out like the image. By default, those that the scene's film asks for."""
        assert self.scene
        names = list(chosen_passes(self.scene.film.passes) if names is None else names)
        passes = [self.plan.pass_layout.passes[name] for name in names]
        made = (
            self.path_tracer.buffers.resolve(passes, self.scene.sampling.samples) if names else []
        )
        return dict(zip(names, made, strict=True))

    def denoising_passes(self) -> dict[str, np.ndarray]:
        """The passes that the denoiser needs, if the scene has denoising on."""
        return self.passes(self.plan.pass_layout.denoising_passes)

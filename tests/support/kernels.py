"""Compiles the kernels of a scene without rendering it."""

import re
from unittest.mock import patch

from rt_backend.gpu import pipelines
from rt_backend.gpu.adapter import Adapter
from rt_backend.gpu.shaderc import compile_glsl
from rt_backend.integrator.denoising.convolution import PLAIN
from rt_backend.integrator.denoising.denoiser import DeviceDenoiser
from rt_backend.scene import Denoising
from tests.support.scenes import open_renderer

# These run only for large images, in the audit and with denoising.
_ON_DEMAND = (
    *("mip_level", "intersect_exhaustive"),
    *(f"history_{each}" for each in ("gather", "needs", "list", "store", "compare", "merge")),
    *("film_subpixels", "subpixels_resolve", "subpixels_blend"),
)
_EMPTY = "#version 460\n#extension GL_EXT_ray_tracing : enable\nvoid main() {}"


def kernel_name(source):
    return re.search(r'#line 1 "(?:kernels|trace/routes)/(.+?)(?:\.comp|\.glsl)?"', source)[1]


def compile_all(renderer, scene):
    renderer.update(scene)
    for name in _ON_DEMAND:
        renderer.context.kernel(name, renderer.plan.features)
    for name in "check_route", "history_record":
        renderer.device_scene.route.kernel(f"kernels/{name}.glsl", renderer.plan.features, "path")
    DeviceDenoiser(renderer.context, PLAIN).prepare(Denoising(prefilter="FAST", quality="FAST"))
    renderer.context.compiler._threads.shutdown()


def sources(scene, route, *, interactive=False, is_metal=False):
    """The stage of each shader, by its source. The driver gets empty ones in their place."""
    found = {}

    def record(source, stage):
        found[source] = stage
        return compile_glsl(_EMPTY, stage)

    with (
        patch.object(pipelines, "compile_glsl", record),
        patch.object(Adapter, "is_metal", is_metal),
        open_renderer(route, interactive=interactive) as renderer,
    ):
        compile_all(renderer, scene)
    return found

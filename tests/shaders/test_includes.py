"""The layers of shaders/: a folder includes only itself and those before it in LAYERS."""

import re

from rt_backend.kernel.source import SHADERS

LAYERS = [
    "generated",
    "common",
    "state",
    "guiding",
    "scene",
    "camera",
    "bvh",
    "trace",
    "nodes",
    "closures",
    "lights",
    "film",
    "denoising",
    "volumes",
    "subsurface",
    "integrator",
    "kernels",
]


def test_no_include_points_upwards():
    includes = [
        (path.relative_to(SHADERS).as_posix(), included)
        for path in SHADERS.glob("*/**/*.*")
        for included in re.findall(r'#\s*include "(.+)"', path.read_text(encoding="utf-8"))
    ]

    def layer(name):
        return LAYERS.index(name.partition("/")[0])

    assert len(includes) > 100
    assert [(file, other) for file, other in includes if layer(other) > layer(file)] == []

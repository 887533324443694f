"""Saves what the kernels of the race's scenes are compiled from, without their heavy contents.

python -m benchmarks.race_plans FILE [SCENE.blend...]
"""

import pickle
import sys
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import bpy

from benchmarks import race
from benchmarks.scenes.sampling import build
from ohao_blender.export import convert_for_render
from rt_backend.device_scene.plan import plan_render
from rt_backend.film.denoising import for_viewport
from rt_backend.scene import Denoising


def plans_of(name):
    """For F12 and for the viewport, with as much of a `RenderPlan` as `compile_stages` reads."""
    if name.endswith(".blend"):
        bpy.ops.wm.open_mainfile(filepath=name, use_scripts=False)
    else:
        build(name)
    final = replace(convert_for_render(bpy.context.scene), denoising=Denoising(enabled=True))
    viewport = for_viewport(replace(final, shutter=None))
    for plan in plan_render(final, specialise=True), plan_render(viewport, specialise=False):
        places = dict(enumerate(plan.programs.places.values()))
        yield SimpleNamespace(features=plan.features, programs=SimpleNamespace(places=places))


if __name__ == "__main__":
    plans = [plan for name in (*race.SCENES, *sys.argv[2:]) for plan in plans_of(name)]
    Path(sys.argv[1]).write_bytes(pickle.dumps(plans))

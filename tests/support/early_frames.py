"""Compares animations with and without what OHAO does between frames, in any Blender.

As a script, it installs the zip that it is given, renders them, and writes seen.json.
"""

import json
import sys
from importlib import import_module
from pathlib import Path
from unittest.mock import patch

import bpy
import numpy as np

from tests.support import stepping
from tools import scene_kit as kit

ENGINE = "bl_ext.user_default.ohao.engine"


def noted_render(folder, render):
    """The frames, where Blender was as each job started, and how many engines it made."""
    lookahead, starts, engines = import_module(f"{ENGINE}.lookahead"), [], []
    job, take_over = lookahead.Job, lookahead.between_frames.take_over

    def noting_job(*arguments, **options):
        starts.append(bpy.data.scenes[0].frame_current)
        return job(*arguments, **options)

    def noting_engine(engine):
        engines.append(engine)
        return take_over(engine)

    stepping.set_up_render(folder)
    with (
        patch.object(lookahead, "Job", noting_job),
        patch.object(lookahead.between_frames, "take_over", noting_engine),
        patch.object(lookahead, "_SAMPLING_FOR_A_CONVERSION", 0),
    ):
        yield from render()
    return stepping.saved_frames(), starts, len(set(map(id, engines)))


def compared(folder, name, render):
    """A generator, as `render` is, so that a window can go on meanwhile."""

    def build():
        bpy.data.batch_remove(bpy.data.objects)
        kit.scene().timeline_markers.clear()
        kit.scene().frame_set(1)
        kit.camera()
        kit.world((1, 1, 1))
        getattr(stepping, name)()

    build()
    early, starts, engines = yield from noted_render(folder / name / "early", render)
    build()
    with patch(f"{ENGINE}.between_frames.is_undisturbed", return_value=False):
        in_turn, *_ = yield from noted_render(folder / name / "in_turn", render)
    return {
        "starts": starts,
        "engines": engines,
        "difference": float(np.abs(early - in_turn).max()),
        "least change": float(np.abs(np.diff(in_turn, axis=0)).max(1).min()),
    }


def main(path):
    def render():
        bpy.ops.render.render(animation=True)
        yield

    def run():
        for name in "twisting", "blinking", "simulation_zone":
            seen[name] = yield from compared(Path.cwd(), name, render)

    seen = {}
    bpy.ops.extensions.package_install_files(
        filepath=path, repo="user_default", enable_on_install=True
    )
    list(run())
    Path("seen.json").write_text(json.dumps(seen))


if __name__ == "__main__":
    main(sys.argv[1])

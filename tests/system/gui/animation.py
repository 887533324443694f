"""Inside Blender: Render Animation, with and without Lock Interface. It writes animation.json."""

import json

import bpy

from tests.support import early_frames
from tests.system.gui import screen
from tests.system.gui.screen import FOLDER, press


def render():
    yield from press("F12", ctrl=True)
    while bpy.app.is_job_running("RENDER"):
        yield


def session():
    yield from press("ESC")  # the splash screen
    bpy.context.preferences.view.render_display_type, seen = "NONE", {}
    for lock, name in ("open", "twisting"), ("locked", "twisting"), ("locked", "simulation_zone"):
        bpy.context.scene.render.use_lock_interface = lock == "locked"
        seen[f"{lock} {name}"] = yield from early_frames.compared(FOLDER / lock, name, render)
    (FOLDER / "animation.json").write_text(json.dumps(seen))
    bpy.ops.wm.quit_blender()


screen.play(session())

"""Inside Blender: waits for OHAO's viewports, and reads what Xvfb shows of them."""

import gc
import os
import sys
import time
import traceback
from pathlib import Path
from unittest.mock import patch

import bpy
import numpy as np
from bpy_extras.view3d_utils import location_3d_to_region_2d

EXTENSION = "bl_ext.user_default.ohao"
FOLDER = Path("/tmp")


def window():
    return bpy.context.window_manager.windows[0]


def areas():
    return [area for area in window().screen.areas if area.type == "VIEW_3D"]


def region_of(area):
    return next(region for region in area.regions if region.type == "WINDOW")


def in_view(operator, *arguments, **options):
    area = areas()[0]
    with bpy.context.temp_override(window=window(), area=area, region=region_of(area)):
        operator(*arguments, **options)


def show_tab(name):
    editor = next(each for each in window().screen.areas if each.type == "PROPERTIES")
    editor.spaces.active.context = name


def install():
    preferences = bpy.context.preferences
    preferences.view.render_display_type, preferences.view.smooth_view = "NONE", 0
    yield from press("ESC")  # the splash screen
    bpy.ops.extensions.package_install_files(
        filepath=str(FOLDER / "ohao.zip"), repo="user_default", enable_on_install=True
    )


def play(steps):
    """Blender goes on for a moment at each of the generator's yields."""

    def step():
        try:
            return None if next(steps, "end") == "end" else 0.25
        except Exception:
            traceback.print_exc()
            os._exit(1)

    bpy.app.timers.register(step, first_interval=1, persistent=True)


def viewports():
    """Not by `gc.get_objects`, which breaks a tuple that another thread is still filling."""
    kind = sys.modules[f"{EXTENSION}.engine.viewport"].Viewport
    return [each for each in gc.get_referrers(kind) if type(each) is kind]


def preceded_by(action, owner, name):
    """A context in which `action` runs before each call of the owner's function."""

    def both(*arguments):
        action()
        return function(*arguments)

    function = getattr(owner, name)
    return patch.object(owner, name, both)


def in_each_draw(action):
    return preceded_by(action, sys.modules[f"{EXTENSION}.engine.canvas"].Canvas, "draw")


def redraws(count=4):
    for _ in range(count):
        for area in areas():
            area.tag_redraw()
        yield


def finished():
    """Asks for no redraw while it waits, since OHAO must do that itself."""
    for _ in range(4):
        yield
    while not (found := viewports()) or any(each.is_busy for each in found):
        del found
        yield
    captions = [each.caption() for each in found]
    del found
    yield
    return captions


def drag(button, pixels):
    region = region_of(areas()[0])
    x, y = region.x + region.width // 2, region.y + region.height // 2
    window().event_simulate("MOUSEMOVE", "NOTHING", x=x, y=y)
    window().event_simulate(button, "PRESS", x=x, y=y)
    for step in range(10, pixels, 10):
        window().event_simulate("MOUSEMOVE", "NOTHING", x=x + step, y=y)
        yield
    window().event_simulate(button, "RELEASE", x=x + pixels, y=y)


def press(key, **modifiers):
    region = region_of(areas()[0])
    place = {"x": region.x + region.width // 2, "y": region.y + region.height // 2}
    window().event_simulate("MOUSEMOVE", "NOTHING", **place)
    for action in ("PRESS", "RELEASE"):
        window().event_simulate(key, action, **place, **modifiers)
    yield from redraws(2)


def grab():
    """RGB, top row first. Blender's own screenshots are black under Xvfb."""
    time.sleep(0.2)
    data = (FOLDER / "Xvfb_screen0").read_bytes()
    width, height = np.frombuffer(data, ">u4", 6)[4:].tolist()  # an XWD file's header
    return np.frombuffer(data[-4 * width * height :], np.uint8).reshape(height, width, 4)[
        ..., 2::-1
    ]


def color_at(pixels, point, area):
    """Of the pixels where a point in the scene is seen, or None if it is out of view."""
    region = region_of(area)
    place = location_3d_to_region_2d(region, area.spaces.active.region_3d, point)
    if place is None or not (0 < place.x < region.width and 0 < place.y < region.height):
        return None
    x, y = window().x + region.x + int(place.x), window().y + region.y + int(place.y)
    return np.median(pixels[::-1][y - 4 : y + 5, x - 4 : x + 5], axis=(0, 1)).tolist()

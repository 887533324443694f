"""The latency of a 1080p viewport after each kind of edit, in median milliseconds.

It gives the time that Blender's main thread spends in OHAO, and the time from there until the
edit's first frame has been read back: in a drag, and after a rest in which the image is refined.
Part of that is the CPU time in which the renderer's thread brings the device up to date.
"""

import argparse
import statistics
import time
from dataclasses import replace
from pathlib import Path

import bpy
import gpu
import numpy as np

from rt_backend.integrator.renderer import Renderer
from rt_backend.jobs.viewport import ViewportImage
from tests.support.viewports import Window

SIZE = 1920, 1080
WARM_UP = 4
REST_SECONDS = 0.4


def summary(seconds):
    return f"{1000 * statistics.median(seconds):5.1f} (worst {1000 * max(seconds):5.1f})"


def raising(owner, name, tagged=None):
    def edit():
        setattr(owner, name, getattr(owner, name) + 0.01)
        if tagged:  # as a button does, and a script does not
            tagged.update_tag()

    return edit


def edits_in(window):
    scene = bpy.context.scene
    target = [each for each in bpy.data.objects if each.type == "MESH"][-1]
    lamp = next(each for each in bpy.data.objects if each.type == "LIGHT")
    background = next(each for each in scene.world.node_tree.nodes if each.type == "BACKGROUND")
    socket = next(
        socket
        for node in target.active_material.node_tree.nodes
        for socket in node.inputs
        if socket.type == "VALUE" and socket.enabled and node.type != "OUTPUT_MATERIAL"
    )
    return {
        "move the view": lambda: window.orbit(0.01),
        "move an object": raising(target.location, "x"),
        "move a lamp": raising(lamp.location, "x"),
        "change a material's value": raising(socket, "default_value"),
        "change a lamp's power": raising(lamp.data, "energy"),
        "change the world's strength": raising(background.inputs[1], "default_value"),
        "change a setting of the scene": raising(scene.cycles, "film_exposure", scene),
        "select an object": lambda: target.select_set(not target.select_get()),
        "hide or show an object": lambda: target.hide_set(not target.hide_get()),
    }


def time_updates(seconds):
    """From now on, appends the CPU time of each update for a preview."""
    update = Renderer.update

    def timed_update(renderer, scene, *, is_preview=False):
        start = time.thread_time()
        update(renderer, scene, is_preview=is_preview)
        if is_preview:
            seconds.append(time.thread_time() - start)

    Renderer.update = timed_update


def time_edit(window, edit, rest, updates):
    """Of the main thread, of the renderer's, and until the first frame. Also that frame's width."""
    time.sleep(rest)
    window.update_seconds, updates[:] = 0, [0]
    edit()
    depsgraph = bpy.context.evaluated_depsgraph_get()
    start, wall_start = window.clock(), time.perf_counter()
    window.viewport.follow(window.context, depsgraph)
    on_main_thread = window.update_seconds + window.clock() - start
    status = window.wait_for(lambda now: now.error or now.frame.scene is window.viewport.scene)
    if status.error:
        raise status.error
    return on_main_thread, max(updates), time.perf_counter() - wall_start, status.frame.film.width


def time_edits(window, repeats):
    time_updates(updates := [])
    for name, edit in edits_in(window).items():
        for state, rest in ("dragging", 0), ("from rest", REST_SECONDS):
            results = [time_edit(window, edit, rest, updates) for _ in range(WARM_UP + repeats)]
            main_thread, update, first_frame, widths = zip(*results[WARM_UP:], strict=True)
            print(
                f"{name:30} {state:10} main thread {summary(main_thread)}  update {summary(update)}"
                f"  first frame {summary(first_frame)}, at least {min(widths)} wide",
                flush=True,
            )


def time_redraws(window, repeats):
    """With full frames that arrive faster than a software driver could render them."""

    def timed_draw():
        start = window.clock()
        window.draw()
        return window.clock() - start

    viewport_render, scene = window.viewport.viewport_render, window.viewport.scene
    viewport_render.thread.stop()
    viewport_render.thread.join()
    gpu.init()
    with gpu.types.GPUOffScreen(*SIZE, format="RGBA16F").bind():
        window.draw()
        arriving = []
        for _ in range(repeats):
            image = np.ones((SIZE[1], SIZE[0], 4), np.float32)
            viewport_render.status = replace(
                viewport_render.status, frame=ViewportImage(scene, scene.film, image, 1)
            )
            while window.viewport.canvas.frame is not viewport_render.status.frame:
                arriving.append(timed_draw())
        print(f"redraw, {len(arriving) / repeats:.1f} times for each frame: {summary(arriving)}")
        print(f"redraw at rest: {summary([timed_draw() for _ in range(repeats)])}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("blend", type=Path)
    parser.add_argument("--repeats", type=int, default=20)
    parser.add_argument("--busy", action="store_true", help="count only the main thread's CPU time")
    arguments = parser.parse_args()
    bpy.ops.wm.open_mainfile(filepath=str(arguments.blend))
    window = Window(*SIZE, clock=time.thread_time if arguments.busy else time.perf_counter)
    try:
        window.follow()
        window.wait_for(lambda status: status.frame or status.error)
        time_edits(window, arguments.repeats)
        time_redraws(window, arguments.repeats)
    finally:
        window.close()


if __name__ == "__main__":
    main()

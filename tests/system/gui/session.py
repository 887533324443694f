"""Inside Blender: a scripted user session. It writes what was on the screen to /tmp/seen.json."""

import json
import sys
import threading
import time

import bpy
import gpu
import numpy as np

from tests.system.gui import screen
from tests.system.gui.screen import EXTENSION, FOLDER, areas, in_view, press

PLACES = {
    "cube": (-2.2, 0, 1),
    "lantern": (2.2, -1, 0.9),
    "above": (2.2, -1, 3),
    "floor": (0.3, -3, 0),
}
seen = {}


def dress(target, **inputs):
    material = bpy.data.materials.new(target.name)
    material.use_nodes = True
    target.data.materials.append(material)
    for name, value in inputs.items():
        socket(target.name, name.replace("_", " ")).default_value = value


def socket(material, name):
    return bpy.data.materials[material].node_tree.nodes["Principled BSDF"].inputs[name]


def add(kind, name, **options):
    in_view(getattr(bpy.ops.mesh, f"primitive_{kind}_add"), **options)
    added = bpy.context.view_layer.objects.active
    added.name = name
    return added


def build_scene(scene):
    bpy.data.objects.remove(bpy.data.objects["Cube"])
    dress(add("plane", "Floor", size=12), Base_Color=(0.5, 0.5, 0.5, 1), Roughness=0.25)
    cube = add("cube", "Cube", location=PLACES["cube"], size=1.7, rotation=(0, 0, 0.5))
    dress(cube, Base_Color=(0.8, 0.03, 0.03, 1))
    lantern = add("uv_sphere", "Lantern", location=PLACES["lantern"], radius=0.8)
    grey = {"Emission_Color": (0.18, 0.18, 0.18, 1), "Emission_Strength": 1}
    dress(lantern, Base_Color=(0, 0, 0, 1), Specular_IOR_Level=0, **grey)
    monkey = add("monkey", "Monkey", location=(0.2, 1, 1.2), size=2.4)
    monkey.modifiers.new("Smooth", "SUBSURF")
    monkey.data.shade_smooth()
    dress(monkey, Base_Color=(0.9, 0.6, 0.2, 1), Metallic=1, Roughness=0.3)
    bpy.data.objects["Light"].location = 0, -5, 6
    scene.camera.location, scene.camera.rotation_euler = (0, -14, 4), (1.36, 0, 0)
    scene.world.node_tree.nodes["Background"].inputs["Color"].default_value = 0.05, 0.1, 0.3, 1
    scene.view_settings.view_transform = "Standard"
    scene.render.engine = "OHAO"
    scene.render.resolution_x, scene.render.resolution_y = 64, 48
    scene.render.preview_pixel_size = "4"
    scene.cycles.samples = scene.cycles.preview_samples = 4
    scene.cycles.use_denoising = False
    view = areas()[0].spaces.active.region_3d
    view.view_location, view.view_distance = (0, 0, 1.2), 11
    view.view_rotation = scene.camera.rotation_euler.to_quaternion()


def look(name):
    captions = yield from screen.finished()
    pixels = screen.grab()
    np.save(FOLDER / f"{name}.npy", pixels)
    views = [{k: screen.color_at(pixels, at, area) for k, at in PLACES.items()} for area in areas()]
    seen[name] = {"captions": captions, "views": views, **views[0]}
    print("seen", name, seen[name], flush=True)


def shading():
    return areas()[0].spaces.active.shading


def edits():
    in_view(bpy.ops.ed.undo_push, message="Before")
    socket("Cube", "Base Color").default_value = 0.03, 0.8, 0.03, 1
    bpy.data.objects["Lantern"].location = PLACES["above"]
    in_view(bpy.ops.ed.undo_push, message="After")
    yield from look("edited")
    yield from press("Z", ctrl=True)
    yield from look("undone")
    yield from press("Z", ctrl=True, shift=True)
    yield from look("redone")
    yield from press("Z", ctrl=True)

    select("Lantern")
    yield from press("TAB")
    in_view(bpy.ops.transform.translate, value=(0, 0, 2.1))
    yield from look("edit_mode")
    in_view(bpy.ops.transform.translate, value=(0, 0, -2.1))
    yield from press("TAB")


def select(name):
    in_view(bpy.ops.object.select_all, action="DESELECT")
    bpy.data.objects[name].select_set(True)
    bpy.context.view_layer.objects.active = bpy.data.objects[name]


def idle():
    yield from screen.finished()
    seen["idle draws"] = []
    with screen.in_each_draw(lambda: seen["idle draws"].append(time.monotonic())):
        yield from [None] * 8


def other_renders():
    """Blender's own panels would fail as write_access.py tells, if they let other threads run."""
    usual = sys.getswitchinterval()
    sys.setswitchinterval(10)
    yield from final_render()
    yield from material_icon()
    sys.setswitchinterval(usual)


def final_render():
    """It begins amid a draw of the view, after which a timer must still be able to write."""

    def hold_render(*_):
        waiting.set()
        drawing.wait(60)

    def hold_draw():
        if waiting.is_set() and not drawing.is_set():
            drawing.set()
            seen["began amid a draw"] = begun.wait(60)

    bpy.context.scene.cycles.seed += 1  # so that the viewport is at work too
    bpy.context.scene.update_tag()
    waiting, drawing, begun, done = (threading.Event() for _ in range(4))
    bpy.app.handlers.render_pre.append(hold_render)
    bpy.app.handlers.render_complete.append(lambda *_: done.set())
    engine = sys.modules[f"{EXTENSION}.engine"]
    with screen.in_each_draw(hold_draw), screen.preceded_by(begun.set, engine, "render_frame"):
        yield from press("F12")
        while not drawing.is_set():
            yield from screen.redraws(1)
        while not done.is_set():
            yield
    yield from look("after_f12")
    bpy.data.images["Render Result"].save_render(str(FOLDER / "f12.png"))
    bpy.context.scene.frame_end = 2


def material_icon():
    """The Material tab's list makes Blender render it on a thread, beside the viewport."""
    select("Cube")
    screen.show_tab("MATERIAL")
    yield from screen.redraws()
    preview, deadline = bpy.data.materials["Cube"].preview_ensure(), time.monotonic() + 300
    while not any(preview.icon_pixels) and time.monotonic() < deadline:
        yield
    yield from look("with_icon")
    seen["icon"] = preview.icon_pixels_float[:]
    screen.show_tab("RENDER")


def switches():
    scene, space = bpy.context.scene, areas()[0].spaces.active
    scene.view_settings.exposure = 1
    yield from look("exposed")
    scene.view_settings.exposure = 0

    select("Lantern")
    in_view(bpy.ops.view3d.localview, frame_selected=False)
    yield from look("local")
    in_view(bpy.ops.view3d.localview, frame_selected=False)

    space.shading.use_scene_lights_render = False
    yield from look("no_lamps")
    space.shading.use_scene_world_render = False
    space.shading.studiolight_background_alpha = 1
    yield from look("studio")
    space.shading.use_scene_lights_render = space.shading.use_scene_world_render = True

    scene.render.film_transparent = True
    yield from look("transparent")
    scene.render.film_transparent = False
    yield from look("restored")

    scene.cycles.use_preview_denoising = True
    scene.update_tag()
    yield from look("denoised")
    scene.cycles.use_preview_denoising = False
    scene.update_tag()

    in_view(setattr, scene.cycles, "preview_pause", True)
    yield from screen.redraws()
    socket("Cube", "Base Color").default_value = 0.03, 0.03, 0.8, 1
    yield from look("paused")
    in_view(setattr, scene.cycles, "preview_pause", False)
    yield from look("resumed")
    socket("Cube", "Base Color").default_value = 0.8, 0.03, 0.03, 1


def projections():
    render, view = bpy.context.scene.render, areas()[0].spaces.active.region_3d
    yield from press("NUMPAD_5")
    yield from look("orthographic")
    yield from press("NUMPAD_0")
    view.view_camera_zoom, view.view_camera_offset = 12, (0.03, -0.02)
    yield from look("camera")
    render.use_border, render.border_min_x = True, 0.5
    yield from look("border")
    render.use_border = False


def upheavals():
    in_view(bpy.ops.screen.area_split, direction="VERTICAL")
    for area in areas():  # Blender starts the new one solid
        area.spaces.active.shading.type = "RENDERED"
    yield from look("two_views")
    for engine in ("BLENDER_WORKBENCH", "OHAO"):
        bpy.context.scene.render.engine = engine
        yield from screen.redraws()
    bpy.ops.wm.open_mainfile(filepath=str(FOLDER / "other.blend"))
    yield
    shading().type = "RENDERED"
    yield from look("other_file")

    bpy.context.scene.cycles.preview_samples = 0  # it never ends
    yield from screen.redraws()
    bpy.ops.preferences.addon_disable(module=EXTENSION)
    while any(each.name.startswith("ohao") for each in threading.enumerate()):
        yield from screen.redraws()
    seen["left_after_disabling"] = len(screen.viewports())
    bpy.ops.preferences.addon_enable(module=EXTENSION)
    shading().type = "RENDERED"
    while not any(each.canvas.frame for each in screen.viewports()):
        yield from screen.redraws()


def session():
    yield from screen.install()
    build_scene(bpy.context.scene)
    socket("Cube", "Base Color").default_value = 0.03, 0.03, 0.8, 1
    bpy.ops.wm.save_as_mainfile(filepath=str(FOLDER / "other.blend"), copy=True)
    socket("Cube", "Base Color").default_value = 0.8, 0.03, 0.03, 1
    shading().type = "RENDERED"
    yield from look("first")
    yield from screen.drag("MIDDLEMOUSE", 60)
    yield from look("orbited")
    for part in (edits, idle, other_renders, switches, projections, upheavals):
        yield from part()
    (FOLDER / "seen.json").write_text(json.dumps(seen))
    bpy.ops.wm.quit_blender()


def on_vulkan():
    """A second session, in a Blender that draws with Vulkan."""
    yield from press("ESC")  # the splash screen
    bpy.ops.wm.open_mainfile(filepath=str(FOLDER / "other.blend"))
    yield
    shading().type = "RENDERED"
    yield from look("vulkan_first")
    socket("Cube", "Base Color").default_value = 0.03, 0.8, 0.03, 1
    yield from look("vulkan_edited")
    seen["backend"] = gpu.platform.backend_type_get()
    (FOLDER / "on_vulkan.json").write_text(json.dumps(seen))
    bpy.ops.wm.quit_blender()


screen.play(on_vulkan() if "vulkan" in sys.argv else session())

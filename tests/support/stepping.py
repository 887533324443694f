"""Things that Blender steps from frame to frame, each added to the present scene."""

import bpy
import numpy as np

from tools import scene_kit as kit

FRAMES = 4


def new_file():
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    bpy.ops.preferences.addon_enable(module="ohao_blender")


def set_up_render(folder):
    scene = kit.assign(kit.scene(), frame_start=1, frame_end=FRAMES)
    kit.assign(scene.cycles, samples=2, use_denoising=False, use_animated_seed=True)
    kit.assign(scene.render, engine="OHAO", resolution_x=8, resolution_y=8, filepath=f"{folder}/")
    kit.assign(scene.render.image_settings, file_format="OPEN_EXR", color_depth="32")


def saved_frames():
    paths = (kit.scene().render.frame_path(frame=each + 1) for each in range(FRAMES))
    return np.array([bpy.data.images.load(each).pixels[:] for each in paths])


def twisting():
    shape = kit.shape("cube")
    modifier = kit.modify(shape, "SIMPLE_DEFORM")
    modifier.driver_add("angle").driver.expression = "frame / 3"
    shape.driver_add("location", 0).driver.expression = "frame / 5"


def cloth():
    kit.shape("plane").modifiers.new("Cloth", "CLOTH")


def soft_body():
    kit.shape("cube").modifiers.new("Soft", "SOFT_BODY").settings.use_goal = False


def rigid_body():
    bpy.context.view_layer.objects.active = kit.shape("cube")
    bpy.ops.rigidbody.object_add()


def particles():
    emitter = kit.shape("plane")
    emitter.modifiers.new("Sparks", "PARTICLE_SYSTEM")
    settings = kit.assign(emitter.particle_systems[0].settings, count=12, frame_end=3)
    kit.assign(settings, render_type="OBJECT", instance_object=kit.shape("cube"))


def simulation_zone():
    tree = bpy.data.node_groups.new("Drift", "GeometryNodeTree")
    for side in "INPUT", "OUTPUT":
        tree.interface.new_socket("Geometry", in_out=side, socket_type="NodeSocketGeometry")
    kinds = "SimulationInput", "SetPosition", "SimulationOutput"
    first, last = tree.nodes.new("NodeGroupInput"), tree.nodes.new("NodeGroupOutput")
    start, move, end = (tree.nodes.new(f"GeometryNode{each}") for each in kinds)
    start.pair_with_output(end)
    move.inputs["Offset"].default_value = 0, 0, 1
    for before, after in (first, start), (start, move), (move, end), (end, last):
        tree.links.new(before.outputs["Geometry"], after.inputs["Geometry"])
    kit.shape("cube").modifiers.new("Drift", "NODES").node_group = tree


def blinking():
    cube = kit.shape("cube")
    cube.modifiers.new("Array", "ARRAY").driver_add("count").driver.expression = "frame"
    for frame in range(1, FRAMES + 1):
        cube.hide_render = bool(frame % 2)
        cube.keyframe_insert("hide_render", frame=frame)
        marker = kit.scene().timeline_markers.new("Cut", frame=frame)
        marker.camera = kit.camera((frame, -4, 1))

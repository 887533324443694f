"""A background animation keeps Blender's depsgraph, and converts as it would with new ones."""

from dataclasses import replace

import bpy
import pytest

from ohao_blender.engine import final, kept_depsgraph
from tests.parity.scenes import GROUPS
from tests.support import generic_edits, kept_state
from tools import scene_kit as kit

FRAMES = 4
pytestmark = pytest.mark.usefixtures("empty_scene")


@pytest.fixture
def animate(monkeypatch, tmp_path):
    """Returns the converted scenes, and whether each frame had the first one's engine."""

    def note(engine, _depsgraph, _session, scene):
        frames.append((scene, engine))
        engine.end_result(engine.begin_result(0, 0, 1, 1))  # Freestyle needs pixels to draw on

    def run():
        frames.clear()
        scene = kit.assign(kit.scene(), frame_start=1, frame_end=FRAMES)
        kit.assign(scene.render, engine="OHAO", filepath=f"{tmp_path}/", resolution_percentage=10)
        bpy.ops.render.render(animation=True)
        scenes, engines = zip(*frames, strict=True)
        with pytest.raises(ReferenceError):
            engines[-1].is_animation  # noqa: B018
        return scenes, all(each is engines[0] for each in engines)

    frames = []
    monkeypatch.setattr(final, "_render_view", note)
    return run


def differences_from_new_depsgraphs(animate, start=lambda: None):
    def converted():
        start()
        scenes = (kept_state.visible_contents(each, each) for each in animate()[0])
        # Each new file has other keys.
        return [
            replace(s, objects=[*s.objects.values()], lamps=[*s.lamps.values()]) for s in scenes
        ]

    kept = converted()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(final, "keep_depsgraph", lambda *_: None)
        return list(kept_state.differences(kept, converted()))


def new_file():
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    bpy.ops.preferences.addon_enable(module="ohao_blender")


def test_only_an_animation_keeps_it(animate):
    kit.camera()
    assert animate()[1]
    bpy.ops.render.render()  # would need a display, had the engine gone on asking for it


def second_layer():
    kit.scene().view_layers.new("Second")


def second_scene():
    bpy.data.scenes.new("Second")


def freestyle():
    kit.scene().render.use_freestyle = True


@pytest.mark.parametrize("add", [second_layer, second_scene, freestyle])
def test_it_is_not_kept_where_more_may_render(animate, add):
    kit.camera()
    add()
    assert not animate()[1]


@pytest.mark.parametrize("event", ["frame_change_pre", "render_pre", "render_post", "render_write"])
def test_a_handlers_edit_shows_though_it_tells_no_depsgraph(animate, event):
    def lift(*_):
        heights.append(len(heights) + 1.0)
        mesh.vertices.foreach_set("co", [heights[-1]] * 3 * len(mesh.vertices))

    kit.camera()
    heights, mesh = [], kit.shape("plane").data
    getattr(bpy.app.handlers, event).append(lift)
    try:
        scenes, _ = animate()
    finally:
        getattr(bpy.app.handlers, event).remove(lift)
    assert len({each.positions[0, 2] for s in scenes for each in s.meshes.values()}) == FRAMES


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


@pytest.mark.parametrize("motion_blur", [False, True])
@pytest.mark.parametrize(
    "add", [cloth, soft_body, rigid_body, particles, simulation_zone, blinking]
)
def test_what_blender_steps_from_frame_to_frame(animate, add, motion_blur):
    def build():
        new_file()  # with empty caches
        kit.camera()
        kit.scene().render.use_motion_blur = motion_blur
        add()

    assert differences_from_new_depsgraphs(animate, build) == []


@pytest.mark.slow
@pytest.mark.parametrize("group", GROUPS)
def test_the_parity_scenes(animate, group):
    faults = {}
    for case in kept_state.cases([group]):
        new_file()
        case.build()
        generic_edits.animate()
        if not kept_depsgraph._simulates(kit.scene()):
            faults[case.name] = differences_from_new_depsgraphs(animate)
    assert faults and not {name: each for name, each in faults.items() if each}

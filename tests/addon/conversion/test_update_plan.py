"""An update takes the cheapest strategy that is enough, and materials say what they newly need."""

import bpy
import pytest

from ohao_blender.conversion.converter import Converter
from ohao_blender.conversion.objects.update_plan import ObjectChanges, Strategy, plan_update
from tools import scene_kit as kit


def not_called():
    raise AssertionError("a comparison of all objects or instances was not needed")


def plan(objects_differ=not_called, instances_differ=not_called, **changes):
    return plan_update(
        ObjectChanges({"tree", "forest"}, objects_differ, instances_differ, **changes)
    )


def same():
    return False


def different():
    return True


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({}, Strategy.REVISIT),
        ({"moved": {"cube"}, "stale": {"lamp"}}, Strategy.REVISIT),
        ({"moved": {"cube", "forest"}}, Strategy.MOVE),
        ({"moved": {"forest"}, "stale": {"tree"}}, Strategy.FULL_WALK),
        (
            {"stale": {"cube"}, "with_particles": {"cube"}, "has_new_geometry": True},
            Strategy.FULL_WALK,
        ),
        ({"is_first": True, "membership_changed": True}, Strategy.FULL_WALK),
        ({"affects_unlisted": True, "membership_changed": True}, Strategy.FULL_WALK),
    ],
)
def test_the_listed_objects_decide_without_a_comparison(changes, expected):
    assert plan(**changes) is expected


def test_new_geometry_walks_only_if_the_instances_differ():
    changes = {"stale": {"cube"}, "has_new_geometry": True}
    assert plan(instances_differ=same, **changes) is Strategy.REVISIT
    assert plan(instances_differ=different, **changes) is Strategy.FULL_WALK


def test_an_edited_collection_walks_only_if_objects_or_instances_differ():
    assert plan(same, same, membership_changed=True) is Strategy.REVISIT
    assert plan(same, same, membership_changed=True, moved={"tree"}) is Strategy.MOVE
    assert plan(same, different, membership_changed=True) is Strategy.FULL_WALK
    assert plan(different, membership_changed=True) is Strategy.FULL_WALK


@pytest.fixture
def edit(empty_scene):
    """Runs an edit, and returns each object's mesh attributes and the number of walks it took."""
    kit.camera()
    converter, scenes = Converter(interactive=True), []

    def on_update(_scene, depsgraph):
        scenes.append(converter.update(depsgraph))

    def run(change):
        walks = converter.work["walks"]
        change()
        bpy.context.view_layer.update()
        meshes, objects = scenes[-1].meshes, scenes[-1].objects.values()
        attributes = {each.name: set(meshes[each.mesh].attributes) for each in objects}
        return attributes, converter.work["walks"] - walks

    bpy.app.handlers.depsgraph_update_post.append(on_update)
    yield run
    bpy.app.handlers.depsgraph_update_post.remove(on_update)


def test_an_edited_material_gets_its_new_attributes_on_its_own_objects(edit):
    material = kit.material(kit.N.BsdfDiffuse(name="diffuse"))
    tree = material.node_tree
    kit.shape("cube", material, name="User")
    kit.shape("cone", (1, 0, 0), name="Other")
    color = tree.nodes["diffuse"].inputs["Color"]
    plain = {"User": set(), "Other": set()}
    assert edit(lambda: None) == (plain, 1)
    assert edit(lambda: kit.assign(color, default_value=(0, 1, 0, 1))) == (plain, 0)
    generated = tree.nodes.new("ShaderNodeTexCoord").outputs["Generated"]
    attributes, walks = edit(lambda: tree.links.new(generated, color))
    assert ("generated" in attributes["User"], attributes["Other"], walks) == (True, set(), 1)


def test_a_raycast_node_gets_its_attribute_on_meshes_that_were_converted_before(edit):
    def sample_uvs(node):
        node.sample_attribute_items.new("VECTOR", "Item")
        node.inputs["Item"].default_value = "UVMap"

    kit.shape("grid", (1, 0, 0), name="Floor")
    cube = kit.shape("cube", (0, 1, 0), name="Cube")
    assert edit(lambda: None) == ({"Floor": set(), "Cube": set()}, 1)
    material = kit.material(kit.N.Emission(kit.N.Raycast(edit=sample_uvs)[5]))
    attributes, walks = edit(lambda: kit.assign(cube.material_slots[0], material=material))
    assert (attributes["Floor"], walks) == ({"named:UVMap"}, 1)

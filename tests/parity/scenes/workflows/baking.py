"""Baking."""

from tools.scene_kit import *


def _target(kind="monkey", **values):
    """The active object, whose material's active node holds the image to bake to."""
    stage()
    shape("cube", (0.1, 0.7, 0.1), (1.6, 0, 1), scale=0.5)
    colour = N.TexChecker(N.TexCoord()["Object"], (0.8, 0.2, 0.1), (0.7, 0.7, 0.7), 2)
    rough = N.MapRange(N.TexNoise(Scale=2), 0, 1, 0.2, 0.8)
    made = shape(
        kind,
        N.BsdfPrincipled(colour, 0.3, rough, Emission_Color=colour, Emission_Strength=0.2),
        (0, 0, 1.1),
        True,
        **values,
    )
    nodes = made.active_material.node_tree.nodes
    nodes.active = assign(
        nodes.new("ShaderNodeTexImage"),
        image=bpy.data.images.new("Baked", 96, 96, alpha=True, float_buffer=True),
    )
    bpy.context.view_layer.update()
    for each in scene().objects:
        each.select_set(each == made)
    bpy.context.view_layer.objects.active = made
    return made


@case(tolerance=0.008, bake=dict(type="COMBINED", margin=2))
def bake_combined():
    _target()


@case(tolerance=0.008, bake=dict(type="DIFFUSE", pass_filter={"DIRECT", "INDIRECT"}, margin=2))
def bake_light_map():
    _target()


@case(tolerance=0.008, bake=dict(type="AO", margin=2))
def bake_ambient_occlusion():
    _target()


@case(samples=8, bake=dict(type="ROUGHNESS", margin=0))
def bake_roughness():
    _target("uv_sphere")


@case(
    samples=8, bake=dict(type="NORMAL", use_selected_to_active=True, cage_extrusion=0.3, margin=2)
)
def bake_normals_from_a_sculpt():
    low = _target("uv_sphere")
    high = shape(
        "ico_sphere",
        N.BsdfDiffuse(Normal=N.Bump(0.5, 0.05, Height=N.TexNoise(Scale=4))),
        low.location,
    )
    modify(high, "SUBSURF", levels=2, render_levels=2)
    modify(
        high,
        "DISPLACE",
        texture=assign(bpy.data.textures.new("Lumps", "CLOUDS"), noise_scale=0.6, noise_depth=0),
        strength=0.3,
    )
    high.select_set(True)
    low.select_set(True)
    bpy.context.view_layer.objects.active = low

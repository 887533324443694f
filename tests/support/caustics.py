"""A scene with Shadow Caustics."""

from dataclasses import replace

import numpy as np

from rt_backend.scene import Attribute, Lamp, Material, Object, primitives
from rt_backend.scene.node_tree import Node, Socket, Tree
from tests.support import scenes

IOR, DEPTH, HEIGHT = 1.33, 1, 2


def water():
    """White, to the diffuse ray that a caster is shaded for. So its material has a kernel."""
    inputs = {"Color": Socket("RGBA", link=("ray", "Is Diffuse Ray")), "IOR": Socket("VALUE", IOR)}
    inputs["Roughness"] = Socket("VALUE", 0)
    output = {"Surface": Socket("SHADER", link=("top", "BSDF"))}
    nodes = {
        "ray": Node("ShaderNodeLightPath", outputs={"Is Diffuse Ray": Socket("VALUE")}),
        "top": Node("ShaderNodeBsdfRefraction", inputs, {"BSDF": Socket("SHADER")}),
        "output": Node("ShaderNodeOutputMaterial", output),
    }
    return Material("Water", Tree(nodes))


def pool():
    """The camera looks straight down at the floor below a lamp, and does not see the water."""
    up = Attribute("VERTEX", np.tile(np.float32([0, 0, 1]), (4, 1)))
    square, over = primitives.grid(1), primitives.aimed((0, 0, DEPTH + HEIGHT))
    surface = Object("Water", "smooth", ("water",), primitives.placed((1, 0, DEPTH), 5))
    floor = Object("Floor", "square", ("white",), primitives.placed((1, 0, 0), 5))
    scene = scenes.from_above(
        size=2,
        meshes={"square": square, "smooth": replace(square, normals=up)},
        materials={"white": primitives.diffuse((1, 1, 1)), "water": water()},
        objects={
            "floor": replace(floor, receives_caustics=True),
            "water": replace(surface, casts_caustics=True, visibility=0b111000),
        },
        lamps={"lamp": Lamp("Lamp", "POINT", over, (100, 100, 100), makes_caustics=True)},
    )
    return replace(scene, camera=replace(scene.camera, window=(0.04, 0.04, 0.05, 0.05)))

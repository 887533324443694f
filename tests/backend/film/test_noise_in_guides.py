"""Even areas whose noise is in the denoiser's guides too. If it is blue there, it stays."""

from dataclasses import replace

import pytest

import rt_backend
from rt_backend.scene import Denoising, Film, Material, Object, primitives
from rt_backend.scene.node_tree import Node, Socket, Tree
from rt_backend.scene.types import Aperture
from tests.support import scenes

WHITE = Socket("RGBA", (1, 1, 1))


def shader(kind, **inputs):
    return Node(f"ShaderNode{kind}", inputs, {"out": Socket("SHADER")}, {"distribution": "GGX"})


def link(node):
    return Socket("SHADER", link=(node, "out"))


def scene_of(sky=0, **parts):
    """Each part is a mesh, its material and its transform."""
    return scenes.from_above(
        size=64,
        samples=64,
        world=scenes.sky((sky,) * 3),
        meshes={name: each[0] for name, each in parts.items()},
        materials={name: each[1] for name, each in parts.items()},
        objects={name: Object(name, name, (name,), each[2]) for name, each in parts.items()},
    )


def floor(material, size=5):
    return primitives.grid(1), material, primitives.placed(scale=size)


def faint_reflection():
    share = Socket("VALUE", 0.023)
    nodes = {
        "clear": shader("BsdfTransparent", Color=WHITE),
        "mirror": shader("BsdfAnisotropic", Color=WHITE, Roughness=Socket("VALUE", 0)),
        "mix": shader("MixShader", Fac=share, Shader=link("clear"), Shader_001=link("mirror")),
        "output": shader("OutputMaterial", Surface=link("mix")),
    }
    pane = primitives.grid(1), Material("Pane", Tree(nodes)), primitives.placed((0, 0, 1), 5)
    return scene_of(sky=3, pane=pane, floor=floor(primitives.diffuse((0, 0, 0))))


def bokeh():
    camera = replace(primitives.camera((0, 0, 10), 0.05), aperture=Aperture(1, 5))
    scene = scene_of(light=floor(primitives.glowing((3, 3, 3)), 0.3))
    return replace(scene, camera=camera, film=Film(64, 64))


def fog():
    density, isotropic = Socket("VALUE", 2.5), Socket("VALUE", 0)
    medium = shader("VolumeScatter", Color=WHITE, Density=density, Anisotropy=isotropic)
    nodes = {"medium": medium, "output": shader("OutputMaterial", Volume=link("medium"))}
    box = primitives.box(), Material("Fog", Tree(nodes)), primitives.placed((0, 0, 3), (5, 5, 0.5))
    return scene_of(fog=box, floor=floor(primitives.glowing((0.8, 0.8, 0.8))))


@pytest.mark.parametrize("build", [faint_reflection, bokeh, fog])
def test_no_pattern_is_left(build):
    image = rt_backend.render(replace(build(), denoising=Denoising(True)))[16:-16, 16:-16, :3]
    assert image.std() < 0.02 * image.mean()

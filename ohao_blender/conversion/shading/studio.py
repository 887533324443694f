"""The switches of a 3D view that replace the scene's lamps and world."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import replace
from typing import Any

from rt_backend.scene import Image, Material, Scene, World
from rt_backend.scene.node_tree import Node, Socket, Tree
from rt_backend.scene.reuse import reuse_if_equal

from .color_spaces import Decoding
from .image_files import ImageFile, read_with_blender
from .pixels import prepare

_IMAGE = "studio"
_HDRI_SETTINGS = (
    *("studio_light", "studiolight_rotate_z"),
    *("studiolight_intensity", "studiolight_background_alpha"),
)


def _node(kind: str, output: str, inputs: dict[str, Socket], **properties: Any) -> Node:
    kinds = {"Color": "RGBA", "Is Camera Ray": "VALUE"}
    outputs = {output: Socket(kinds.get(output, "SHADER"))}
    return Node(f"ShaderNode{kind}", inputs, outputs, properties)


def _mix(factor: Socket, first: str, second: str) -> Node:
    shaders = {
        "Shader": Socket("SHADER", link=(first, "out")),
        "Shader_001": Socket("SHADER", link=(second, "out")),
    }
    return _node("MixShader", "out", {"Fac": factor, **shaders})


def _background(color: Socket, strength: float) -> Node:
    return _node("Background", "out", {"Color": color, "Strength": Socket("VALUE", strength)})


def _world(shading: Any, plain_color: tuple[float, ...]) -> World:
    """The HDRI lights the scene, and the camera sees it fade into the plain colour."""
    mapping = {f"mapping_{axis}": axis.upper() for axis in "xyz"} | {
        "vector_type": "VECTOR",
        "rotation": (0, 0, shading.studiolight_rotate_z),
        "scale": (1, 1, 1),
    }
    lookup = {"image": _IMAGE, "projection": "EQUIRECTANGULAR", "texture_mapping": mapping}
    nodes = {
        "image": _node("TexEnvironment", "Color", {}, **lookup),
        "ray": _node("LightPath", "Is Camera Ray", {}),
        "light": _background(
            Socket("RGBA", link=("image", "Color")), shading.studiolight_intensity
        ),
        "plain": _background(Socket("RGBA", plain_color), 1),
        "seen": _mix(Socket("VALUE", shading.studiolight_background_alpha), "plain", "light"),
        "either": _mix(Socket("VALUE", link=("ray", "Is Camera Ray")), "light", "seen"),
        "output": Node(
            "ShaderNodeOutputWorld", {"Surface": Socket("SHADER", link=("either", "out"))}
        ),
    }
    return World(Material("Studio", Tree(nodes)))


def lighting_of(shading: Any) -> Hashable:
    """Equal for views that `Studio` lights alike."""
    hdri = () if shading.use_scene_world_render else _HDRI_SETTINGS
    return tuple(getattr(shading, name) for name in ("use_scene_lights_render", *hdri))


class Studio:
    def __init__(self) -> None:
        self._path = ""
        self._images: dict[str, Image] = {}
        self._world: World | None = None

    def relight(self, scene: Scene, shading: Any, world: Any) -> Scene:
        if not shading.use_scene_lights_render:
            scene = replace(scene, lamps={})
        if shading.use_scene_world_render:
            return scene
        light = shading.selected_studio_light
        if (path := light.path if light else "") != self._path:
            pixels = read_with_blender(ImageFile(path), "", None)
            self._path = path
            self._images = {} if pixels is None else {_IMAGE: prepare(pixels, Decoding(), "NONE")}
        self._world = reuse_if_equal(
            self._world, _world(shading, world.color[:] if world else (0, 0, 0))
        )
        return replace(scene, world=self._world, images=scene.images | self._images)

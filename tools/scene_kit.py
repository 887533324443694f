"""Short ways to build a Blender scene, and the registry of scenes."""

from __future__ import annotations

import math
import os
import tempfile
from collections.abc import Callable
from dataclasses import dataclass

import bpy
import numpy as np
from mathutils import Vector


@dataclass
class Case:
    name: str
    build: Callable[[], object]
    tolerance: float = 0.005
    samples: int = 48
    passes: tuple[str, ...] = ("Combined",)
    bake: dict | list[dict] | None = None
    """Options for each call of `object.bake`, whose results are compared in place of a render."""


CASES: dict[str, Case] = {}


def case(**options):
    """Register a scene as `<package>.<function>`, or outside a package as `<module>.<function>`.

    A function that returns another is an edit: the engine renders once with persistent
    data, the edit runs, and the next render is the one compared.
    """

    def register(build):
        package, _, module = build.__module__.rpartition(".")
        name = f"{package.rpartition('.')[2] or module}.{build.__name__}"
        assert name not in CASES, f"two scenes are called {name}"
        CASES[name] = Case(name, build, **options)
        return build

    return register


def assign(target, /, **values):
    for key, value in values.items():
        setattr(target, key, value)
    return target


def scene():
    return bpy.context.scene


# Shader nodes


@dataclass(eq=False)
class Node:
    """A node to be made: `N.Math(a, b, operation="ADD")`, `N.TexNoise(Scale=4)["Color"]`.

    Positional values and Capitalised keywords feed inputs; lower-case keywords set
    properties; `edit` is called with the finished node.
    """

    kind: str
    inputs: tuple
    keywords: dict

    def __getitem__(self, output):
        return Output(self, output)


@dataclass
class Output:
    node: Node
    key: int | str


class _Nodes:
    def __getattr__(self, kind):
        return lambda *inputs, **keywords: Node("ShaderNode" + kind, inputs, keywords)


N = _Nodes()


def _socket(sockets, key):
    live = [s for s in sockets if s.enabled]
    if isinstance(key, int):
        return live[key]
    return next(s for s in live if key in (s.name, s.identifier))


def feed(tree, socket, value, made=None):
    """Link `value` to `socket` if it is a node, else make it the socket's constant."""
    made = {} if made is None else made
    if isinstance(value, Node):
        value = value[0]
    if isinstance(value, Output):
        tree.links.new(_socket(_make(tree, value.node, made).outputs, value.key), socket)
    elif isinstance(value, bpy.types.NodeSocket):
        tree.links.new(value, socket)
    elif value is not None:
        socket.default_value = (*value, 1)[:4] if socket.type == "RGBA" else value


def _make(tree, spec, made):
    if spec not in made:
        node = made[spec] = tree.nodes.new(spec.kind)
        assign(node, **{k: v for k, v in spec.keywords.items() if k.islower() and k != "edit"})
        named = [(k.replace("_", " "), v) for k, v in spec.keywords.items() if not k.islower()]
        for key, value in [*enumerate(spec.inputs), *named]:
            feed(tree, _socket(node.inputs, key), value, made)
        spec.keywords.get("edit", id)(node)
    return made[spec]


def wire(owner, output, **sockets):
    """Replace the node tree of a material, world or light."""
    if owner.node_tree is None:  # before Blender 5
        owner.use_nodes = True
    owner.node_tree.nodes.clear()
    _make(owner.node_tree, Node(output, (), sockets), {})
    return owner


def material(surface=None, **sockets):
    if (surface is None and not sockets) or isinstance(surface, bpy.types.Material):
        return surface
    if isinstance(surface, tuple):
        surface = N.BsdfDiffuse(surface)
    made = bpy.data.materials.new("Material")
    return wire(made, "ShaderNodeOutputMaterial", Surface=surface, **sockets)


def world(color=(0.2, 0.2, 0.2), strength=1.0, **sockets):
    scene().world = bpy.data.worlds.new("World")
    surface = N.Background(color, strength)
    return wire(scene().world, "ShaderNodeOutputWorld", Surface=surface, **sockets)


# Images


def pattern(width=64, height=64):
    """RGBA with no symmetry, so that a flip or a channel swap shows."""
    v, u = np.mgrid[0 : 1 : height * 1j, 0 : 1 : width * 1j]
    blue = (np.floor(u * 3.999) + np.floor(v * 2.999)) % 2
    return np.stack([u, v * v, 0.1 + 0.8 * blue, np.ones_like(u)], -1)


def leaf(size=64):
    """Green, with an alpha of 0 or 1."""
    v, u = np.mgrid[-1 : 1 : size * 1j, -1 : 1 : size * 1j]
    inside = np.abs(u) < 0.75 * (1 - v * v) * (1 - 0.4 * v) * (0.85 + 0.15 * np.sin(v * 22))
    return np.stack([0.25 + 0.2 * v * v, 0.65 - 0.3 * np.abs(u), 0.15 + 0 * u, inside], -1)


def scratch(name):
    return os.path.join(tempfile.gettempdir(), name)


def save_image(pixels, path):
    height, width, _ = pixels.shape
    exr = path.endswith(".exr")
    made = bpy.data.images.new("made", width, height, alpha=True, float_buffer=exr)
    made.pixels.foreach_set(pixels.astype("f4").ravel())
    made.file_format = {"exr": "OPEN_EXR", "png": "PNG", "jpg": "JPEG"}[path[-3:]]
    made.save(filepath=path)
    bpy.data.images.remove(made)
    return path


def image(pixels, name="image.png", colorspace=None, pack=True):
    loaded = bpy.data.images.load(save_image(pixels, scratch(f"{len(bpy.data.images)} {name}")))
    if colorspace:
        loaded.colorspace_settings.name = colorspace
    if pack:
        loaded.pack()
        os.remove(loaded.filepath)
    return loaded


def hdri(name):
    """One of the environment maps that Blender ships."""
    folder = bpy.utils.system_resource("DATAFILES", path="studiolights/world")
    loaded = bpy.data.images.load(os.path.join(folder, name + ".exr"))
    loaded.pack()
    return loaded


def cutout():
    texture = N.TexImage(image=image(leaf()))
    surface = N.BsdfPrincipled(texture["Color"], Roughness=0.6, Alpha=texture["Alpha"])
    return material(surface)


# Objects


def place(data, at=(0, 0, 0), rotation=(0, 0, 0), scale=1, name="Object", **values):
    made = bpy.data.objects.new(name, data)
    scene().collection.objects.link(made)
    scale = scale if isinstance(scale, tuple) else (scale,) * 3
    return assign(made, location=at, rotation_euler=rotation, scale=scale, **values)


def mesh(kind, surface=None, smooth=None, **options):
    """The mesh of a primitive: plane, grid, cube, uv_sphere, monkey, cylinder, torus..."""
    getattr(bpy.ops.mesh, f"primitive_{kind}_add")(**options)
    data = bpy.context.object.data
    bpy.data.objects.remove(bpy.context.object)
    if kind in ("uv_sphere", "ico_sphere", "torus") if smooth is None else smooth:
        data.shade_smooth()
    if surface is not None:
        data.materials.append(material(surface))
    return data


def shape(kind, surface=None, at=(0, 0, 0), smooth=None, **values):
    return place(mesh(kind, surface, smooth), at, **values)


def modify(target, kind, **values):
    return assign(target.modifiers.new(kind, kind), **values)


def aim(target, at):
    target.rotation_euler = (target.location - Vector(at)).to_track_quat("Z", "Y").to_euler()
    return target


def lamp(kind, energy, at, toward=(0, 0, 0), **values):
    data = assign(bpy.data.lights.new(kind, kind), energy=energy, **values)
    return aim(place(data, at), toward)


def camera(at=(0.5, -7, 4.5), toward=(0, 0, 0.5), **values):
    scene().camera = aim(place(assign(bpy.data.cameras.new("Camera"), **values), at), toward)
    return scene().camera


def collection(*objects, linked=True):
    made = bpy.data.collections.new("Collection")
    if linked:
        scene().collection.children.link(made)
    for each in objects:
        scene().collection.objects.unlink(each)
        made.objects.link(each)
    return made


def geometry_nodes(target, build):
    """`build(node, geometry)` returns the output socket; `node(kind, {input: value}, **props)`."""
    tree = bpy.data.node_groups.new("Geometry", "GeometryNodeTree")
    for side in ("INPUT", "OUTPUT"):
        tree.interface.new_socket("Geometry", in_out=side, socket_type="NodeSocketGeometry")

    def node(kind, inputs=None, **properties):
        made = assign(
            tree.nodes.new(kind if "Node" in kind else "GeometryNode" + kind), **properties
        )
        for key, value in (inputs or {}).items():
            feed(tree, _socket(made.inputs, key), value)
        return [s for s in made.outputs if s.enabled]

    node("NodeGroupOutput", {0: build(node, node("NodeGroupInput")[0])})
    modify(target, "NODES", node_group=tree)
    return target


def strands(points, radius, surface):
    """A hair object from an array of shape (strands, points, 3)."""
    count, length, _ = points.shape
    data = bpy.data.hair_curves.new("Hair")
    data.add_curves([length] * count)
    data.attributes["position"].data.foreach_set("vector", points.astype("f4").ravel())
    radii = np.tile(np.linspace(radius, radius / 3, length, dtype="f4"), count)
    data.attributes.new("radius", "FLOAT", "POINT").data.foreach_set("value", radii)
    data.materials.append(material(surface))
    return data


# Whole sets


def stage(lit=True):
    """A floor, a coloured back wall and a camera; with `lit`, a soft lamp and a grey world."""
    camera()
    floor = shape("plane", (0.5, 0.5, 0.5), scale=8)
    shape("plane", (0.2, 0.35, 0.6), (0, 3.2, 0), rotation=(math.pi / 2, 0, 0), scale=(8, 3, 1))
    if lit:
        world((0.25, 0.25, 0.3))
        lamp("AREA", 450, (-3, -3, 6), size=3)
    return floor


def props():
    return [
        shape("monkey", (0.7, 0.3, 0.2), (-1.2, 0.3, 1), name="Monkey"),
        shape("uv_sphere", N.BsdfPrincipled((0.8, 0.7, 0.3), 1, 0.35), (1.3, 0.6, 0.8), scale=0.8),
        shape("cube", (0.3, 0.6, 0.3), (0.3, -1.4, 0.41), rotation=(0, 0, 0.5), scale=0.4),
    ]


def spots(count):
    """(location, radius) of `count` places on the stage."""
    side = math.ceil(math.sqrt(count))
    step = 4.4 / side
    for k in range(count):
        x, y = (k % side - (side - 1) / 2) * step, ((side - 1) / 2 - k // side) * step
        yield (x, y, step * 0.45), step * 0.44


def balls(surfaces, kind="uv_sphere", lit=True):
    stage(lit)
    places = spots(len(surfaces))
    return [
        shape(kind, s, at, scale=r, name="Ball")
        for s, (at, r) in zip(surfaces, places, strict=False)
    ]


def chart(colors, kind="plane"):
    """Each value shown as it is on a tile of its own, left to right and top to bottom."""
    side = math.ceil(math.sqrt(len(colors)))
    camera((0, 0, 30), (0, 0, 0), type="ORTHO", ortho_scale=2 * side).rotation_euler = (0, 0, 0)
    tiles = []
    for k, color in enumerate(colors):
        surface = color if isinstance(color, bpy.types.Material) else material(N.Emission(color))
        surface.cycles.emission_sampling = "NONE"
        at = (2 * (k % side) - side + 1, side - 1 - 2 * (k // side), 0)
        tiles.append(shape(kind, surface, at, scale=0.95, name="Tile"))
    return tiles


def options(kind, name):
    """The values of a node's enum property."""
    items = getattr(bpy.types, "ShaderNode" + kind).bl_rna.properties[name].enum_items
    return [item.identifier for item in items]


def unit(vector):
    """Maps -1..1 to 0..1."""
    return N.VectorMath(vector, (0.5,) * 3, (0.5,) * 3, operation="MULTIPLY_ADD")

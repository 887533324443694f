"""Small scenes and short ways to render them, without Blender."""

from dataclasses import replace

import numpy as np

from rt_backend.gpu.device import Device
from rt_backend.integrator.renderer import Renderer
from rt_backend.scene import Film, Image, Lamp, Material, Object, Sampling, Scene, World, primitives
from rt_backend.scene.node_tree import Node, Socket, Tree

ROUTES = ("pipeline", "query", "compute")
COLORS = {"red": (1, 0, 0), "green": (0, 1, 0), "blue": (0, 0, 1), "white": (1, 1, 1)}


def open_renderer(route="compute", **options):
    return Renderer(Device(route=route, exact_route=True), **options)


def render_image(scene, renderer):
    renderer.update(scene)
    list(renderer.run())
    return renderer.image()


def render_resumed(scene, renderer, samples):
    """From the state that a render had after so many samples."""
    renderer.update(scene)
    next(each for each in renderer.run(pass_seconds=0) if each.samples == samples)
    state = renderer.state()
    renderer.update(scene)
    renderer.restore(samples, *state)
    list(renderer.run())
    return renderer.image()


def render_fresh(scene, route="compute", **options):
    with open_renderer(route, **options) as renderer:
        return render_image(scene, renderer)


def from_above(size=16, samples=4, **parts):
    """An orthographic view of the square from -4 to 4, with a box filter."""
    camera = replace(primitives.camera((0, 0, 10), 4), kind="ORTHOGRAPHIC")
    film = Film(size, size, filter="BOX", filter_width=1)
    return Scene(camera, film, Sampling(samples, clamp_indirect=0), **parts)


def material(output, kind, properties=(), **inputs):
    """One shader node, linked to the output of that name."""
    node = Node(f"ShaderNode{kind}", inputs, {"out": Socket("SHADER")}, dict(properties))
    last = Node("ShaderNodeOutputMaterial", {output: Socket("SHADER", link=("top", "out"))})
    return Material(kind, Tree({"top": node, "output": last}))


def sky(color=(1, 1, 1)):
    return World(primitives.glowing(color, "World"))


def tiles():
    """A glowing tile of each colour, in a row across the middle of the image."""
    return from_above(
        meshes={"tile": primitives.grid(1)},
        materials={name: primitives.glowing(color) for name, color in COLORS.items()},
        objects={
            name: Object(name, "tile", (name,), primitives.placed((2 * k - 3, 0, 0)))
            for k, name in enumerate(COLORS)
        },
    )


def tile_colors(image):
    return image[8, 2::4, :3]


def balls(count=6):
    """Sunlit balls over a floor, so that shadows and bounces count too."""
    places = np.concatenate([primitives.placed((k - 3, k % 3 - 1, 0.6), 0.6) for k in range(count)])
    return from_above(
        world=sky((0.2, 0.2, 0.2)),
        meshes={"floor": primitives.grid(1), "ball": primitives.ball(12)},
        materials={"grey": primitives.diffuse((0.6, 0.6, 0.6))},
        objects={
            "floor": Object("Floor", "floor", ("grey",), primitives.placed(scale=5)),
            "balls": Object("Balls", "ball", ("grey",), places),
        },
        lamps={"sun": Lamp("Sun", "SUN", primitives.aimed((2, 1, 2)), (2, 2, 2))},
    )


def half_clear():
    """White, and transparent where u is below a half."""
    pixels = np.full((1, 64, 4), 255, np.uint8)
    pixels[:, :32, 3] = 0
    return Image(pixels, premultiplied=False)


def with_object(scene, key, **changes):
    return replace(scene, objects=scene.objects | {key: replace(scene.objects[key], **changes)})

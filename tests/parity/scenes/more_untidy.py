"""Files as people leave them, beyond what `untidy` shows."""

from pathlib import Path

import OpenImageIO as oiio
from kit import *

flat = case(samples=16)


def _written(name, pixels, depth="uint8", channels=None, **attributes):
    height, width, count = pixels.shape
    spec = oiio.ImageSpec(width, height, count, depth)
    if channels:
        spec.channelnames = channels
    for key, value in attributes.items():
        spec.attribute(key, value)
    made = oiio.ImageBuf(spec)
    made.set_pixels(oiio.ROI(), np.ascontiguousarray(pixels, "f4"))
    assert made.write(scratch(name)), made.geterror()
    return Path(scratch(name))


def _shown(path, packed=False):
    """As a file that has changed since it was loaded."""
    picture = image(pattern(), pack=False)
    picture.filepath = str(path)
    if picture.filepath.endswith(".exr"):
        picture.colorspace_settings.name = "Linear Rec.709"
    if packed:
        picture.pack()
    return N.TexImage(image=picture)


@flat
def odd_image_files():
    color = pattern(16, 16)[..., :3]
    paths = [_written(f"other.{ending}", color) for ending in ("bmp", "webp", "jp2", "dpx")]
    paths.append(_written("really.jpg", color).rename(scratch("really a jpeg.png")))
    paths.append(_written("bare.png", color).rename(scratch("no ending")))
    paths.append(_written("turned.jpg", color, Orientation=6))
    paths.append(_written("木目 #1 %d.PNG", color))
    paths.append(_written("one.png", color[8:9, 8:9]))
    paths.append(_written("depth.exr", color[..., :1], "float", ["Z"]))
    layers = np.concatenate([pattern(16, 16), color[::-1]], 2)
    paths.append(_written("layers.exr", layers, "half", [*"RGBA", "N.X", "N.Y", "N.Z"]))
    chart([_shown(path, packed) for path in paths for packed in (False, True)])


@flat
def unreadable_images():
    empty, words = Path(scratch("empty.png")), Path(scratch("words.jpg"))
    empty.touch()
    words.write_text("<html>Not found</html>")
    gone = [scratch("gone.png"), scratch(""), "", "C:\\textures\\wood.png", "//gone.<UDIM>.png"]
    tiles = [_shown(path) for path in (empty, words, *gone)]
    tiles += [N.TexEnvironment(image=tiles[2].keywords["image"]), tiles[2]["Alpha"]]
    chart(tiles)


@flat
def paths_from_windows():
    Path(scratch("maps")).mkdir()
    _written("maps/wood.png", pattern())
    bpy.ops.wm.save_as_mainfile(filepath=scratch("scene.blend"))
    chart([_shown(path) for path in ("//maps\\wood.png", "//maps\\gone\\..\\wood.png")])


def _simplified(**settings):
    scene().render.use_simplify = True
    assign(scene().cycles, **settings)
    speckles = np.random.default_rng(1).random((301, 530, 4)) ** 4
    speckles[..., 3] = 1
    pictures = [image(speckles), image(speckles, "deep.exr"), image(speckles[:70, :99])]
    pictures.append(image(speckles[:3]))
    corner = N.Mapping(N.TexCoord()["UV"], (0.9, 0.9, 0), Scale=(0.1, 0.1, 1))
    chart([N.TexImage(corner, image=each) for each in pictures])


@flat
def texture_size_limit():
    _simplified(texture_limit_render="128", texture_limit="OFF")


@flat
def texture_resolution():
    _simplified(texture_resolution_render=0.7, texture_limit_render="256")


@case()
def slots_and_groups_that_are_gone():
    red, group = (0.7, 0.1, 0.1), bpy.data.node_groups.new("Gone", "ShaderNodeTree")
    group.interface.new_socket("Color", in_out="OUTPUT", socket_type="NodeSocketColor")
    group.interface.new_socket("Shader", in_out="OUTPUT", socket_type="NodeSocketShader")
    node = N.Group(node_tree=group)
    surfaces = [N.BsdfDiffuse(node), node[1], N.MixShader(0.5, node[1], N.BsdfDiffuse(red))]
    made = balls([*surfaces, red, red, red])
    bpy.data.node_groups.remove(group)
    made[3].data.materials[0] = None
    made[4].material_slots[0].link = "OBJECT"
    made[5].data.materials.append(material((0.1, 0.1, 0.7)))
    for face in made[5].data.polygons:
        face.material_index = 7 * (face.center.z > 0)


@case()
def values_that_are_not_numbers():
    u = N.SeparateXYZ(N.TexCoord()["Generated"])[0]
    infinity = N.Math(N.Math(u, 200), operation="EXPONENT")
    nan = N.Math(infinity, infinity, operation="SUBTRACT")
    surfaces = [N.Emission(nan), N.Emission(infinity), N.BsdfDiffuse(nan)]
    surfaces += [N.BsdfPrincipled(Roughness=nan), N.BsdfDiffuse(N.TexNoise(infinity))]
    surfaces += [N.MixShader(nan, N.BsdfDiffuse((1, 0, 0)), N.BsdfDiffuse((0, 1, 0)))]
    for ball in balls(surfaces, "cube"):
        ball.active_material.cycles.emission_sampling = "NONE"


@case()
def nodes_of_other_renderers():
    red = N.BsdfDiffuse((0.7, 0.1, 0.1))
    toon = N.ShaderToRGB(red)
    surfaces = [N.BsdfDiffuse(toon), N.Emission(N.ValToRGB(toon["Alpha"])), toon]
    surfaces += [N.EeveeSpecular(), N.MixShader(0.5, N.EeveeSpecular(), red)]
    balls(surfaces)

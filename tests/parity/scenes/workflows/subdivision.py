"""Adaptive subdivision."""

from tools.scene_kit import *


@case(tolerance=0.012)
def adaptive_subdivision():
    stage()
    height = N.TexNoise(N.TexCoord()["Object"], Scale=2.5, Detail=1)
    land = material(N.BsdfDiffuse((0.7, 0.5, 0.3)), Displacement=N.Displacement(height, 0.5, 0.6))
    land.displacement_method = "DISPLACEMENT"
    for kind, rule, at in (
        ("cube", "CATMULL_CLARK", (-1.2, 0, 1.2)),
        ("plane", "SIMPLE", (1.3, -0.5, 0.5)),
    ):
        modify(
            shape(kind, land, at, True),
            "SUBSURF",
            subdivision_type=rule,
            use_adaptive_subdivision=True,
        )


def _adaptive(target, rule="CATMULL_CLARK", **options):
    modify(target, "SUBSURF", subdivision_type=rule, use_adaptive_subdivision=True, **options)
    return target


def _glowing(color):
    glow = material(N.Emission(color))
    glow.cycles.emission_sampling = "NONE"
    return glow


def _normals():
    return _glowing(
        N.VectorMath(N.NewGeometry()["Normal"], (0.5,) * 3, (0.5,) * 3, operation="MULTIPLY_ADD")
    )


def _waves(scale=3.0):
    """Its colour is how far the vertices around have moved, so it shows where they are."""
    at = N.TexCoord()["Object"]
    height = N.TexNoise(N.VectorMath(at, (1, 1, 0), operation="MULTIPLY"), Scale=scale, Detail=0)
    color = N.Math(N.SeparateXYZ(at)["Z"], 10, -0.5, operation="MULTIPLY_ADD")
    waves = material(N.Emission(color), Displacement=N.Displacement(height, 0, 0.2))
    waves.displacement_method, waves.cycles.emission_sampling = "DISPLACEMENT", "NONE"
    return waves


def _attribute(data, name, kind, domain, field, values):
    layer = data.attributes.get(name) or data.attributes.new(name, kind, domain)
    layer.data.foreach_set(field, np.ravel(values))


def _tilted(tiles, scale=0.65):
    return [assign(each, rotation_euler=(-0.9, 0.2, 0.5), scale=(scale,) * 3) for each in tiles]


@case(samples=16)
def dicing_rates():
    """Each object's size, in pixels and in object space, times the scene's rate."""
    scene().cycles.dicing_rate = 2
    tiles = chart([_waves()] * 4)
    for tile, size in zip(tiles, (2.1, 3.1), strict=False):
        _adaptive(tile, "SIMPLE", adaptive_pixel_size=size)
    for tile, length in zip(tiles[2:], (0.065, 0.13), strict=True):
        _adaptive(tile, "SIMPLE", adaptive_space="OBJECT", adaptive_object_edge_length=length)


@case(samples=16)
def max_subdivisions():
    scene().cycles.max_subdivisions = 2
    tiles = chart([_normals()] * 4, "cube")
    tiles[1].data = mesh("cone", _normals(), vertices=5)
    tiles[2].data = mesh("cube", _normals(), True)
    tiles[3].data = mesh("cylinder", _normals(), vertices=6)
    for tile in _tilted(tiles, 0.9):
        _adaptive(tile)


def _ground(pixels):
    ground = place(mesh("grid", _waves(1.5), x_subdivisions=2, y_subdivisions=2, size=8))
    return _adaptive(ground, "SIMPLE", adaptive_pixel_size=pixels)


@case(samples=16)
def dicing_in_perspective():
    _ground(5)
    camera((0.5, -4.5, 2.5), (0, -1, 0), lens=24)


def _dice_from(at, toward, **options):
    scene().cycles.dicing_camera = camera(at, toward, **options)
    camera((0, 0, 30), (0, 0, 0), type="ORTHO", ortho_scale=8).rotation_euler = (0, 0, 0)


@case(samples=16)
def dicing_camera():
    """Seen from above, with the ground beside it and behind it."""
    _ground(12)
    scene().cycles.offscreen_dicing_scale = 3
    _dice_from((-1, -1.5, 1), (1, 2, 0), lens=60)


@case(samples=16)
def orthographic_dicing_camera():
    _ground(8)
    scene().cycles.offscreen_dicing_scale = 2
    _dice_from((-1, -1.5, 3), (0, 0, 0), type="ORTHO", ortho_scale=2.5)


@case(samples=16)
def panoramic_dicing_camera():
    _ground(3)
    _dice_from((-1, -1.5, 1.5), (1, 2, 0), type="PANO", panorama_type="EQUIRECTANGULAR")


@case(samples=16)
def subdivided_ngons():
    """Triangles, a pentagon, open meshes, and flat faces among smooth ones."""
    tiles = chart([_normals()] * 4)
    tiles[0].data = mesh("monkey", _normals(), True)
    tiles[1].data = mesh("cone", _normals(), True, vertices=5)
    tiles[2].data = mesh("ico_sphere", _normals(), subdivisions=1)
    tiles[3].data = mesh("cylinder", _normals(), True, vertices=5)
    tiles[2].data.polygons.foreach_set("use_smooth", np.arange(20) % 2 == 0)
    for tile, rule in zip(_tilted(tiles, 0.8), ["CATMULL_CLARK"] * 3 + ["SIMPLE"], strict=True):
        _adaptive(tile, rule)


@case(samples=16)
def subdivided_creases():
    """Of edges and of vertices, from soft to sharp. The last cube ignores its creases."""
    tiles = _tilted(chart([_normals()] * 9, "cube"))
    some = np.isin(np.arange(12), (1, 2, 5, 8, 11))
    edges = 0.05, 0.15, 0.3, 0.6, 1, some, some * 0.25, 0, 1
    for tile, creases in zip(tiles, edges, strict=True):
        tile.data.shade_smooth()
        _attribute(tile.data, "crease_edge", "FLOAT", "EDGE", "value", np.ones(12) * creases)
        _adaptive(tile, use_creases=tile != tiles[-1], adaptive_pixel_size=0.5)
    _attribute(tiles[7].data, "crease_vert", "FLOAT", "POINT", "value", np.linspace(0, 1, 8))


def _bent_grid(surface):
    data = mesh("grid", surface, True, x_subdivisions=3, y_subdivisions=3)
    moves = np.random.default_rng(2).uniform(-0.15, 0.15, (16, 3))
    for vertex, move in zip(data.vertices, moves, strict=True):
        vertex.co = 0.85 * vertex.co + Vector(move)
    return data


@case(samples=16)
def subdivided_boundaries():
    for k, tile in enumerate(chart([_normals()] * 4)):
        tile.data = _bent_grid(_normals()) if k < 2 else tile.data
        _adaptive(tile, boundary_smooth=("ALL", "PRESERVE_CORNERS")[k % 2])


@case(samples=16)
def subdivided_uvs():
    """Each way to smooth them, on a map with a junction of seams, a concave corner and a dart."""
    stripes = _glowing(N.TexChecker(N.TexCoord()["UV"], (1, 1, 1), (0, 0, 0), 7))
    ways = [
        each.identifier
        for each in bpy.types.SubsurfModifier.bl_rna.properties["uv_smooth"].enum_items
    ]
    for tile, way in zip(chart([stripes] * len(ways)), ways, strict=True):
        tile.data = data = _bent_grid(stripes)
        moves = np.random.default_rng(3).uniform(-0.1, 0.1, (16, 2))
        for loop, uv in zip(data.loops, data.uv_layers[0].data, strict=True):
            face = loop.index // 4
            is_cut = face == 8 and loop.vertex_index == 14
            uv.uv += Vector(
                moves[loop.vertex_index] + 0.2 * (face in (0, 1)) + 0.3 * (face == 0) + 0.1 * is_cut
            )
        _adaptive(tile, uv_smooth=way)


@case(samples=16)
def subdivided_attributes():
    """Of each domain, on a deformed mesh with two materials."""
    geometry, random = N.NewGeometry(), np.random.default_rng(5)
    colors = [
        N.Attribute(attribute_name=name)["Color"] for name in ("point", "corner", "byte", "face")
    ]
    colors += [N.TexChecker(N.TexCoord()["Generated"], Scale=3), N.TexCoord()["Normal"]]
    colors += [
        geometry["Random Per Island"],
        N.Tangent(direction_type="UV_MAP"),
        N.TexCoord()["UV"],
    ]
    surfaces = list(map(_glowing, colors))
    for tile, surface in zip(_tilted(chart(surfaces), 0.95), surfaces, strict=True):
        tile.data = data = mesh("cylinder", surface, True, vertices=5)
        data.materials.append(_glowing((0.1, 0.3, 0.1)))
        data.polygons[2].material_index = 1
        for name, kind, domain, count in (
            ("point", "FLOAT_COLOR", "POINT", 10),
            ("corner", "FLOAT_COLOR", "CORNER", 30),
            ("byte", "BYTE_COLOR", "CORNER", 30),
            ("face", "FLOAT_COLOR", "FACE", 7),
        ):
            _attribute(data, name, kind, domain, "color", random.random((count, 4)) ** 3)
        modify(tile, "SIMPLE_DEFORM", deform_method="TAPER", deform_axis="Z", factor=0.6)
        _adaptive(tile)


@case(samples=16)
def subdivided_seams():
    """Displacement by UVs, which jump at the seams, under a normal map. Nothing shows through."""
    height = N.TexNoise(N.TexCoord()["UV"], Scale=4, Detail=0)
    normal = N.NormalMap(Color=(0.7, 0.5, 0.9))
    color = N.VectorMath(normal, (0.5,) * 3, (0.5,) * 3, operation="MULTIPLY_ADD")
    surfaces = []
    for method in ("DISPLACEMENT", "BOTH") * 2:
        surface = material(N.Emission(color), Displacement=N.Displacement(height, 0.5, 0.8))
        surface.displacement_method, surface.cycles.emission_sampling = method, "NONE"
        surfaces.append(surface)
    for k, tile in enumerate(_tilted(chart(surfaces, "cube"))):
        tile.data.polygons.foreach_set("use_smooth", [k != 2] * 6)
        _adaptive(tile, "SIMPLE" if k == 3 else "CATMULL_CLARK")


@case(samples=16)
def subdivided_instances():
    """All are diced for the place of the object itself, which is far away."""
    camera()
    ball = _adaptive(shape("cube", _normals(), (0, 30, 0)), adaptive_pixel_size=4)
    group = assign(collection(ball, linked=False), instance_offset=(0, 30, 0))
    for x, size in ((-1.2, 1.3), (1.3, 0.8)):
        place(None, (x, 0, 0.5), scale=size, instance_type="COLLECTION", instance_collection=group)


@case(samples=64)
def subdivided_motion():
    """The control meshes deform."""
    tiles = _tilted(chart([_normals()] * 4, "cube"), 0.5)
    for k, tile in enumerate(tiles):
        taper = modify(tile, "SIMPLE_DEFORM", deform_method="TAPER")
        for frame, factor in ((0, -2.5), (2, 3.5)):
            taper.factor = factor
            taper.keyframe_insert("factor", frame=frame)
        tile.data.polygons.foreach_set("use_smooth", [k < 2] * 6)
        _adaptive(tile, ("CATMULL_CLARK", "SIMPLE")[k % 2], adaptive_pixel_size=2)
    scene().render.use_motion_blur = True
    scene().frame_set(1)


@case(samples=16)
def diced_again():
    """With Persistent Data, after the camera and the rate have changed."""
    _ground(10)
    camera((0, -9, 9), (0, 0, 0))

    def edit():
        scene().cycles.dicing_rate = 0.8
        scene().camera.location = (0, -6, 6)

    return edit


@case(tolerance=0.008)
def subdivided_under_particle_hair():
    stage()
    head = shape("cube", (0.2, 0.6, 0.3), (0, 0, 1.6), True)
    modify(head, "PARTICLE_SYSTEM")
    assign(head.particle_systems[0].settings, type="HAIR", count=400, hair_length=1)
    head.particle_systems[0].settings.radius_scale = 0.05
    _adaptive(head)


@case(samples=16)
def subdivided_geometry_nodes_instances():
    """Two meshes are instanced beside the object's own. The modifier touches neither."""
    camera()
    body = shape("cube", _normals(), (0, 0, 0.5), True)

    def stud(node, own):
        joined, small = node("JoinGeometry", {0: own})[0], (0.4,) * 3
        cone = node(
            "SetMaterial", {0: node("MeshCone", {"Vertices": 5})[0], 2: body.active_material}
        )
        corners = node("Transform", {0: own, "Scale": (1.9, 0.5, 0.5)})[0]
        for points, part in ((own, own), (corners, cone[0])):
            studs = node("InstanceOnPoints", {0: points, "Instance": part, "Scale": small})
            joined.id_data.links.new(studs[0], joined.node.inputs[0])
        return joined

    _adaptive(geometry_nodes(body, stud))

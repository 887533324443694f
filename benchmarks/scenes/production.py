"""The kinds of production shot that take longest to render. `race.py` builds and times them."""

from benchmarks.scenes.sampling import P, benchmark, box, dress, interior, smooth_monkey, wood
from tools.scene_kit import *

bpy.utils.expose_bundled_modules()

import OpenImageIO as oiio  # noqa: E402


def _surface_points(data, count, random):
    """Random points on a mesh, and its normals there."""
    data.calc_loop_triangles()
    triangles = np.empty((len(data.loop_triangles), 3), "i4")
    data.loop_triangles.foreach_get("vertices", triangles.ravel())
    points, normals = np.empty((2, len(data.vertices), 3), "f4")
    data.vertices.foreach_get("co", points.ravel())
    data.vertex_normals.foreach_get("vector", normals.ravel())
    a, b, c = points[triangles].transpose(1, 0, 2)
    area = np.linalg.norm(np.cross(b - a, c - a), axis=-1).astype("f8")
    chosen = triangles[random.choice(len(area), count, p=area / area.sum())]
    weights = random.dirichlet((1, 1, 1), count)[..., None]
    return (points[chosen] * weights).sum(1), (normals[chosen] * weights).sum(1)


def _grow(roots, normals, length, droop, random):
    t = np.linspace(0, 1, 8)[None, :, None]
    wave = 0.05 * np.sin(9 * t + 7 * roots[:, None]) + 0.03 * random.normal(size=(len(roots), 1, 3))
    return roots[:, None] + length * (t * normals[:, None] + t * t * np.array(droop) + t * wave)


def _key(target, path, *values, start=0):
    for frame, value in enumerate(values, start):
        setattr(target, path, value)
        target.keyframe_insert(path, frame=frame)


def _hall(size, surface):
    """A closed room of half-size `size` that stands on z = 0."""
    room = shape("cube", surface, (0, 0, size[2]))
    room.data.transform(np.diag([*size, 1]).tolist())
    modify(room, "SOLIDIFY", thickness=0.15, offset=1)
    return room


def _cut(room, at, size):
    modify(room, "BOOLEAN", object=shape("cube", None, at, scale=size, hide_render=True))


@benchmark
def portrait():
    """Random-walk skin under 120,000 strands of fair hair."""
    world(N.TexEnvironment(image=hdri("interior")), 0.4)
    lamp("AREA", 260, (-3, -4, 3), size=2)
    lamp("AREA", 350, (3, 3, 2), size=1, color=(0.7, 0.8, 1))
    head, random = smooth_monkey(4), np.random.default_rng(11)
    pores = N.Bump(0.25, 0.01, Height=N.TexVoronoi(N.TexCoord()["Object"], Scale=90))
    skin = dict(Subsurface_Weight=1, Subsurface_Radius=(1, 0.35, 0.2), Subsurface_Scale=0.08)
    dress(place(head), P((0.8, 0.5, 0.38), 0, 0.45, Normal=pores, Coat_Weight=0.15, **skin))
    roots, normals = _surface_points(head, 500_000, random)
    scalp = np.flatnonzero((roots[:, 2] + 0.55 * roots[:, 1] > 0.35) & (abs(roots[:, 0]) < 0.85))[
        :120_000
    ]
    fair = N.BsdfHairPrincipled(
        Melanin=0.25, Random_Color=0.3, parametrization="MELANIN", model="CHIANG"
    )
    place(strands(_grow(roots[scalp], normals[scalp], 0.7, (0, 0.45, -0.6), random), 0.0014, fair))
    shape("plane", P((0.2, 0.22, 0.25), 0, 0.8), (0, 4, 0), rotation=(math.pi / 2, 0, 0), scale=20)
    assign(
        camera((-1.8, -6.5, 0.6), (0, 0, 0.25), lens=52).data.dof,
        use_dof=True,
        focus_distance=6.1,
        aperture_fstop=2,
    )


@benchmark
def cumulus():
    """A cloud of 320 x 200 x 160 voxels, with 16 scatters, over water."""
    world(N.TexEnvironment(image=hdri("sunrise")), 0.6)
    lamp("SUN", 5, (-4, -1, 2.5), color=(1, 0.9, 0.78))
    ripples = N.Bump(0.3, 0.2, Height=N.TexNoise(N.NewGeometry()["Position"], Scale=1.2, Detail=4))
    shape("plane", P((0.01, 0.04, 0.06), 0, 0.12, Normal=ripples), scale=400)
    vapour = material(Volume=N.VolumePrincipled((0.98, 0.98, 0.98), Density=4, Anisotropy=0.5))

    def fill(node, _):
        at = node("InputPosition")[0]
        billows = node("ShaderNodeTexNoise", {0: at, "Scale": 0.5, "Detail": 6})[0]
        squeezed = node(
            "ShaderNodeVectorMath", {0: at, 1: (1 / 8, 1 / 5, 1 / 4)}, operation="MULTIPLY"
        )[0]
        radius = node("ShaderNodeVectorMath", {0: squeezed}, operation="LENGTH")[0]
        edge = node("ShaderNodeMath", {0: billows, 1: -1.1, 2: radius}, operation="MULTIPLY_ADD")[0]
        density = node("ShaderNodeMapRange", {0: edge, 1: 0.2, 2: 0.1})[0]
        size = {"Resolution X": 320, "Resolution Y": 200, "Resolution Z": 160}
        grid = node(
            "VolumeCube", {"Density": density, "Min": (-8, -5, -4), "Max": (8, 5, 4), **size}
        )[0]
        return node("SetMaterial", {0: grid, "Material": vapour})[0]

    geometry_nodes(shape("plane", None, (0, 0, 5)), fill)
    assign(scene().cycles, volume_bounces=16, max_bounces=16)
    camera((0, -21, 2), (0, 0, 4.2), lens=40, clip_end=1000)


@benchmark
def nave():
    """Shafts of sun through haze, and 40 candles."""
    world((0.5, 0.65, 1), 2)
    lamp("SUN", 40, (-5, 1.5, 4), angle=0.01, color=(1, 0.88, 0.7))
    stone = material(
        P(
            N.TexBrick(
                N.NewGeometry()["Position"], (0.5, 0.45, 0.38), (0.38, 0.35, 0.3), Scale=0.6
            ),
            0,
            0.7,
        )
    )
    room = _hall((5, 14, 5), stone)
    for y in range(-6, 13, 4):
        _cut(room, (-5, y, 6.5), (0.5, 0.35, 1.6))
        for x in (-3, 3):
            shape("cylinder", stone, (x, y + 2, 5), True, scale=(0.4, 0.4, 5))
    oak = material(wood((0.1, 0.05, 0.02), (0.3, 0.16, 0.08)))
    for y in range(-6, 8):
        box(oak, (1.6, y, 0.45), (1.8, 0.12, 0.9))
    for k in range(40):
        lamp(
            "POINT",
            6,
            (k % 10 * 0.5 - 2.25, 10 + k // 10 * 0.5, 1 + k // 10 * 0.3),
            shadow_soft_size=0.02,
            color=(1, 0.55, 0.2),
        )
    shape(
        "cube",
        material(Volume=N.VolumeScatter(Density=0.03, Anisotropy=0.5)),
        (0, 0, 5),
        scale=(4.9, 13.9, 4.9),
    )
    scene().cycles.volume_bounces = 2
    camera((0.5, -12, 1.7), (-0.5, 4, 3.8), lens=24)


@benchmark
def chase():
    """Motion blur of everything: the camera, six deforming meshes and 20,000 flying chips."""
    world(N.TexEnvironment(image=hdri("sunset")))
    lamp("SUN", 4, (3, -2, 3))
    shape("plane", P(N.TexChecker(N.NewGeometry()["Position"], Scale=1), 0, 0.5), scale=100)
    for k in range(6):
        runner = place(smooth_monkey(4), (2.6 * k - 6.5, 2.5 * (k % 2), 1.1))
        dress(runner, P((0.1 + 0.15 * k, 0.3, 0.8 - 0.13 * k), k % 2, 0.3))
        _key(modify(runner, "SIMPLE_DEFORM", deform_axis="Z"), "angle", -0.5, 0.4, 1.3)
        _key(runner, "delta_location", (-0.3, 0, 0), (0, 0, 0), (0.3, 0, 0.1))
    chip = shape("ico_sphere", P((0.8, 0.5, 0.1), 1, 0.3), smooth=False, hide_render=True)

    def fly(node, _):
        start = node(
            "FunctionNodeRandomValue",
            {"Min": (-10, -4, 0), "Max": (10, 10, 5)},
            data_type="FLOAT_VECTOR",
        )[0]
        speed = node(
            "FunctionNodeRandomValue",
            {"Min": (-0.2, -0.3, -0.3), "Max": (0.7, 0.3, 0.3), "Seed": 1},
            data_type="FLOAT_VECTOR",
        )[0]
        at = node(
            "ShaderNodeVectorMath",
            {0: speed, 1: node("InputSceneTime")[1], 2: start},
            operation="MULTIPLY_ADD",
        )[0]
        points = node("Points", {"Count": 20_000, "Position": at})[0]
        return node(
            "InstanceOnPoints",
            {
                0: points,
                "Instance": node("ObjectInfo", {0: chip})[-1],
                "Rotation": at,
                "Scale": (0.04, 0.02, 0.01),
            },
        )[0]

    geometry_nodes(shape("plane"), fly)
    _key(
        camera((0, -13, 3), (0, 1, 1.2), lens=32),
        "delta_location",
        (-0.2, 0, 0),
        (0, 0, 0),
        (0.2, 0, 0),
    )
    scene().render.use_motion_blur = True
    scene().frame_set(1)


@benchmark
def glassware():
    """Tinted glass and a polished ring under two lamps, unclamped: most noise is caustics."""
    world((0.02, 0.02, 0.025))
    lamp("SPOT", 2500, (-5, 4, 5), shadow_soft_size=0.5, spot_size=1.1)
    lamp("AREA", 120, (5, 1, 4), size=1, color=(0.6, 0.75, 1))
    shape("plane", P((0.7, 0.68, 0.62), 0, 0.7), scale=30)
    clear = P((1, 1, 1), 0, 0, Transmission_Weight=1)
    for k, tint in enumerate([(0.9, 0.2, 0.1), (0.2, 0.8, 0.4), (0.2, 0.4, 0.9)]):
        tinted = material(clear, Volume=N.VolumeAbsorption(tint, 1.2))
        place(
            mesh("uv_sphere", tinted, segments=96, ring_count=48),
            (2.2 * k - 2.6, 1.6, 0.701),
            scale=0.7,
        )
    dress(place(smooth_monkey(3), (-1.6, -0.6, 0.5), (-0.6, 0, 0.3)), clear)
    ring = place(
        mesh(
            "cylinder", P((0.95, 0.75, 0.35), 1, 0.03), True, vertices=128, end_fill_type="NOTHING"
        ),
        (1.7, -0.9, 0.2),
    )
    ring.scale = (0.9, 0.9, 0.2)
    assign(scene().cycles, blur_glossy=0.1, sample_clamp_indirect=0)
    camera((0.3, -7.5, 5), (0, 0.1, 0.2), lens=42)


@benchmark
def hallway():
    """No light is in sight: all of it comes from the next room, through a door ajar."""
    world((0, 0, 0))
    plaster = material(P((0.8, 0.78, 0.75), 0, 0.8))
    _hall((2, 7, 1.4), plaster)
    _cut(box(plaster, (0, 3, 1.4), (4.1, 0.15, 2.9)), (0.8, 3, 0.9), (0.45, 0.5, 1.15))
    oak = material(wood((0.12, 0.05, 0.02), (0.5, 0.3, 0.14)))
    box(oak, (0, 0, 0), (4, 14, 0.04))
    box(oak, (0.75, 2.72, 1.03), (0.9, 0.04, 2)).rotation_euler.z = -0.45
    lamp("AREA", 1500, (-1.2, 6, 2.3), (-1.2, 6.5, 2.8), size=0.4, color=(1, 0.85, 0.65))
    box(oak, (-1.3, 1, 0.7), (0.7, 2, 0.06))
    monkey = smooth_monkey(3)
    for k, surface in enumerate(
        [P((0.9, 0.9, 0.9), 1, 0.15), P((0.7, 0.1, 0.1), 0, 0.3), P((0.9, 0.9, 0.85), 0, 0.5)]
    ):
        dress(place(monkey, (-1.3, 0.3 + 0.6 * k, 0.85), (-0.6, 0, 0.7), 0.25), surface)
    assign(scene().cycles, diffuse_bounces=8, sample_clamp_indirect=0)
    camera((1.2, -2.2, 1.5), (-0.2, 3, 1), lens=24)


def _mottle(side, random):
    """RGB bytes with detail at every scale."""
    pixels = np.zeros((1, 1, 3), "u1")
    while len(pixels) < side:
        pixels = pixels.repeat(4, 0).repeat(4, 1)
        pixels += random.integers(255 // math.log(side, 4), size=pixels.shape, dtype="u1")
    return pixels


def _on_disk(pixels, colorspace):
    path = scratch(f"{len(bpy.data.images)}.jpg")
    oiio.ImageBuf(pixels).write(path)
    loaded = bpy.data.images.load(path)
    loaded.colorspace_settings.name = colorspace
    return N.TexImage(image=loaded)


@benchmark
def market():
    """600 crates, near and far, that share 48 images of 4096 x 4096 on disk."""
    world(N.TexEnvironment(image=hdri("courtyard")))
    lamp("SUN", 3, (2, -3, 4))
    random, crates = np.random.default_rng(12), []
    base = _mottle(4096, random)
    for k in range(24):
        colour = _on_disk(
            np.roll(base, 131 * k, 0) >> random.integers(2, size=3, dtype="u1"), "sRGB"
        )
        rough = _on_disk(np.roll(base, 197 * k, 1), "Non-Color")
        crates.append(mesh("cube", P(colour, 0, rough, Normal=N.Bump(0.2, 0.01, Height=rough))))
    for k in range(600):
        size = random.uniform(0.4, 0.9)
        place(
            crates[k % 24],
            (2.4 * (k % 20) - 23, 2.4 * (k // 20), size),
            (0, 0, random.uniform(0, 2)),
            size,
        )
    shape("plane", P((0.3, 0.28, 0.25), 0, 0.8), scale=300)
    camera((0, -6, 4), (0, 10, 0), lens=28, clip_end=1000)


def _landscape(squares):
    """Returns the ground, which has that many faces along each side."""
    world(N.TexSky(sun_elevation=0.25, sun_rotation=2), 0.08)
    at = N.NewGeometry()["Position"]
    height = N.TexNoise(at, Scale=0.03, Detail=10, Roughness=0.52)
    slope = N.MapRange(N.SeparateXYZ(N.NewGeometry()["Normal"])["Z"], 0.8, 0.95)
    cover = N.Mix(
        slope,
        N.Mix(N.TexVoronoi(at, Scale=1.5), (0.15, 0.12, 0.1), (0.35, 0.3, 0.25), data_type="RGBA"),
        (0.1, 0.18, 0.04),
        data_type="RGBA",
    )
    land = material(P(cover, 0, 0.9), Displacement=N.Displacement(height, 0.5, 36))
    land.displacement_method = "BOTH"
    grid = place(mesh("grid", land, True, x_subdivisions=squares, y_subdivisions=squares, size=240))
    rock = shape("ico_sphere", P((0.3, 0.28, 0.26), 0, 0.8), smooth=False, hide_render=True)

    def scatter(node, ground):
        points = node("DistributePointsOnFaces", {0: ground, "Density": 1.04})[0]
        size = node(
            "FunctionNodeRandomValue",
            {"Min": (0.05,) * 3, "Max": (0.4,) * 3},
            data_type="FLOAT_VECTOR",
        )[0]
        return node(
            "InstanceOnPoints",
            {0: points, "Instance": node("ObjectInfo", {0: rock})[-1], "Scale": size},
        )[0]

    geometry_nodes(place(mesh("plane", size=240), (0, 0, -2)), scatter)
    shape("plane", P((0.02, 0.06, 0.08), 0, 0.05), (0, 0, -2), scale=120)
    camera((0, -100, 30), (0, -20, -4), lens=35, clip_end=1000)
    return grid


@benchmark
def terrain():
    """Eight million truly displaced triangles under the sky, and 60,000 rocks."""
    _landscape(2000)


@benchmark
def terrain_adaptive():
    """The same ground from 100 faces, which adaptive subdivision dices to a pixel."""
    modify(_landscape(10), "SUBSURF", subdivision_type="SIMPLE", use_adaptive_subdivision=True)


@benchmark
def walkthrough():
    """12 frames of `interior` with Persistent Data: the camera moves and a figure twists."""
    interior()
    figure = place(smooth_monkey(4), (1.3, 0.4, 0.9), scale=0.45)
    dress(figure, P((0.7, 0.45, 0.1), 0, 0.35))
    frames = np.arange(12)
    _key(modify(figure, "SIMPLE_DEFORM", deform_axis="Z"), "angle", *frames * 0.1, start=1)
    _key(scene().camera, "delta_location", *np.outer(frames, (0.03, 0.04, 0)), start=1)
    scene().frame_end = 12
    scene().render.use_persistent_data = True
    assign(scene().cycles, samples=128, use_animated_seed=True)


@benchmark
def walkthrough_afresh():
    """The same without Persistent Data, as Blender ships."""
    walkthrough()
    scene().render.use_persistent_data = False

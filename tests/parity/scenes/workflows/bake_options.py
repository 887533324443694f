"""Each type of bake, its filters and its targets, and objects that are hard to bake."""

from tools.scene_kit import *

# isort: split
import bmesh  # which exists once bpy is imported

SIDE = 48
P = N.BsdfPrincipled


def lit(*bakes):
    return case(tolerance=0.008, samples=32, bake=list(bakes))


def unlit(*bakes, samples=8):
    return case(samples=samples, bake=list(bakes))


def bake(kind, filters="", **options):
    chosen = {"pass_filter": set(filters.split())} if filters else {}
    return {"type": kind, "margin": 1, **chosen, **options}


def _image(width=SIDE, height=SIDE, **options):
    return bpy.data.images.new("Baked", width, height, alpha=True, float_buffer=True, **options)


def _bake_to(surface, image):
    nodes = surface.node_tree.nodes
    nodes.active = assign(nodes.new("ShaderNodeTexImage"), image=image)


def _select(*objects):
    """The first is active."""
    bpy.context.view_layer.update()
    for each in scene().objects:
        each.select_set(each in objects)
    bpy.context.view_layer.objects.active = objects[0]
    return objects[0]


def _paint(**inputs):
    color = N.TexChecker(N.TexCoord()["Object"], (0.8, 0.2, 0.1), (0.7, 0.7, 0.7), 2)
    return P(color, 0.3, 0.4, Emission_Color=color, Emission_Strength=0.2, **inputs)


def _sphere(surface, at, **values):
    """Blender orders its faces anew each time, and that decides which takes a texel on an edge."""
    made, edited = shape("uv_sphere", surface, at, **values), bmesh.new()
    edited.from_mesh(made.data)
    edited.faces.sort(key=lambda face: face.calc_center_median().dot((1, math.pi, 20)))
    edited.to_mesh(made.data)
    return made


def _ball(surface=None, image=None, at=(0, 0, 1.1), **values):
    made = _sphere(surface or _paint(), at, **values)
    _bake_to(made.active_material, image or _image())
    return _select(made)


def _staged(surface=None, **values):
    stage()
    shape("cube", (0.1, 0.7, 0.1), (1.6, 0, 1), scale=0.5)
    return _ball(surface, **values)


def _bumps():
    return N.Bump(0.5, 0.1, Height=N.TexNoise(Scale=3))


def _patchwork():
    """A ball with a stripe of each kind of closure, beside a glowing wall."""
    stage()
    shape("plane", N.Emission((1, 0.7, 0.4), 2), (1.6, 0, 1.2), rotation=(0, math.pi / 2, 0))
    surfaces = [
        _paint(Alpha=0.6),
        P((0.3, 0.5, 0.8), 0, 0.8, Coat_Weight=1, Coat_Roughness=0.2, Normal=_bumps()),
        P((0.7, 0.9, 0.7), 0, 0.4, Transmission_Weight=0.7),
        P((0.8, 0.5, 0.4), 0, 0.5, Subsurface_Weight=0.8, Subsurface_Scale=0.1),
        N.MixShader(N.Fresnel(4), N.BsdfDiffuse(Roughness=0.5), N.BsdfTransparent((1, 0.6, 0.6))),
        N.MixShader(0.3, N.BsdfTranslucent((0.8, 0.8, 0.2)), N.Holdout()),
    ]
    ball, image = _sphere(None, (0, 0, 1.1)), _image()
    for surface in map(material, surfaces):
        _bake_to(surface, image)
        ball.data.materials.append(surface)
    for face in ball.data.polygons:
        turns = math.atan2(face.center.y, face.center.x) / math.tau + 0.5
        face.material_index = int(turns * len(surfaces))
    _select(ball)


@lit(
    bake("COMBINED"),
    bake("COMBINED", "DIRECT DIFFUSE GLOSSY"),
    bake("COMBINED", "INDIRECT DIFFUSE TRANSMISSION EMIT"),
    bake("COMBINED", "DIRECT INDIRECT GLOSSY"),
    bake("COMBINED", "EMIT"),
)
def bake_combined_filters():
    _patchwork()


@lit(
    bake("DIFFUSE"),
    bake("DIFFUSE", "DIRECT COLOR"),
    bake("DIFFUSE", "INDIRECT"),
    bake("GLOSSY"),
    bake("GLOSSY", "DIRECT"),
    bake("GLOSSY", "INDIRECT COLOR"),
    bake("TRANSMISSION"),
    bake("TRANSMISSION", "DIRECT INDIRECT"),
)
def bake_diffuse_glossy_transmission():
    _patchwork()


@unlit(
    *(bake(kind, "COLOR") for kind in ("DIFFUSE", "GLOSSY", "TRANSMISSION")),
    *(bake(kind) for kind in ("ROUGHNESS", "EMIT", "NORMAL", "AO")),
    samples=16,
)
def bake_surface_properties():
    _patchwork()
    scene().cycles.film_exposure = 1.5
    scene().world.light_settings.distance = 1


@lit(bake("SHADOW"))
def bake_shadow():
    ball = _staged()
    shape("cube", (0.7, 0.1, 0.1), (-1.2, -1.2, 2.8), scale=0.4)
    _select(ball)


# Cycles adds up the samples of Position, and has UVs only if a material reads them.
@unlit(bake("POSITION"), bake("UV"), bake("ENVIRONMENT"), samples=1)
def bake_position_uv_and_environment_without_a_camera():
    world(N.TexChecker(N.TexCoord()["Generated"], (0.9, 0.5, 0.1), (0.1, 0.3, 0.8), 1))
    _ball(N.BsdfDiffuse(N.TexCoord()["UV"]), at=(0.3, -0.2, 0.4), rotation=(0.4, 0.2, 1))


@unlit(
    bake("NORMAL"),
    bake("NORMAL", normal_space="OBJECT"),
    bake("NORMAL", normal_r="NEG_X", normal_g="POS_Z", normal_b="NEG_Y"),
)
def bake_normal_spaces_and_swizzles():
    _staged(N.BsdfDiffuse(Normal=_bumps()), rotation=(0.5, 0.3, 1), scale=(1, 0.6, 0.8))


_TO_ACTIVE = {"use_selected_to_active": True}


@unlit(
    bake("NORMAL", **_TO_ACTIVE, use_cage=True, cage_object="Cage"),
    bake("AO", **_TO_ACTIVE, use_cage=True, cage_extrusion=0.3),
    bake("DIFFUSE", "COLOR", **_TO_ACTIVE, cage_extrusion=0.3, max_ray_distance=0.35),
    samples=16,
)
def bake_two_objects_through_a_cage():
    low = _staged()
    _sphere(None, low.location, scale=1.3, name="Cage")
    body = shape("ico_sphere", _paint(), low.location)
    stud = shape("cube", (0.1, 0.2, 0.9), (0, -0.8, 1.1), scale=0.3)
    _select(low, body, stud)


@lit(bake("COMBINED"))
def bake_udim_tiles():
    image = _image(32, 32, tiled=True)
    with bpy.context.temp_override(edit_image=image):
        bpy.ops.image.tile_add(number=1002, count=2, width=24, height=40, float=True)
    for corner in _staged(image=image).data.uv_layers[0].uv:
        corner.vector.x *= 1.6  # which leaves the third tile empty


@lit(bake("COMBINED"), bake("EMIT", margin=4, margin_type="EXTEND"))
def bake_several_objects_and_images():
    """Two objects share an atlas, and one has a second image."""
    atlas = _image(64, 32)
    first = _staged(image=atlas)
    second = _ball(image=atlas, at=(-2, 0, 0.7), scale=0.6)
    for ball, left in ((first, 0.02), (second, 0.61)):
        for corner in ball.data.uv_layers[0].uv:
            corner.vector = left + 0.37 * corner.vector.x, 0.1 + 0.8 * corner.vector.y
    second.data.materials.append(material(_paint()))
    _bake_to(second.data.materials[1], _image(40, 40))
    for face in second.data.polygons:
        face.material_index = face.center.z > 0
    _select(first, second)


@unlit(bake("AO", target="VERTEX_COLORS"), bake("EMIT", target="VERTEX_COLORS"), samples=32)
def bake_color_attributes():
    stage()
    first = shape("monkey", _paint(), (0, 0, 1.1), smooth=True)
    second = shape("monkey", _paint(), (-2, 0, 0.7), scale=0.6)
    for each, domain in ((first, "CORNER"), (second, "POINT")):
        colors = each.data.color_attributes
        colors.active_color = colors.new("Baked", "FLOAT_COLOR", domain)
    scene().render.bake.target = "VERTEX_COLORS"
    _select(first, second)


@lit(bake("GLOSSY"))
def bake_from_the_camera():
    _staged()
    scene().render.bake.view_from = "ACTIVE_CAMERA"


@lit(bake("GLOSSY"))
def bake_from_an_orthographic_camera():
    _staged()
    scene().render.bake.view_from, scene().camera.data.type = "ACTIVE_CAMERA", "ORTHO"


@lit(bake("COMBINED"), bake("NORMAL", normal_space="OBJECT"))
def bake_a_mirrored_object_that_the_camera_cannot_see():
    ball = _staged(scale=(-1, 0.8, 0.6), visible_camera=False)
    modify(ball, "SIMPLE_DEFORM", angle=1)
    modify(ball, "SUBSURF", levels=0, render_levels=1)
    scene().view_layers[0].use_solid = False


@lit(bake("COMBINED"), bake("NORMAL"))
def bake_a_displaced_object():
    """Adaptive subdivision is off in a bake."""
    lumps = N.Displacement(N.TexNoise(N.TexCoord()["Object"], Scale=1.5, Detail=0), 0.5, 0.5)
    ball = _staged(material(_paint(), Displacement=lumps))
    ball.active_material.displacement_method = "DISPLACEMENT"
    modify(ball, "SUBSURF", render_levels=1, use_adaptive_subdivision=True)


@lit(bake("COMBINED"))
def bake_in_fog():
    ball = _staged()
    fog = N.VolumeAbsorption((0.9, 0.6, 0.3), 0.15)
    world((0.25, 0.25, 0.3), Volume=fog)
    shape("cube", material(Volume=N.VolumeAbsorption((0.2, 0.3, 0.9), 1)), (-1, -1, 2), scale=0.9)
    _select(ball)

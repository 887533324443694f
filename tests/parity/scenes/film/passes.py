"""Passes, view layers and film settings that basic.py lacks."""

from tests.parity.scenes.film.basic import _keys, _layer
from tools.scene_kit import *

P = N.BsdfPrincipled
_KINDS = ("diffuse", "glossy", "transmission")


def _see_through(color, alpha):
    return N.MixShader(alpha, N.BsdfTransparent(), N.BsdfDiffuse((*color, 1)))


def _mixed_bag(last):
    made = balls(
        [
            P((0.7, 0.1, 0.1), 0, 0.2),
            P((0.9, 0.7, 0.3), 1, 0),
            N.BsdfGlass((0.7, 1, 0.8), 0),
            last,
        ]
    )
    shape("cube", N.Emission((1, 0.5, 0.1), 2), (0, 0, 0.3), scale=0.3)
    scene().camera.data.lens = 40
    return made


def _denoising_data(**options):
    made = _mixed_bag(_see_through((0.2, 0.3, 0.9), 0.3))
    shape("plane", cutout(), (0, -1.8, 1), rotation=(1, 0, 0), scale=0.8)
    _keys(made[0], "location", (-1.3, 1.1, 1), (-0.9, 1.1, 1))
    _keys(scene().camera, "location", (0.4, -7, 4.5), (0.6, -7, 4.5))
    scene().render.use_motion_blur = False
    assign(_layer().cycles, denoising_store_passes=True, denoising_store_motion_passes=True)
    assign(_layer().cycles, **options)


@case(passes=("Denoising*",), tolerance=0.01, samples=24)
def denoising_data():
    _denoising_data()


@case(passes=("Denoising*",), tolerance=0.01, samples=24)
def denoising_data_of_the_first_surface():
    _denoising_data(
        denoising_pass_follow_reflections=False,
        denoising_pass_use_albedo_roughness_weighting=False,
    )


@case(passes=("Depth", "Mist", "Normal", "Position", "UV", "*Index*", "wear"), samples=24)
def data_behind_veils():
    stage()
    veils = [_see_through((1, 1, 1), 0.2), _see_through((1, 1, 1), 0.8), cutout()]
    for k, veil in enumerate(veils):
        at = (2.2 * k - 2.2, 0, 1)
        shape("plane", veil, at, rotation=(1, 0, 0), pass_index=k + 1)
    tree = shape("monkey", (0.7, 0.3, 0.2), (0, 1.5, 1), pass_index=9).data.materials[0].node_tree
    wear = assign(tree.nodes.new("ShaderNodeOutputAOV"), aov_name="wear")
    feed(tree, wear.inputs["Value"], N.TexChecker()[1])
    assign(_layer().aovs.add(), name="wear", type="VALUE")
    assign(scene().camera.data, type="ORTHO", ortho_scale=7)
    assign(scene().world.mist_settings, start=6, depth=5, falloff="INVERSE_QUADRATIC")
    names = "z", "mist", "normal", "position", "uv", "object_index"
    _layer(**{f"use_pass_{name}": True for name in names})


@case(passes=("Combined*", "Diff*", "Gloss*", "Trans*", "Emi*", "Env*"), tolerance=0.012)
def exposed_light_passes_on_clear_film():
    _mixed_bag(_see_through((0.2, 0.3, 0.9), 0.3))
    scene().objects[-1].lightgroup = _layer().lightgroups.add(name="glow").name
    scene().cycles.film_exposure = 1.6
    assign(scene().render, film_transparent=True)
    scene().camera.data.lens = 26
    names = [f"{kind}_{part}" for kind in _KINDS for part in ("direct", "indirect", "color")]
    _layer(**{f"use_pass_{name}": True for name in (*names, "emit", "environment")})


def _caught():
    camera()
    world((0.2, 0.3, 0.4))
    lamp("SUN", 2, (-2, 1, 3), angle=0.2)
    shape("plane", (0.8, 0.6, 0.4), scale=2.6, is_shadow_catcher=True)
    props()


@case(passes=("Combined", "Shadow Catcher"), tolerance=0.012)
def shadow_catcher_pass():
    _caught()
    scene().render.film_transparent = True
    _layer().cycles.use_pass_shadow_catcher = True


@case(tolerance=0.012)
def shadow_catcher_before_the_world():
    _caught()


@case(tolerance=0.008)
def transparent_glass():
    camera()
    world((0.8, 0.5, 0.3))
    rough = [N.BsdfGlass((0.7, 1, 0.8), 0), N.BsdfGlass(Roughness=0.15), N.BsdfGlass(Roughness=0.5)]
    for surface, (at, size) in zip([*rough, P(Roughness=0, Transmission_Weight=1)], spots(4)):
        shape("uv_sphere", surface, at, scale=size)
    scene().render.film_transparent = True
    assign(scene().cycles, film_transparent_glass=True, film_transparent_roughness=0.3)


@case(samples=24)
def layer_filters_and_holdouts():
    stage()
    props()[0].is_holdout = True
    shape("cube", _see_through((1, 1, 1), 0.5), (2, -1.5, 1), scale=0.5, is_holdout=True)
    own = scene().world
    world((0.6, 0.2, 0.1))
    dusk, scene().world = scene().world, own
    scene().view_layers.new("Dusk").world_override = dusk
    scene().view_layers.new("No Sky").use_sky = False
    scene().view_layers.new("Only Sky").use_solid = False


@case(samples=16)
def freestyle():
    stage()
    props()
    scene().render.use_freestyle = _layer().use_freestyle = True
    lines = _layer().freestyle_settings.linesets[0]
    lines.linestyle = assign(bpy.data.linestyles.new("Ink"), color=(1, 0.1, 0), thickness=2)


@case(passes=("Combined*", "Diffuse*", "Env*", "Amb*", "Normal", "Mist"), tolerance=0.012)
def a_whole_shot():
    """Features that are each checked alone elsewhere."""
    view = camera(lens=35, clip_end=float("inf")).data
    assign(view.dof, use_dof=True, focus_distance=8, aperture_fstop=0.5)
    world(N.TexEnvironment(image=hdri("courtyard")), 0.3).lightgroup = "sky"
    shape("plane", (0.8, 0.6, 0.4), scale=2.6, is_shadow_catcher=True)
    monkey, ball, cube = props()
    _keys(monkey, "location", (-1.8, 0.3, 1), (-0.6, 0.3, 1))
    shape("plane", cutout(), (1.3, -1, 1.2), rotation=(1, 0, 0))
    key = lamp("AREA", 200, (-2, 1, 2.6), size=1, shape="DISK")
    assign(key, scale=(-1, 0.5, 1), lightgroup="key", visible_camera=True, is_shadow_catcher=False)
    assign(lamp("POINT", -20, (0, -1, 2), shadow_soft_size=0.2), scale=(3, 1, 2), lightgroup="key")
    collection(cube)
    _layer().layer_collection.children[0].holdout, ball.visible_diffuse = True, False
    for name in ("sky", "key"):
        _layer().lightgroups.add(name=name)
    names = "diffuse_direct", "diffuse_color", "environment", "ambient_occlusion", "normal", "mist"
    _layer(**{f"use_pass_{name}": True for name in names})
    assign(scene().render, use_border=True, border_min_x=0.1, border_max_y=0.85)


def _catching(surface, transparent=True, with_pass=False):
    camera()
    world((0.2, 0.3, 0.4))
    lamp("SUN", 2, (-2, 1, 3), angle=0.2)
    assign(scene().render, film_transparent=transparent, resolution_x=48, resolution_y=48)
    _layer().cycles.use_pass_shadow_catcher = with_pass
    shape("monkey", (0.7, 0.3, 0.2), (-0.8, 0.3, 1.4))
    return shape("plane", surface, scale=2.6, is_shadow_catcher=True)


@case(tolerance=0.012, passes=("Combined", "Shadow Catcher", "Normal"))
def veil_as_catcher():
    _catching(P(Alpha=0.4), with_pass=True)
    shape("cube", (0.2, 0.6, 0.2), (1, 0, -1), scale=0.6)
    _layer(use_pass_normal=True)


@case(tolerance=0.012)
def cutout_catcher_before_the_world():
    _catching(cutout(), transparent=False)


@case(tolerance=0.012, passes=("Combined", "Shadow Catcher"))
def catcher_and_fog():
    """A catcher in fog that is none, and fog that is one."""
    _catching((0.8, 0.8, 0.8), with_pass=True)
    fog = material(Volume=N.VolumeScatter(Density=0.7))
    shape("cube", fog, (-1.2, -1.2, 0.2), scale=0.7)
    shape("cube", fog, (1, 0, 0.9), scale=0.8, is_shadow_catcher=True)


@case(tolerance=0.012, samples=24)
def catcher_and_skin_that_borders_on_fog():
    """A subsurface walk may come out through a face that has only a volume."""
    _catching((0.8, 0.8, 0.8))
    ball = shape("ico_sphere", N.SubsurfaceScattering((0.9, 0.6, 0.5), 0.5), (0.8, -1, 1.1))
    ball.data.materials.append(material(Volume=N.VolumeAbsorption(Density=0.1)))
    for face in ball.data.polygons:
        face.material_index = face.center.x > 0


@case(samples=24)
def holdouts_behind_the_last_transparent_bounce():
    """A holdout object still cuts its hole there, and a Holdout node does not."""
    surfaces = [(0.8, 0.8, 0.8), _see_through((1, 1, 1), 0.5), N.Emission(), N.Holdout()]
    for ball in balls(surfaces)[:3]:
        ball.is_holdout = True
    shape("plane", _see_through((1, 0.2, 0.2), 0.25), (0, -3, 2.6), scale=(2.5, 2.4, 1))
    scene().cycles.transparent_max_bounces = 1


@case(tolerance=0.012)
def catcher_behind_transparent_glass():
    _catching((0.8, 0.8, 0.8))
    shape("uv_sphere", N.BsdfGlass((0.7, 1, 0.8), 0), (0.8, -1, 1.1))
    shape("plane", P(Alpha=0.5), (-1, -2, 1), rotation=(1, 0, 0), scale=0.7)
    scene().cycles.film_transparent_glass = True


@case(samples=24, passes=("Denoising*",), tolerance=0.01)
def denoising_data_of_catchers():
    _catching((0.8, 0.6, 0.4), transparent=False)
    _layer().cycles.denoising_store_passes = True

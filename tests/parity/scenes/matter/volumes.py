"""Subsurface scattering and volumes, beyond basic.py.

Heterogeneous media have wider tolerances. The two engines track them differently, so their noise
differs, and tone mapping makes a noisier pixel darker on average, which reads as bias. In
`velocity_in_three_grids`, where Cycles has 14 times the variance, that is 0.02 in single pixels.
"""

from tests.support.voxels import volume_from
from tools.scene_kit import *

_LIGHT_PASSES = ("Combined", "Volume Direct", "Volume Indirect", "Emission", "Diffuse Direct")


def _places(size):
    """From -1 to 1 along each axis."""
    return np.mgrid[-1 : 1 : size * 1j, -1 : 1 : size * 1j, -1 : 1 : size * 1j]


def _puff(size):
    x, y, z = _places(size)
    ripples = 0.2 * np.sin(7 * x) * np.sin(6 * y + 1) * np.sin(8 * z)
    return (0.8 + ripples - np.sqrt(x * x + y * y + z * z)).clip(0, 0.2) * 5


@case(tolerance=0.012, passes=("Combined", "Diffuse Color", "Normal"))
def flesh():
    """Bumps, anisotropy, a channel without a radius, mixes, and an object that is mirrored."""
    bump = N.Bump(Height=N.TexNoise(Scale=6), Distance=0.15)
    skin = dict(Subsurface_Weight=0.7, Subsurface_Scale=0.3, subsurface_method="RANDOM_WALK_SKIN")
    wax = N.SubsurfaceScattering((0.9, 0.7, 0.1), 1.5, (1, 0.5, 0), falloff="BURLEY")
    made = balls(
        [
            N.BsdfPrincipled((0.8, 0.5, 0.4), Normal=bump, Subsurface_Anisotropy=0.8, **skin),
            N.SubsurfaceScattering((0.2, 0.8, 0.9), 0.1, Anisotropy=-0.5, Roughness=0),
            N.MixShader(0.3, wax, N.BsdfTransparent()),
            N.SubsurfaceScattering((0.9, 0.9, 0.9), 0.05, (1, 0, 0.3), Anisotropy=0.7),
        ],
        "monkey",
    )
    made[2].scale.x *= -1
    lamp("POINT", 150, (0, 2.6, 1))
    assign(bpy.context.view_layer, use_pass_diffuse_color=True, use_pass_normal=True)


@case(tolerance=0.006)  # its bias is 0.004
def phase_functions():
    color = (0.9, 0.8, 0.6)
    media = [
        N.VolumeScatter(color, 2, phase="FOURNIER_FORAND", IOR=1.2, Backscatter=0.2),
        N.VolumeScatter(color, 2, phase="DRAINE", Anisotropy=0.4, Alpha=0.9),
        N.VolumeScatter(color, 2, phase="RAYLEIGH"),
        *(N.VolumeScatter(color, 2, phase="MIE", Diameter=d) for d in (0.05, 0.6, 3)),
        N.VolumeCoefficients((0.1, 1, 3), (3, 1, 0.2), Emission_Coefficients=(0, 0.1, 0.5)),
        N.AddShader(N.VolumeScatter((1, 0, 0), 2, 0.7), N.VolumeScatter((0, 0, 1), 2, -0.7)),
        N.MixShader(0.3, N.VolumeAbsorption((0.2, 0.9, 0.2), 3), N.Emission((1, 0.4, 0.1))),
    ]
    balls([material(Volume=each) for each in media], "cube")
    lamp("SUN", 2, (0, 4, 6))
    scene().cycles.volume_bounces = 2


@case(tolerance=0.01)
def openvdb_files():
    """Fire, a colour grid, cubic voxels, no material, Volume Info, and both spaces of density."""
    stage()
    x, y, z = _places(24)
    grids = dict(density=_puff(24), temperature=_puff(12) * 1.2, color=np.stack([x, y, z], -1) ** 2)
    fire = N.VolumePrincipled(Density=2, Blackbody_Intensity=1, Temperature=1100)
    place(volume_from(material(Volume=fire), **grids), (-1.6, 1, 1.2))
    tinted = material(Volume=N.VolumePrincipled((1, 1, 1), "color", Density=15))
    tinted.cycles.volume_interpolation = "CUBIC"
    data = volume_from(tinted, density=_puff(8), color=grids["color"] + 0.3)
    place(data, (0.2, 1, 1.2), (0.3, 0, 1))
    place(data, (1.8, 1, 1), scale=(0.5, 0.5, 1))
    place(volume_from(None, density=8 * _puff(20)), (-1.4, -1.2, 0.6), scale=0.6)
    glow = N.Emission(
        N.TexCoord()["Generated"], N.Math(N.VolumeInfo()["Density"], 2, operation="MULTIPLY")
    )
    smoke = N.VolumeAbsorption((0, 0, 0), N.Attribute(attribute_name="soot")["Fac"])
    data = volume_from(
        material(Volume=N.AddShader(glow, smoke)), density=_puff(16), soot=3 * _puff(16)
    )
    data.render.space = "WORLD"
    place(data, (1.2, -1.2, 0.8), scale=0.8)


@case(passes=_LIGHT_PASSES)
def room_of_haze():
    """The camera and a lamp that it sees are within a mesh, with media in glass and under water."""
    stage(lit=False)
    world((0.2, 0.2, 0.3))
    haze = N.VolumePrincipled((0.8, 0.8, 0.8), Density=0.06, Emission_Strength=0.004)
    shape("cube", material(Volume=haze), (0, -3, 3), scale=(5, 6, 4))
    lamp("POINT", 300, (-1.5, 0, 2.2), shadow_soft_size=0.3).visible_camera = True
    lamp("AREA", 200, (2, 1, 3.5), (1, 0, 0))
    milk = N.VolumeScatter((0.9, 0.6, 0.3), 3)
    shape("uv_sphere", material(N.BsdfGlass(), Volume=milk), (1.3, 0, 1.5), scale=0.8)
    water = material(N.BsdfTransparent(), Volume=N.VolumeAbsorption((0.1, 0.6, 0.8), 2))
    shape("plane", water, (-1, -1, 0.4), scale=1.2)
    layer = assign(bpy.context.view_layer, use_pass_emit=True, use_pass_diffuse_direct=True)
    assign(layer.cycles, use_pass_volume_direct=True, use_pass_volume_indirect=True)
    scene().cycles.volume_bounces = 3


@case(tolerance=0.01)
def ground_fog():
    """A textured world, before a transparent film."""
    camera((0, -7, 2), (0, 0, 1.2))
    shape("plane", (0.5, 0.5, 0.5), scale=4)
    props()
    height = N.SeparateXYZ(N.NewGeometry()["Position"])["Z"]
    density = N.Math(
        N.MapRange(height, 0, 1.2, 0.6, 0), N.TexNoise(Scale=0.7), operation="MULTIPLY"
    )
    world((0.3, 0.4, 0.6), Volume=N.VolumeScatter((1, 1, 1), density, 0.4))
    lamp("SUN", 3, (3, 2, 4))
    lamp("POINT", 40, (-2, -2, 0.5), color=(1, 0.4, 0.1))
    scene().render.film_transparent = True


@case(tolerance=0.01)
def drifting():
    """Instances that differ, an object that moves, and a grid that has a velocity."""
    stage()
    veins = N.Math(
        N.TexWave(Scale=0.6),
        N.Math(N.ObjectInfo()["Random"], 8, operation="MULTIPLY"),
        operation="MULTIPLY",
    )
    block = mesh("cube", material(Volume=N.VolumePrincipled((0.9, 0.5, 0.2), Density=veins)))
    for k in range(5):
        moved = place(block, (k - 2, 1.5, 0.8), (0, 0, k), scale=0.5)
    moved.keyframe_insert("location", frame=1)
    assign(moved, location=(2, 1.5, 4)).keyframe_insert("location", frame=3)
    smoke = material(Volume=N.VolumePrincipled((0.2, 0.6, 0.3), Density=12))
    data = volume_from(
        smoke, density=np.pad(_puff(12), 6), velocity=np.full((24, 24, 24, 3), (0.7, 0, 0.2))
    )
    data.velocity_grid = "velocity"
    place(data, (0, -1, 1), scale=1.5)
    scene().render.use_motion_blur = True
    scene().frame_set(2)


@case(tolerance=0.01, samples=16)
def velocity_in_three_grids():
    camera((0, 0, 30), (0, 0, 0), type="ORTHO", ortho_scale=4).rotation_euler = (0, 0, 0)
    glow = material(Volume=N.Emission(Strength=N.VolumeInfo()["Density"]))
    for k, name in enumerate(["velocity_{}", "vel.{}", "wind{}", "other_{}"]):
        speeds = zip("xyz", (0.7, 0.4 - 0.3 * k, 0))
        grids = {name.format(axis): np.full((24, 24, 24), speed) for axis, speed in speeds}
        data = volume_from(glow, density=np.pad(_puff(12), 6), **grids)
        if k == 2:
            data.grids.load()
            data.velocity_grid = "wind"
        place(data, (2 * (k % 2) - 1, 1 - 2 * (k // 2), 0))
    scene().render.use_motion_blur = True


# Normal has a bias of 0.007: OHAO estimates the share of Cycles' samples that pass the smoke.
@case(tolerance=0.01, passes=("Combined", "Depth", "Normal", "Mist"))
def mixed_company():
    """Skin and a glowing mesh in smoke, a grid from nodes, a holdout, and media that rays skip."""
    stage()
    smoke = material(Volume=N.VolumePrincipled((0.8, 0.8, 0.9), Density=0.7))
    shape("cube", smoke, (-1.2, 1, 0.85), scale=(-1.1, 0.9, 0.9))  # mirrored, and in the floor
    shape("ico_sphere", N.Emission((1, 0.5, 0.2), 30), (-1.8, 0.6, 1.2), scale=0.15)
    shape("uv_sphere", N.SubsurfaceScattering((0.9, 0.5, 0.4), 0.2), (-0.8, 0.4, 0.6), scale=0.5)
    shape("monkey", smoke, (1.5, 1.5, 1.2), visible_shadow=False)
    shape("torus", smoke, (-1.5, -1.5, 0.6), scale=0.8, visible_camera=False)
    shape("cube", (1, 1, 1), (0.1, 1, 1.6), scale=0.4, is_holdout=True)

    def fill(node, _source):
        lumps = node("ShaderNodeTexNoise", {"Scale": 2})[0]
        density = node("ShaderNodeMapRange", {0: lumps, 1: 0.5, 2: 0.6, 4: 9})[0]
        grid = node("VolumeCube", {"Density": density})[0]
        return node("SetMaterial", {0: grid, "Material": smoke})[0]

    block = geometry_nodes(shape("cube", None, scale=0.5), fill)
    group = collection(block, linked=False)
    for x in (0.3, 1.6):
        place(
            None, (x, -1.3, 0.7), (0, 0, x), instance_type="COLLECTION", instance_collection=group
        )
    assign(bpy.context.view_layer, use_pass_z=True, use_pass_normal=True, use_pass_mist=True)
    scene().render.film_transparent = True
    scene().cycles.volume_bounces = 1


def _fog_before_a_wall(density):
    stage()
    shape(
        "cube",
        material(Volume=N.VolumePrincipled((0.8, 0.8, 0.9), Density=density)),
        (0, 0, 1.3),
        scale=(1.8, 1.2, 1.2),
    )
    assign(scene().render, resolution_x=48, resolution_y=48)
    layer = assign(bpy.context.view_layer, use_pass_z=True, use_pass_normal=True, use_pass_uv=True)
    layer.cycles.denoising_store_passes = True


_DATA = "Depth", "Normal", "UV", "Denoising*"


# Denoising Depth has a bias of 0.0097: Cycles adds to it where a bounced ray hits the boundary.
@case(tolerance=0.01, passes=_DATA)
def data_behind_even_fog():
    _fog_before_a_wall(0.4)


@case(tolerance=0.01, passes=_DATA[:2])
def data_behind_uneven_fog():
    _fog_before_a_wall(N.MapRange(N.TexNoise(Scale=2), 0.4, 0.6, 0, 1))


@case(samples=16)
def fog_that_is_no_blocker():
    """It casts no shadow, but a shadow ray that starts inside never leaves it."""
    stage(lit=False)
    blockers = bpy.data.collections.new("Blockers")
    blockers.objects.link(shape("monkey", (0.7, 0.3, 0.2), (-1, 0, 1)))
    shape("cube", material(Volume=N.VolumeScatter(Density=0.3)), (1.2, 0, 1.01))
    for light in lamp("POINT", 900, (-2, -2, 4)), lamp("SUN", 1, (2, -1, 3), color=(0, 1, 0)):
        light.light_linking.blocker_collection = blockers

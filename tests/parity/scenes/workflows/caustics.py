"""Shadow Caustics."""

from tools.scene_kit import *


@case(tolerance=0.012, samples=64)
def shadow_caustics():
    floor = stage(lit=False)
    floor.cycles.is_caustics_receiver = True
    lamp("POINT", 900, (-2, -1, 6), shadow_soft_size=0.02).data.cycles.is_caustics_light = True
    water = place(
        mesh(
            "grid",
            N.BsdfGlass(Roughness=0, IOR=1.33),
            True,
            x_subdivisions=64,
            y_subdivisions=64,
            size=4,
        ),
        (0, 0, 1),
        visible_camera=False,
    )
    modify(
        water,
        "DISPLACE",
        texture=assign(bpy.data.textures.new("Waves", "CLOUDS"), noise_scale=1, noise_depth=0),
        strength=0.25,
    )
    water.cycles.is_caustics_caster = True
    scene().cycles.sample_clamp_indirect = 10


def receiving_floor():
    stage(lit=False).cycles.is_caustics_receiver = True
    camera((0, -5, 7), (0, 0, 0))


def caustic_lamp(*arguments, **values):
    made = lamp(*arguments, **values)
    made.data.cycles.is_caustics_light = True
    return made


def caster(surface, at, kind="uv_sphere", scale=0.55, **values):
    made = shape(kind, surface, at, scale=scale, **({"visible_camera": False} | values))
    made.cycles.is_caustics_caster = True
    return made


def casters(surfaces):
    for surface, ((x, y, _), _) in zip(surfaces, spots(len(surfaces)), strict=True):
        caster(surface, (x, y, 0.9))


def clear_glass():
    return N.BsdfGlass(Roughness=0, IOR=1.2)


@case(tolerance=0.008, samples=32)
def caustics_of_many_materials():
    receiving_floor()
    caustic_lamp("POINT", 900, (-1, -1, 7), shadow_soft_size=0.05)
    checks = N.TexChecker(Color1=(1, 0.3, 0.2), Color2=(0.3, 0.6, 1), Scale=3)
    bumps = N.Bump(Height=N.TexNoise(Scale=4)["Fac"], Distance=0.05)
    is_shadow, is_diffuse = (N.LightPath()[f"Is {each} Ray"] for each in ("Shadow", "Diffuse"))
    casters(
        [
            N.BsdfGlass(Roughness=0, IOR=1.45),
            N.BsdfGlass(Roughness=0.3, IOR=1.3),
            N.BsdfRefraction((0.4, 1, 0.5), Roughness=0.2, IOR=1.2, distribution="BECKMANN"),
            N.BsdfGlass(checks, Roughness=0, IOR=1.15),
            N.BsdfGlass(Roughness=0, IOR=1.2, Normal=bumps),
            N.BsdfPrincipled((1, 0.7, 0.3), Roughness=0.05, Transmission_Weight=0.7, IOR=1.25),
            N.MixShader(is_shadow, clear_glass(), N.BsdfTransparent((1, 0.3, 1))),
            N.MixShader(is_diffuse, clear_glass(), N.BsdfDiffuse()),
            N.MixShader(0.4, clear_glass(), N.BsdfTransparent()),
        ]
    )


@case(tolerance=0.008, samples=32, passes=("Combined", "Diffuse Direct", "Diffuse Indirect"))
def caustics_of_each_lamp():
    """Each lamp is over a caster of its own. Caustics are indirect light."""
    receiving_floor()
    lamps = (
        ("SPOT", 300, {"spot_size": 0.5, "shadow_soft_size": 0.1}),
        ("SPOT", 300, {"spot_size": 0.5, "shadow_soft_size": 0.3, "use_soft_falloff": False}),
        ("AREA", 8, {"size": 0.4, "spread": 0.6}),
        ("AREA", 8, {"size": 1.6, "spread": 0}),
    )
    for (kind, energy, values), ((x, y, _), _) in zip(lamps, spots(4), strict=True):
        caustic_lamp(kind, energy, (x, y + 0.2, 4), (x, y, 0), **values)
    caustic_lamp("AREA", 100, (-4, -1, 4), size=1, shape="DISK")
    casters([clear_glass()] * 4)
    assign(scene().view_layers[0], use_pass_diffuse_direct=True, use_pass_diffuse_indirect=True)


@case(tolerance=0.008, samples=32)
def caustics_of_a_sun_through_several_casters():
    """With a flat caster, glass that casts none, a blocker, and a lamp that makes none."""
    receiving_floor()
    caustic_lamp("SUN", 2, (-1, 0.5, 5), angle=0.03)
    lamp("POINT", 200, (3, -2, 4))
    caster(clear_glass(), (-1.5, 1, 0.7))
    caster(clear_glass(), (-1.7, 1.1, 1.7), scale=(0.8, 0.8, 0.2))
    caster(clear_glass(), (0.2, 1, 0.8), "torus", visible_camera=True)
    caster(clear_glass(), (1.7, 1, 0.8), "cube", 0.4)
    caster(clear_glass(), (-1.5, -1, 0.8), scale=(-0.7, 0.5, 0.4))
    shape("uv_sphere", clear_glass(), (0, -1, 0.8), scale=0.5)
    caster(clear_glass(), (1.5, -1, 1))
    shape("cube", (0.8, 0.2, 0.2), (1.6, -1, 0.25), scale=(0.08, 0.6, 0.05))


@case(tolerance=0.008, samples=32)
def caustics_of_the_world():
    receiving_floor()
    height = N.SeparateXYZ(N.TexCoord()["Generated"])["Z"]
    glow = N.Math(N.Math(height, 0.98, operation="GREATER_THAN"), 25, 0.1, operation="MULTIPLY_ADD")
    world((1, 0.9, 0.8), glow).cycles.is_caustics_light = True
    casters([clear_glass(), N.BsdfGlass(Roughness=0.2, IOR=1.4)] * 2)


@case(tolerance=0.008, samples=32)
def caustics_within_bounces_and_clamps():
    """Two interfaces are within the limit, and four are not."""
    receiving_floor()
    caustic_lamp("POINT", 1500, (0, 0, 7), shadow_soft_size=0.05)
    caster(clear_glass(), (-1.2, 0, 1.2), scale=0.9)
    for height in (0.7, 1.5):
        caster(clear_glass(), (1.2, 0, height), scale=(0.9, 0.9, 0.3))
    assign(scene().cycles, max_bounces=3, sample_clamp_indirect=0.6)


@case(tolerance=0.005, samples=128)
def caustics_at_the_focus():
    """Here walks stray far, so the picture depends on which of them succeed."""
    receiving_floor()
    camera((0, 0, 9), type="ORTHO", ortho_scale=3.6).rotation_euler = (0, 0, 0)
    assign(scene().render, resolution_x=36, resolution_y=24)
    caustic_lamp("POINT", 900, (0, 0, 12), shadow_soft_size=0.05)
    for x, roughness in (-1.1, 0), (0, 0.1), (1.1, 0.3):
        glass = N.BsdfGlass(Roughness=roughness, IOR=1.3)
        caster(glass, (x, 0.55, 0.9), scale=0.5)
        caster(glass, (x, -0.55, 0.9), scale=(-0.5, 0.5, 0.4))


@case(tolerance=0.008, samples=24)
def caustics_with_fog_and_added_occlusion():
    """A caster's material, the light's shadow ray and the occlusion ray take turns in one slot."""
    receiving_floor()
    assign(scene().render, resolution_x=64, resolution_y=64)
    caustic_lamp("POINT", 900, (-1, -1, 7), shadow_soft_size=0.05)
    world((0, 0, 0))
    checks = N.TexChecker(Color1=(1, 0.3, 0.2), Color2=(0.3, 0.6, 1), Scale=3)
    caster(N.BsdfGlass(checks, Roughness=0, IOR=1.1), (-1, 0, 1), scale=0.9)
    caster(clear_glass(), (1.2, 0, 0.6), scale=(0.9, 0.9, 0.3), visible_camera=True)
    shape("cube", material(Volume=N.VolumeScatter(Density=0.3)), (0, 0, 3), scale=(2, 1, 0.7))
    assign(scene().cycles, use_fast_gi=True, fast_gi_method="ADD")
    assign(scene().world.light_settings, ao_factor=0.1, distance=1)


@case(tolerance=0.008, samples=32)
def caustics_with_shadow_linking():
    """Only the left caster is a blocker. The other, and the bar below the first, leave no trace."""
    receiving_floor()
    linking = caustic_lamp("POINT", 900, (0, 0, 7), shadow_soft_size=0).light_linking
    linking.blocker_collection = collection(caster(clear_glass(), (-1.2, 0, 1.2), scale=0.9))
    caster(clear_glass(), (1.2, 0, 1.2), scale=0.9)
    shape("cube", (0.8, 0.2, 0.2), (-1.4, 0, 0.15), scale=(0.3, 0.9, 0.05), visible_camera=False)

"""Settings and passes that few scenes use."""

from tools.scene_kit import *


@case(tolerance=0.008)
def fast_gi_added():
    stage()
    props()
    assign(scene().cycles, use_fast_gi=True, fast_gi_method="ADD")
    assign(scene().world.light_settings, ao_factor=0.5, distance=2)


@case(samples=16, passes=("Combined", "Position"))
def pixel_jitter():
    stage()
    props()
    scene().cycles.use_pixel_jitter = True
    scene().view_layers[0].use_pass_position = True


@case(tolerance=0.008, samples=32, passes=("Combined", "Diffuse Direct", "Diffuse Indirect"))
def fast_gi_added_to_many_surfaces():
    """Only the diffuse closures take the light, and no light pass has it."""
    clear = N.BsdfTransparent((1, 0.5, 0.3))
    balls(
        [
            N.BsdfPrincipled((0.8, 0.3, 0.2), Alpha=0.6),
            N.MixShader(N.TexChecker(Scale=3)["Fac"], clear, N.BsdfDiffuse()),
            N.BsdfSheen(),
            N.BsdfTranslucent(),
            N.BsdfAnisotropic(Roughness=0.1),
            N.SubsurfaceScattering((0.8, 0.6, 0.4), Scale=0.1, falloff="BURLEY"),
        ]
    )
    shape("cube", (0.8, 0.8, 0.8), (0, -1.6, 0.5), scale=0.4, visible_shadow=False)
    assign(scene().cycles, use_fast_gi=True, fast_gi_method="ADD", sample_clamp_direct=0.8)
    assign(scene().world.light_settings, ao_factor=1.5, distance=1)
    assign(scene().view_layers[0], use_pass_diffuse_direct=True, use_pass_diffuse_indirect=True)


@case(tolerance=0.01, samples=32, passes=("Combined", "Volume *"))
def volume_scatter_transmit_and_majorant():
    """The media are homogeneous, since each engine has its own majorants for the others."""
    stage()
    media = (
        N.VolumeScatter((0.9, 0.6, 0.3), 0.6),
        N.VolumeAbsorption((0.2, 0.7, 0.4), 1),
        N.VolumePrincipled(Density=0.5, Emission_Strength=0.2),
    )
    for x, medium in zip((-1.7, 0, 1.7), media, strict=True):
        shape("cube", material(Volume=medium), (x, 0, 1), scale=0.7)
    assign(scene().cycles, volume_bounces=2, film_exposure=1.5)
    for name in ("scatter", "transmit", "majorant"):
        setattr(scene().view_layers[0].cycles, f"use_pass_volume_{name}", True)

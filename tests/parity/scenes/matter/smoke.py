"""Smoke and fire from Blender's fluid solver, and the clipping of voxels."""

import contextlib

from tests.support.fluids import mend_solver
from tests.support.voxels import volume_from
from tools.scene_kit import *

_FRAME = 10


def _smoke():
    inputs = dict(Color_Attribute="color", Blackbody_Intensity=1, Temperature=1400)
    return material(Volume=N.VolumePrincipled((1, 1, 1), Density=6, **inputs))


def _view():
    assign(scene().render, resolution_x=48, resolution_y=48)
    camera((0.2, -4.2, 1.5), (0.3, 0, 1.2))
    world((0.3, 0.3, 0.3))
    lamp("SUN", 3, (-3, -4, 5))


def _simulate(surface, **settings):
    """Orange smoke, and a fire whose smoke is blue."""
    mend_solver()
    emitter = shape("ico_sphere", at=(0, 0, 0.5), scale=0.4, hide_render=True)
    flow = modify(emitter, "FLUID", fluid_type="FLOW").flow_settings
    assign(flow, flow_type="BOTH", flow_behavior="INFLOW", smoke_color=(0.9, 0.4, 0.1))
    assign(flow, use_initial_velocity=True, velocity_coord=(2, 0, 3))
    box = shape("cube", surface, at=(0.2, 0, 1.3), scale=(1.2, 1, 1.4))
    domain = modify(box, "FLUID", fluid_type="DOMAIN").domain_settings
    assign(domain, cache_directory=scratch("cache"), cache_type="ALL", cache_frame_end=_FRAME + 1)
    assign(domain, **{"resolution_max": 32, "flame_smoke_color": (0.1, 0.4, 0.9), **settings})
    # The solver writes its tile of noise to the working folder.
    with contextlib.chdir(scratch("")), bpy.context.temp_override(object=box, active_object=box):
        bpy.ops.fluid.bake_all()
        scene().frame_set(_FRAME)
    _view()


@case()
def smoke_and_fire():
    _simulate(_smoke())


@case()
def adaptive_domain_with_noise():
    _simulate(_smoke(), resolution_max=24, use_adaptive_domain=True, use_noise=True)


@case(tolerance=0.012)  # Cycles' noise, nine times OHAO's, reads as bias: see volumes.py
def blurred_smoke():
    _simulate(_smoke(), velocity_scale=4)
    scene().render.use_motion_blur = True


@case()
def clipped_voxels():
    """A haze below the threshold remains only within the bounds of what is above it."""
    density = np.full((32, 32, 32), 0.1)
    density[6:11, 12:20, 5:10] = density[19:23, 10:16, 18:25] = 1
    data = volume_from(_smoke(), density=density, color=np.full((32, 32, 32, 3), 0.8))
    data.render.clipping = 0.9
    place(data, at=(0.3, 0, 1.2))
    _view()

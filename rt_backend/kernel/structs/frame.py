"""The one uniform, from which shaders reach everything else."""

import numpy as np

from ..layout import ADDRESS, FLOAT, MATRIX, UINT, VEC2, VEC3, array, struct
from .bake import BAKE
from .camera import CAMERA
from .film import FILM
from .geometry import INSTANCE, MESH, MOTION, OBJECT, OBJECT_ATTRIBUTES
from .guiding import GUIDING_FIELD, HASH_GRID, VISIBILITY_CACHE
from .lights import LIGHTS
from .materials import MATERIAL, OPACITY_MASKS, TEXTURE
from .volumes import VOLUMES
from .wavefront import BATCH, WAVEFRONT

SETTINGS = struct(
    "Settings",
    seed=UINT,
    max_bounces=UINT,
    diffuse_bounces=UINT,
    glossy_bounces=UINT,
    transmission_bounces=UINT,
    volume_bounces=UINT,
    transparent_bounces=UINT,
    min_bounces=UINT,
    min_transparent_bounces=UINT,
    clamp_direct=FLOAT,
    clamp_indirect=FLOAT,
    filter_glossy=FLOAT,
    reflective_caustics=UINT,
    refractive_caustics=UINT,
    fast_gi_bounces=UINT,
    fast_gi_distance=FLOAT,
    fast_gi_factor=FLOAT,
    light_tree=UINT,
    added_occlusion=FLOAT,
)

FRAME = struct(
    "Frame",
    tlas=ADDRESS,
    meshes=array(MESH),
    objects=array(OBJECT),
    object_attributes=OBJECT_ATTRIBUTES,
    lamp_attributes=OBJECT_ATTRIBUTES,  # by lamp, if any has a material
    instances=array(INSTANCE),
    slots=array(UINT),
    materials=array(MATERIAL),
    values=array(UINT),
    textures=array(TEXTURE),
    tables=array(FLOAT),
    object_ids=array(VEC2),  # for Cryptomatte: its own, and its asset's
    material_ids=array(FLOAT),
    masks=OPACITY_MASKS,
    motion=MOTION,
    lights=LIGHTS,
    volumes=VOLUMES,
    hash_grid=HASH_GRID,
    visibility_cache=VISIBILITY_CACHE,
    guiding_field=GUIDING_FIELD,
    wavefront=WAVEFRONT,
    film=FILM,
    camera=CAMERA,
    bake=BAKE,
    settings=SETTINGS,
    batch=BATCH,
    luminance=VEC3,
    from_rec709=MATRIX,
    uv_attribute=UINT,
)


def new_frame(**fields: object) -> np.ndarray:
    """The other fields are zero."""
    frame = np.zeros((), FRAME.dtype)
    for name, value in fields.items():
        frame[name] = value
    return frame

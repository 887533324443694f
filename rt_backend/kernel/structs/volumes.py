"""Grids and media."""

from ..layout import FLOAT, TRANSFORM, UINT, UVEC3, VEC2, VEC3, array, struct
from .geometry import WIDE_NODE

# See `Grid` in scene/types.py.
GRID = struct(
    "Grid",
    to_voxels=TRANSFORM,
    bricks=array(UINT),
    values=array(UINT),
    size=UVEC3,
    id=UINT,
    background=VEC3,
    channels=UINT,
    is_half=UINT,
)

# An estimate of a part of an uneven medium.
MAJORANT_CELL = struct(
    "MajorantCell",
    control=VEC3,  # a typical extinction
    spread=FLOAT,  # how far the extinction strays from that
    peak=FLOAT,  # the largest extinction, or 0 if nothing scatters
    detail=FLOAT,  # how many stops it takes to find the light that comes from here
)

MEDIUM = struct(
    "Medium",
    cells=array(MAJORANT_CELL),  # null where it is even
    grids=array(GRID),
    grid_count=UINT,
    instance=UINT,  # NONE in the world
    material=UINT,
    visibility=UINT,
    kernel=UINT,
    values=UINT,
    density=FLOAT,
    is_cubic=UINT,
    velocity=UINT,
    drift=VEC2,
    low=VEC3,
    cell_size=VEC3,
    resolution=UVEC3,
)

# An instance as a container of media.
VOLUME_INSTANCE = struct("VolumeInstance", first_medium=UINT, medium_stride=UINT, medium_count=UINT)

VOLUMES = struct(
    "Volumes",
    media=array(MEDIUM),
    instances=array(VOLUME_INSTANCE),  # by instance
    bvh=array(WIDE_NODE),
    estimates=array(MAJORANT_CELL),
    world=UINT,  # its medium, or NONE
)

# What the volume stages remember of a path.
VOLUME_STATE = struct(
    "VolumeState",
    onward=VEC3,  # the normal of its last hit, away from where it came from
    boundary=UINT,  # the medium that this surface bounds, or NONE
    leads_in=UINT,
    survival=FLOAT,
    step=UINT,  # of the path, when its ray began
    segments=UINT,  # that this ray has taken
    is_tracked=UINT,
    bounces=UINT,
    shadow_segments=UINT,  # with 0, the shadow ray starts in the path's media
    shadow_reach=FLOAT,
    throughput=VEC3,  # at the start of the segment that has just been tracked
    vertices=UINT,  # a bit for each kind that it has
)

VOLUME_VERTEX = struct("VolumeVertex", weight=VEC3, t=FLOAT)

"""Meshes, instances and their motion."""

from dataclasses import replace
from enum import IntEnum, IntFlag, auto

from ..layout import (
    ADDRESS,
    FLOAT,
    MATRIX,
    TRANSFORM,
    UINT,
    UVEC2,
    UVEC3,
    UVEC4,
    VEC2,
    VEC3,
    VEC4,
    array,
    struct,
)


class Visibility(IntFlag):
    """Kinds of ray. They fit the eight bits of an instance's mask."""

    CAMERA = auto()
    DIFFUSE = auto()
    GLOSSY = auto()
    TRANSMISSION = auto()
    SHADOW = auto()
    VOLUME = auto()
    RAYCAST = auto()  # of the Raycast node
    ALL = CAMERA | DIFFUSE | GLOSSY | TRANSMISSION | SHADOW | VOLUME | RAYCAST
    CATCHER = 0x80  # of the rays that see shadow catchers alone


class Domain(IntEnum):
    MESH = 0
    VERTEX = 1
    CORNER = 2
    TRIANGLE = 3
    TRIANGLE_CORNER = 4
    STRAND = 5


class Shape(IntFlag):
    """What a mesh is made of, if not of triangles. See `Strands` in scene/types.py."""

    RIBBON = auto()
    TUBE = auto()
    CONE = auto()
    SPHERE = auto()
    HAIR = RIBBON | TUBE | CONE
    ANY = HAIR | SPHERE


class SegmentFlag(IntFlag):
    """These share a word with the first vertex of a strand's segment."""

    STARTS_STRAND = 1 << 30
    ENDS_STRAND = 1 << 31


ATTRIBUTE = struct("Attribute", values=array(FLOAT), id=UINT, domain=UINT, width=UINT)

# For each axis, `low` and `high` have a byte for each child: so many cells from the origin.
# A child with the top bit set is a leaf: a pair of triangles, a box of a strand, or an instance.
WIDE_NODE = struct("WideNode", origin=VEC3, cell=VEC3, low=UVEC3, high=UVEC3, children=UVEC4)

# A leaf of one or two triangles, in a slot among the wide nodes. The first is a, b and c, and the
# second, unless it is NONE, is d, b and c. For each of them, `corners` has two times two bits:
# which of those three are its second and third vertices in the mesh.
TRIANGLE_PAIR = struct(
    "TrianglePair",
    a=VEC3,
    first=UINT,
    b=VEC3,
    second=UINT,
    c=VEC3,
    corners=UINT,
    d=VEC3,
    spare=UINT,
)

_SLOTS = replace(array(WIDE_NODE), uses=(WIDE_NODE, array(TRIANGLE_PAIR)))  # read as either

# With a `shape`, each position has a radius after it, and segments stand in place of triangles.
MESH = struct(
    "Mesh",
    positions=array(VEC3),
    triangles=array(UVEC3),
    corners=array(UVEC3),
    slots=array(UINT),
    normals=ATTRIBUTE,
    attributes=array(ATTRIBUTE),
    attribute_count=UINT,
    primitive_count=UINT,
    bvh=_SLOTS,
    local_top=ADDRESS,  # the driver's top level over this mesh alone, or null
    keyed_positions=array(VEC3),  # all keys of a vertex are adjacent
    keyed_normals=array(VEC3),
    key_count=UINT,
    shape=UINT,
    step_bits=UINT,
    piece_bits=UINT,
)

OBJECT = struct(
    "Object",
    color=VEC4,
    pass_index=FLOAT,
    terminator_offset=FLOAT,
    shading_offset=FLOAT,
    holdout=UINT,
    light_group_id=UINT,
    fast_gi_distance=FLOAT,
    has_world_normals=UINT,  # whether they are unit vectors in world space before they are blended
)

# An instance's value is at `origin + stride * instance`, which may wrap around.
OBJECT_ATTRIBUTE = struct("ObjectAttribute", id=UINT, origin=UINT, stride=UINT)

OBJECT_ATTRIBUTES = struct(
    "ObjectAttributes",
    starts=array(UINT),  # of each object's entries, and their end
    entries=array(OBJECT_ATTRIBUTE),
    values=array(VEC4),
)

INSTANCE = struct(
    "Instance",
    to_world=TRANSFORM,
    to_object=TRANSFORM,
    mesh=UINT,
    first_slot=UINT,
    last_slot=UINT,
    visibility=UINT,
    is_opaque=UINT,
    object=UINT,
    random=FLOAT,
    handedness=FLOAT,  # -1 when mirrored
)

DECOMPOSED_TRANSFORM = struct(
    "DecomposedTransform", rotation=VEC4, translation=VEC3, stretch=MATRIX
)

MOTION = struct(
    "Motion",
    tracks=array(UVEC2),  # each instance's first pose and their number. Null if none has any
    decomposed=array(DECOMPOSED_TRANSFORM),
    bvh=array(WIDE_NODE),  # of what moves, on the routes that leave the rest to the driver
    camera_decomposed=array(DECOMPOSED_TRANSFORM),
    times=array(FLOAT),  # the inverse of the shutter's cumulative distribution
    has_shutter=UINT,
    camera_zoom=VEC2,
    camera_keys=UINT,
    row_exposure=FLOAT,
    row_height=FLOAT,
)

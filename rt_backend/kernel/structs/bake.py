"""Baking."""

from enum import IntEnum, IntFlag, auto

from ..layout import UINT, VEC2, VEC4, array, struct


class BakeKind(IntEnum):
    """Blender's bake types."""

    COMBINED = 0
    SHADOW = auto()
    DIFFUSE = auto()
    GLOSSY = auto()
    TRANSMISSION = auto()
    AO = auto()
    POSITION = auto()
    NORMAL = auto()
    UV = auto()
    ROUGHNESS = auto()
    EMIT = auto()
    ENVIRONMENT = auto()


class BakeFilter(IntFlag):
    """What a bake includes."""

    DIRECT = auto()
    INDIRECT = auto()
    COLOR = auto()
    DIFFUSE = auto()
    GLOSSY = auto()
    TRANSMISSION = auto()
    EMIT = auto()
    LIGHT = DIRECT | INDIRECT
    ALL = LIGHT | COLOR | DIFFUSE | GLOSSY | TRANSMISSION | EMIT


# The point at a texel's centre: the weights of its triangle's first two corners, as Blender has
# them. A texel outside every island has NONE for a triangle.
TEXEL = struct("Texel", weights=VEC2, primitive=UINT)

BAKE = struct(
    "Bake",
    texels=array(TEXEL),
    differentials=array(VEC4),
    seeds=array(UINT),
    instance=UINT,
    kind=UINT,
    filters=UINT,
    is_from_camera=UINT,
)

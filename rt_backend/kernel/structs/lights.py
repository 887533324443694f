"""Lamps, the light tree and the world's map."""

from enum import IntEnum, IntFlag

from ..layout import FLOAT, MATRIX, TRANSFORM, UINT, UVEC2, VEC2, VEC3, VEC4, array, struct


class LightKind(IntEnum):
    DISC = 0  # a point or spot lamp with soft falloff, or with no radius
    SPHERE = 1
    RECTANGLE = 2
    ELLIPSE = 3
    SUN = 4


class LightFlag(IntFlag):
    """These share a word with the `Visibility` of a lamp or the world."""

    MAKES_CAUSTICS = 1 << 8


class CausticRole(IntFlag):
    CASTER = 1
    RECEIVER = 2


LAMP = struct(
    "Lamp",
    position=VEC3,
    kind=UINT,
    axis=VEC3,  # where the light goes
    radius=FLOAT,
    side_u=VEC3,  # area lamps: half the edges. Spots: the axes over the cone's stretch
    cone=FLOAT,  # spots: the half angle's cosine. Area lamps: its tangent. Suns: 1 - cosine
    side_v=VEC3,
    falloff=FLOAT,  # the slope of a spot's or an area lamp's cone. 0 without one
    radiance=VEC3,  # intensity or irradiance where the lamp has no extent
    visibility=UINT,
    casts_shadows=UINT,
    multiple_importance=UINT,
    max_bounces=UINT,
    material=UINT,
    light_group_id=UINT,
    receivers=UINT,  # as in `Links`
    blockers=UINT,
    energy=FLOAT,  # as in `CyclesNode`
)

# What a lamp's node tree may read.
LAMP_OBJECT = struct(
    "LampObject",
    to_world=TRANSFORM,
    to_object=TRANSFORM,
    color=VEC4,
    pass_index=FLOAT,
    random=FLOAT,
)

# The Sky Texture's sun. The world shades it, but it is too small for the world's map.
# `weight` is its share of Cycles' samples of the world, where the portals have 1.
SUN_DISC = struct("SunDisc", direction=VEC3, cone=FLOAT, irradiance=FLOAT, weight=FLOAT)

# An emitter's two rules, and an object's two sets. `link_table` has a rule's verdict on a set at
# their sum. Rule 0 takes in every set, and set 0 is the objects that no list names.
LINKS = struct("Links", receivers=UINT, blockers=UINT, receiver_set=UINT, blocker_set=UINT)

# A lamp, or with `instance` a triangle.
EMITTER = struct("Emitter", instance=UINT, index=UINT, node=UINT)

# Siblings are adjacent. A child with the top bit set is an emitter.
LIGHT_NODE = struct(
    "LightNode",
    low=VEC3,
    power=VEC3,
    high=VEC3,
    child=UINT,
    axis=VEC3,
    cos_spread=FLOAT,  # how far the normals below stray from the axis
    cos_emission=FLOAT,  # how far light strays from a normal
    two_sided=UINT,
    has_lamps=UINT,
    parent=UINT,
)

# The same node as Cycles would bound it. A two-sided triangle's cone is a half space.
CYCLES_NODE = struct(
    "CyclesNode",
    low=VEC3,
    energy=FLOAT,
    high=VEC3,
    lamp=UINT,  # or NONE
    axis=VEC3,
    cos_spread=FLOAT,
    cos_emission=FLOAT,
    area=FLOAT,  # of a triangle
)

# A rectangle of the world's map. `light` is its irradiance times its mean direction, and then a
# measure of their spread. Its cumulative tables are those of each row, and then that of the rows.
WORLD_REGION = struct(
    "WorldRegion",
    light=VEC4,
    corner=UVEC2,
    size=UVEC2,
    table=UINT,
    share=FLOAT,  # of the map's light
    padding=UVEC2,
)

# A panorama of the world to evaluate: `angles` wide and high, around the first of `axes`.
WORLD_PATCH = struct("WorldPatch", radiance=array(VEC3), axes=MATRIX, angles=VEC2, size=UVEC2)

LIGHTS = struct(
    "Lights",
    lamps=array(LAMP),  # suns first
    emitters=array(EMITTER),  # the other lamps first, in order
    nodes=array(LIGHT_NODE),
    cycles_nodes=array(CYCLES_NODE),  # the same, and then the root
    instances=array(UVEC2),  # the first emitter of each, and where its ranks start
    ranks=array(UINT),  # of each triangle among its instance's emitters
    lamp_objects=array(LAMP_OBJECT),  # by lamp, if any has a material
    links=array(LINKS),  # by object
    link_table=array(UINT),
    linked_powers=array(VEC3),  # of each node, for each set of receivers
    caustic_roles=array(UINT),  # by object, with Shadow Caustics
    portals=array(LAMP),
    sun_discs=array(SUN_DISC),
    world_regions=array(WORLD_REGION),
    world_cdf=array(FLOAT),
    world_texels=array(UINT),
    world_size=UVEC2,
    cycles_map_width=UINT,
    region_count=UINT,  # a multiple of four, and zero without a map
    world_irradiance=FLOAT,
    world_visibility=UINT,
    world_light_group_id=UINT,
    world_casts_shadows=UINT,
    world_max_bounces=UINT,
    portal_count=UINT,
    sun_disc_count=UINT,
    node_count=UINT,
    sun_count=UINT,
    emitter_count=UINT,
    # For the density of Cycles' samples.
    depend_on_ray_type=UINT,  # whether a shadow ray and a bounce may find different light
    lamp_count=UINT,
    emissive_area=FLOAT,
    world_energy=FLOAT,  # 0 if Cycles does not sample the world
    world_map_weight=FLOAT,
    cone_of_suns=VEC4,  # its axis, and the cosine of its half angle
)

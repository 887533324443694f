"""Every struct and enum that Python and GLSL share. GLSL sees them through `common/frame.glsl`."""

from __future__ import annotations

from enum import IntEnum, IntFlag, auto

from .layout import (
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

NONE = 0xFFFFFFFF
LEAF = 0x80000000
GROUP_SIZE = 128
CONSTANT_BINS = 31  # in which materials without a kernel are sorted
BVH_HEIGHT = 40
WORLD_MATERIAL = 0
NOISE_BLOCK = 8  # samples
NOISE_TILE = 4  # pixels a side
TOP_KEYS = 3  # of a moving hierarchy over instances
SHUTTER_STEPS = 256
BRICK = 8  # voxels a side
WORLD_REACH = 10_000  # as in Cycles, a textured volume without bounds ends here
MASK_SIDE = 64  # cells of an opacity mask
WORLD_REGIONS = 32
LEARNED_SUNS = 8
LEARNED_NODES = 32  # of the light tree, from its root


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


# Geometry


class Domain(IntEnum):
    MESH = 0
    VERTEX = 1
    CORNER = 2
    TRIANGLE = 3
    TRIANGLE_CORNER = 4
    STRAND = 5


class Shape(IntFlag):
    """What a mesh is made of, if not of triangles. See `Strands` in scene.py."""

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

# A child with the top bit set is a leaf: a triangle or an instance.
BVH_NODE = struct("BvhNode", low0=VEC3, child0=UINT, high0=VEC3, child1=UINT, low1=VEC4, high1=VEC4)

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
    bvh=array(BVH_NODE),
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

POSE = struct("Pose", rotation=VEC4, translation=VEC3, stretch=MATRIX)

MOTION = struct(
    "Motion",
    tracks=array(UVEC2),  # each instance's first pose and their number. Null if none has any
    poses=array(POSE),
    hierarchy=array(BVH_NODE),  # of what moves, on the routes that leave the rest to the driver
    camera_poses=array(POSE),
    times=array(FLOAT),  # the inverse of the shutter's cumulative distribution
    has_shutter=UINT,
    camera_zoom=VEC2,
    camera_keys=UINT,
    row_exposure=FLOAT,
    row_height=FLOAT,
)

# Materials


class Edge(IntEnum):
    """What lies beyond an image."""

    REPEAT = 0
    EXTEND = 1
    CLIP = 2
    MIRROR = 3


class Filtering(IntFlag):
    """How an image is read. Its `Edge` is in the two bits above `NEAREST`."""

    NEAREST = 1
    SAMPLER = 7
    STRAIGHT_ALPHA = 8
    CUBIC = 16


class TextureFlag(IntFlag):
    SRGB = auto()
    PREMULTIPLIED = auto()
    IMPLIED_ALPHA = auto()  # grey in one channel, but transparent beyond a clipped edge


# A UDIM image has only `tiles`: the textures of 1001 and onwards.
TEXTURE = struct("Texture", tiles=array(UINT), tile_count=UINT, flags=UINT, size=VEC2)


class MaterialFlag(IntFlag):
    SHADED_SHADOW = auto()  # shadow rays must run the material to learn what it lets through
    CUTOUT_SHADOW = auto()
    TRANSPARENT = auto()  # in a way that its cutout does not cover
    EMITS = auto()
    CONSTANT_EMISSION = auto()
    SAMPLED_FRONT = auto()
    SAMPLED_BACK = auto()
    BUMP_CORRECTION = auto()


# See `Cutout` in graph/cutout.py.
CUTOUT = struct(
    "Cutout",
    channels=VEC4,
    place_u=VEC3,
    place_v=VEC3,
    constant=FLOAT,
    gain=FLOAT,
    bias=FLOAT,
    is_clipped=UINT,
    image=UINT,
    filtering=UINT,
    uv=UINT,
)


class Coverage(IntEnum):
    MIXED = 0
    SOLID = 1
    CLEAR = 2


# See geometry/opacity_masks.py.
OPACITY_MASKS = struct(
    "OpacityMasks",
    starts=array(UINT),  # each instance's first number, or NONE. Null if none has any
    numbers=array(UINT),  # of each triangle's mask
    words=array(UINT),  # two bits of `Coverage` for each cell
)

MATERIAL = struct(
    "Material",
    cutout=CUTOUT,
    emission=VEC3,
    flags=UINT,
    kernel=UINT,
    values=UINT,
    closures=UINT,
    closure_count=UINT,
    pass_index=FLOAT,
)

# Lights


class LightKind(IntEnum):
    DISC = 0  # a point or spot lamp with soft falloff, or with no radius
    SPHERE = 1
    RECTANGLE = 2
    ELLIPSE = 3
    SUN = 4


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
SUN_DISC = struct("SunDisc", direction=VEC3, cone=FLOAT, irradiance=FLOAT)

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

# A rectangle of the world's map. `light` is its irradiance times its mean direction, and then a
# measure of their spread. Its cumulative tables are those of each row, and then that of the rows.
WORLD_REGION = struct(
    "WorldRegion", light=VEC4, corner=UVEC2, size=UVEC2, table=UINT, padding=UVEC3
)

LIGHTS = struct(
    "Lights",
    lamps=array(LAMP),  # suns first
    emitters=array(EMITTER),  # the other lamps first, in order
    nodes=array(LIGHT_NODE),
    instances=array(UVEC2),  # the first emitter of each, and where its ranks start
    ranks=array(UINT),  # of each triangle among its instance's emitters
    lamp_objects=array(LAMP_OBJECT),  # by lamp, if any has a material
    links=array(LINKS),  # by object
    link_table=array(UINT),
    linked_powers=array(VEC3),  # of each node, for each set of receivers
    portals=array(LAMP),
    sun_discs=array(SUN_DISC),
    world_regions=array(WORLD_REGION),
    world_cdf=array(FLOAT),
    world_texels=array(UINT),
    world_size=UVEC2,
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
)

# Volumes

# See `Grid` in scene.py.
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
CELL = struct(
    "Cell",
    control=VEC3,  # a typical extinction
    spread=FLOAT,  # how far the extinction strays from that
    peak=FLOAT,  # the largest extinction, or 0 if nothing scatters
    detail=FLOAT,  # how many stops it takes to find the light that comes from here
)

MEDIUM = struct(
    "Medium",
    cells=array(CELL),  # null where it is even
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
BODY = struct(
    "Body", hierarchy=array(BVH_NODE), first_medium=UINT, medium_stride=UINT, medium_count=UINT
)

VOLUMES = struct(
    "Volumes",
    media=array(MEDIUM),
    bodies=array(BODY),  # by instance
    hierarchy=array(BVH_NODE),
    findings=array(CELL),
    world=UINT,  # its medium, or NONE
)

# What the volume stages remember of a path.
JOURNEY = struct(
    "Journey",
    onward=VEC3,  # the normal of its last hit, away from where it came from
    doorway=UINT,  # the medium that this surface bounds, or NONE
    leads_in=UINT,
    survival=FLOAT,
    step=UINT,  # of the path, when its ray began
    legs=UINT,  # that this ray has taken
    is_tracked=UINT,
    bounces=UINT,
    shadow_legs=UINT,  # with 0, the shadow ray starts in the path's media
    shadow_reach=FLOAT,
)

# Learning

LEARNING = struct(
    "Learning",
    keys=array(UINT),
    claims=array(UINT),
    shadow_counts=array(UINT),
    doubts=array(FLOAT),
    viewpoint=VEC3,
    pixel_width=FLOAT,
    pixel_spread=FLOAT,
    cell_count=UINT,
    entry_count=UINT,  # of a cell
    first_sun_entry=UINT,
    first_node_entry=UINT,
    is_learning=UINT,
)

# The wavefront


class PathFlag(IntFlag):
    """These share a word with the path's `Visibility` and, from bit 22, its step count."""

    REFLECTED = 1 << 8
    SINGULAR = auto()
    SEES_FILM = auto()  # a transparent film shows through
    FROM_TRANSMISSIVE = auto()
    PASSED_THROUGH = auto()  # the last event was transparency
    OUT_OF_BOUNCES = auto()  # only transparency may follow
    LAST_SURFACE = auto()  # only emission may follow
    LOST_ROULETTE = auto()
    HAS_TARGET = auto()  # a shadow ray to a light that has a material
    AT_LIGHT = auto()  # a shadow ray that has arrived, and waits for the light's material
    SHADOW_PENDING = auto()
    TRACED = auto()
    SPECTRAL = auto()  # dispersion has narrowed the path to one wavelength
    BELOW_SURFACE = auto()  # in the subsurface stage's hands, or just out of them
    MET_LAMPS = HAS_TARGET  # a path that has collected the lamps along its ray, and waits


RAY = struct("Ray", origin=VEC3, near=FLOAT, direction=VEC3, far=FLOAT)

HIT = struct(
    "Hit",
    distance=FLOAT,
    instance=UINT,
    primitive=UINT,
    material=UINT,
    barycentrics=VEC2,
    layers=UINT,  # cutouts passed on the way
    padding=UINT,
)

PATH = struct(
    "Path",
    throughput=VEC3,
    flags=UINT,
    depths=UVEC2,
    width=FLOAT,  # of the ray's footprint at its origin
    spread=FLOAT,
)

# How a path left its last surface.
BOUNCE = struct(
    "Bounce",
    normal=VEC3,
    pdf=FLOAT,
    least_pdf=FLOAT,
    entries=UINT,  # of its cell
    offered=FLOAT,  # the importance of all lights there
)


class WalkMethod(IntEnum):
    BURLEY = 0
    RANDOM_WALK = 1
    RANDOM_WALK_SKIN = 2
    RANDOM_WALK_LEGACY = 3


# A path below a surface.
WALK = struct(
    "Walk",
    radius=VEC3,
    anisotropy=FLOAT,
    color=VEC3,
    ior=FLOAT,
    normal=VEC3,  # where it sank in
    method=UINT,
    chances=VEC3,
    steps=UINT,
)

LAUNCH = struct("Launch", groups=UVEC3, threads=UVEC3)

# Stages read one half of `slots` while they push to the other.
QUEUE = struct("Queue", launch=LAUNCH, count=UINT, pushed=UINT, reading=UINT, total=UINT)

# The slots of one kind of material, within `sorted`.
BIN = struct("Bin", launch=LAUNCH, count=UINT, pushed=UINT, first=UINT)


class QueueId(IntEnum):
    PATHS = 0
    SHADOWS = 1
    BOTH = 2
    WALKS = 3  # its slots are in `walkers`


WAVEFRONT = struct(
    "Wavefront",
    # By slot: each path has one, and its shadow ray has the one `capacity` further on.
    rays=array(RAY),
    hits=array(HIT),
    paths=array(PATH),
    registers=array(FLOAT),
    # By path.
    bounces=array(BOUNCE),
    targets=array(HIT),
    entries=array(UINT),  # where the shadow ray's arrival is counted
    links=array(UVEC2),  # the last bounce's receiver set, and the shadow ray's rule of blockers
    left_strands=array(UVEC2),  # by slot: the instance and the strand that the ray starts on
    radiance=array(VEC4),
    records=array(FLOAT),  # by field, and then by path
    walks=array(WALK),
    walkers=array(UINT),
    journeys=array(JOURNEY),
    enclosures=array(UINT),  # by slot: a count, and the media that the ray starts in
    queues=array(QUEUE),
    queued=array(UINT),
    bins=array(BIN),
    ranks=array(UVEC2),  # of each queued slot: its bin, and its place there
    sorted=array(UINT),
    capacity=UINT,
    register_count=UINT,
    bin_count=UINT,
)


class Run(IntEnum):
    """What a batch is traced for. The picture comes last, and counts the samples."""

    OCCLUSION = 0
    CATCHERS_ALONE = 1
    BACKDROP = 2  # the world behind the shadow catchers
    PICTURE = 3


BATCH = struct(
    "Batch", first_pixel=UINT, pixel_count=UINT, first_sample=UINT, sample_count=UINT, run=UINT
)


class Projection(IntEnum):
    """All but the first two are panoramas."""

    PERSPECTIVE = 0
    ORTHOGRAPHIC = 1
    WORLD_MAP = 2
    EQUIRECTANGULAR = 3
    EQUIANGULAR_CUBEMAP_FACE = 4
    MIRRORBALL = 5
    FISHEYE_EQUIDISTANT = 6
    FISHEYE_EQUISOLID = 7
    FISHEYE_LENS_POLYNOMIAL = 8
    CENTRAL_CYLINDRICAL = 9


APERTURE = struct(
    "Aperture", radii=VEC2, focus_distance=FLOAT, blades=FLOAT, rotation=FLOAT, is_open=UINT
)

PANORAMA = struct(
    "Panorama", span=VEC4, half_angle=FLOAT, focal_length=FLOAT, bias=FLOAT, polynomial=VEC4
)

EYE = struct("Eye", up=VEC3, offset=FLOAT, inverse_convergence=FLOAT, pole_merge=VEC2)

# Its space is Cycles': it looks along +Z, a mirror ball along -Y, and other panoramas along +X.
CAMERA = struct(
    "Camera",
    to_world=TRANSFORM,
    to_camera=TRANSFORM,
    window=VEC4,
    clip=VEC2,
    projection=UINT,
    aperture=APERTURE,
    panorama=PANORAMA,
    eye=EYE,
)


class Rule(IntEnum):
    """How a pixel takes in its samples."""

    SUM = 0
    FIRST = 1
    RANKED = 2


TALLY = struct(
    "Tally",
    sums=array(FLOAT),
    field=UINT,
    width=UINT,
    ranks=UINT,
    rule=UINT,
    run=UINT,
    padding=UINT,
)

NOISE = struct("Noise", last_sum=VEC3, squares=VEC3)

FILM = struct(
    "Film",
    pixels=array(UINT),  # x and y in 16 bits each, in the order of rendering
    sums=array(VEC4),
    counts=array(UINT),
    picture=array(VEC4),
    filter_offsets=array(FLOAT),
    noise=array(NOISE),
    tallies=array(TALLY),
    object_ids=array(VEC2),  # for Cryptomatte: its own, and its asset's
    material_ids=array(FLOAT),
    size=UVEC2,
    region=UVEC4,
    exposure=FLOAT,
    transparent=UINT,
    clear_glass=FLOAT,  # the largest alpha of glass that the film shows through
    measures_noise=UINT,
    tally_count=UINT,
    alpha_threshold=FLOAT,
    mist=VEC3,
    occlusion_distance=FLOAT,
    guides_follow_reflections=UINT,
    guides_weigh_roughness=UINT,
    uv_attribute=UINT,
)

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
)

FRAME = struct(
    "Frame",
    tlas=ADDRESS,
    meshes=array(MESH),
    objects=array(OBJECT),
    object_attributes=OBJECT_ATTRIBUTES,
    instances=array(INSTANCE),
    slots=array(UINT),
    materials=array(MATERIAL),
    values=array(UINT),
    textures=array(TEXTURE),
    tables=array(FLOAT),
    alpha_tests=array(UINT),  # by instance, for tests
    masks=OPACITY_MASKS,
    motion=MOTION,
    lights=LIGHTS,
    volumes=VOLUMES,
    learning=LEARNING,
    wavefront=WAVEFRONT,
    film=FILM,
    camera=CAMERA,
    settings=SETTINGS,
    batch=BATCH,
    luminance=VEC3,
    from_rec709=MATRIX,
)

ENUMS = (
    Visibility,
    Domain,
    Shape,
    SegmentFlag,
    Edge,
    Filtering,
    Coverage,
    TextureFlag,
    MaterialFlag,
    LightKind,
    PathFlag,
    QueueId,
    WalkMethod,
    Run,
    Projection,
    Rule,
)

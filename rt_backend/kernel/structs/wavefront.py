"""The state of paths, and their queues."""

from collections.abc import Callable
from enum import IntEnum, IntFlag, auto
from typing import NamedTuple

from ...util.arithmetic import ceil_div
from ..features import KernelFeatures
from ..layout import FLOAT, UINT, UVEC2, UVEC3, VEC2, VEC3, VEC4, GpuType, array, struct
from .caustics import CAUSTIC, MANIFOLD_VERTEX
from .constants import MAX_CAUSTIC_VERTICES
from .guiding import TRAINING_VERTEX
from .volumes import VOLUME_STATE, VOLUME_VERTEX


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
    BELOW_SURFACE = auto()  # in a subsurface walk, or just out of one
    HIT_LAMPS = HAS_TARGET  # a path that has collected the lamps along its ray, and waits
    FOR_OCCLUSION = LOST_ROULETTE  # a shadow ray of Fast GI's Add method
    FOR_LAMP_HIT = FROM_TRANSMISSIVE  # a shadow ray to a lamp that a bounce has hit
    AT_CASTER = LAST_SURFACE  # in a shadow ray's slot: no ray, but a hit whose material must run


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
    cone_width=FLOAT,  # of the ray's footprint at its origin
    cone_angle=FLOAT,
)

# How a path left its last surface.
PREV_BOUNCE = struct(
    "PrevBounce",
    normal=VEC3,
    pdf=FLOAT,
    min_pdf=FLOAT,
    cell=UINT,  # of the hash grid
    total_importance=FLOAT,  # the importance of all lights there
    guiding_weight=FLOAT,  # the throughput, over what it would be without guiding
)

# Of a shadow ray: where its arrival is counted, or NONE, the throughput that would count as 1
# there, and how the clamps are to judge it.
SHADOW_FEEDBACK = struct("ShadowFeedback", entry=UINT, expected=FLOAT, clamp_scales=VEC2)

# A surface's second shadow ray, for Fast GI's Add method.
OCCLUSION_RAY = struct("OcclusionRay", ray=RAY, shadow=PATH, clamp_scale=FLOAT)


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
    normal=VEC3,  # where it entered
    method=UINT,
    classical=VEC3,  # the probabilities of each channel's two techniques
    guided=VEC3,
    steps=UINT,
)

LAUNCH = struct("Launch", groups=UVEC3, threads=UVEC3)

# Stages read one half of `slots` while they push to the other. `taken` is for a stage whose
# threads fetch their items as they become free.
QUEUE = struct(
    "Queue", launch=LAUNCH, count=UINT, pushed=UINT, reading=UINT, total=UINT, taken=UINT
)

# The slots of one kind of material, within `sorted`.
BIN = struct("Bin", launch=LAUNCH, count=UINT, pushed=UINT, first=UINT)


class QueueId(IntEnum):
    PATHS = 0
    SHADOWS = 1
    BOTH = 2
    WALKS = 3  # its slots are in `walkers`
    SLOTS = 4  # all that the batch uses. `taken` counts the batch's paths that have started
    PIXELS = 5  # whose paths have just ended. They follow the `total` that the film already has
    RESULTS = 6  # only a launch: over those pixels, and over their samples


# The part of a batch that is under way. Its paths are numbered by pixel, and then by sample.
RESULT_RING = struct(
    "ResultRing",
    oldest=UINT,  # the first that has not ended
    end=UINT,  # from here on, a path's result would have no room yet
)


class SlotState(IntEnum):
    EMPTY = 0
    ENDED = 1  # unless this iteration still queues the path or its shadow ray
    QUEUED = 2


class StateArray(NamedTuple):
    name: str
    item: GpuType
    per_path: Callable[[KernelFeatures], int] = lambda _: 1
    """How many items each path has."""


def _per_slot(_: KernelFeatures) -> int:
    """A path has one slot, and its shadow ray has the one `capacity` further on."""
    return 2


PATH_STATE = (
    StateArray("path_ids", UINT),  # which of the batch's paths it is
    StateArray("path_samples", UVEC2),  # its pixel, and which of that one's samples it is
    StateArray("slot_states", UINT),
    StateArray("rays", RAY, _per_slot),
    StateArray("hits", HIT, _per_slot),
    StateArray("paths", PATH, _per_slot),
    StateArray("registers", FLOAT, lambda f: 2 * max(f.register_floats, 1)),
    StateArray("prev_bounces", PREV_BOUNCE),
    StateArray("emissions", VEC3),  # what the surface that the path has hit would add to it
    # The light of a shadow ray. It waits in the ray's hit if nothing else can come there first.
    StateArray("targets", HIT, lambda f: f.has_alpha or f.has_volumes),
    StateArray("shadow_feedback", SHADOW_FEEDBACK),
    StateArray("occlusion_rays", OCCLUSION_RAY, lambda f: f.has_added_occlusion),
    StateArray("caustics", CAUSTIC, lambda f: f.has_shadow_caustics),
    StateArray(
        "manifold_vertices", MANIFOLD_VERTEX, lambda f: MAX_CAUSTIC_VERTICES * f.has_shadow_caustics
    ),
    # The path's own, and the one before it, which takes the light that is found in this step.
    StateArray("training_vertices", TRAINING_VERTEX, _per_slot),
    # The last bounce's receiver set, and the shadow ray's rule of blockers.
    StateArray("links", UVEC2, lambda f: f.has_light_links or f.has_shadow_links),
    # By slot: the instance, and the strand or triangle to skip.
    StateArray("left_strands", UVEC2, lambda f: 2 * bool(f.strand_shapes or f.has_self_skipping)),
    StateArray("radiance", VEC4),
    StateArray("pass_data", VEC4, lambda f: ceil_div(f.pass_data_floats, 4)),
    StateArray("walks", WALK, lambda f: f.has_random_walks),
    StateArray("walkers", UINT, lambda f: f.has_random_walks),
    StateArray("volume_states", VOLUME_STATE, lambda f: f.has_volumes),
    StateArray("volume_vertices", VOLUME_VERTEX, lambda f: 3 * f.has_volumes),
    # A count and the media: where each slot's ray starts, and then at two of those vertices.
    StateArray("volume_stacks", UINT, lambda f: 4 * (f.max_overlap + 1) * f.has_volumes),
    # Two halves for each of the queues of paths and of shadow rays.
    StateArray("queued", UINT, lambda _: 4),
    # Of each queued slot: its bin, and its place there.
    StateArray("ranks", UVEC2, _per_slot),
    StateArray("sorted", UINT, _per_slot),
    # By slot, and then the slots in the order of those keys: see state/sort.glsl.
    StateArray("sort_keys", UINT),
    StateArray("sorted_slots", UINT),
)

# What each path of a batch leaves when it ends, so that another can have its place.
PATH_RESULTS = StateArray("results", VEC4, lambda f: 1 + ceil_div(f.accumulated_floats, 4))

WAVEFRONT = struct(
    "Wavefront",
    **{each.name: array(each.item) for each in (*PATH_STATE, PATH_RESULTS)},
    queues=array(QUEUE),
    bins=array(BIN),
    result_ring=array(RESULT_RING),
    capacity=UINT,
    result_capacity=UINT,
    result_size=UINT,
    slot_limit=UINT,  # no path starts in a later slot
    register_count=UINT,
    bin_count=UINT,
)


class BatchKind(IntEnum):
    """What a batch is traced for. The image comes last, and counts the samples."""

    OCCLUSION = 0
    CATCHERS_ALONE = 1
    BACKDROP = 2  # the world behind the shadow catchers
    IMAGE = 3


BATCH = struct("Batch", pixel_count=UINT, first_sample=UINT, sample_count=UINT, kind=UINT)

"""The film and its passes."""

from enum import IntEnum

from ..layout import FLOAT, INT, IVEC3, UINT, UVEC2, UVEC4, VEC2, VEC3, VEC4, array, struct
from .denoising import PAST_SAMPLE


class AccumulateMode(IntEnum):
    """How a pixel takes in its samples."""

    SUM = 0
    FIRST = 1
    RANKED = 2


PASS_BUFFER = struct(
    "PassBuffer",
    sums=array(FLOAT),
    field=UINT,
    width=UINT,
    ranks=UINT,
    mode=UINT,
    batch_kind=UINT,
    padding=UINT,
)

NOISE = struct(
    "Noise",
    last_sum=VEC3,  # at the end of the last block of samples
    squares=VEC3,  # of the blocks' sums
    half_sum=VEC3,  # of the half of the samples that Cycles compares with the whole
    deviation=FLOAT,  # of a sample, going by the whole tile at the last convergence check
)

# Of a tile of pixels. The variance and the detail are of values as a display shows them.
TILE_NOISE = struct(
    "TileNoise",
    samples=FLOAT,
    variance=FLOAT,  # of a pixel, after those samples
    variance_saved=FLOAT,  # how much more it would be in Cycles
    relative_variance=FLOAT,  # over the square of its light: 1 if at most one sample found any
    detail=FLOAT,  # the mean square of the pixels about their best plane, noise included
    cycles_error=FLOAT,  # the largest of a pixel, by Cycles' measure
)

# Mean squares, of values as a display shows them.
TILE_ERROR = struct("TileError", after_one_sample=FLOAT, in_cycles=FLOAT, least_samples=FLOAT)

ERROR_ESTIMATE = struct(
    "ErrorEstimate",
    noise=array(TILE_NOISE),
    between_stages=array(VEC4),  # two for each tile
    errors=array(TILE_ERROR),
    size=UVEC2,  # in tiles
    cycles_samples=VEC2,  # the fewest and the most
    samples_done=FLOAT,
    threshold=FLOAT,
    rate=FLOAT,
    is_denoised=UINT,
    has_subpixels=UINT,
)

# Subpixels add up whole numbers, so that the order in which paths end does not matter.
SUBPIXEL_GUIDES = struct("SubpixelGuides", count=INT, albedo=IVEC3, normal=IVEC3)

FILM = struct(
    "Film",
    pixels=array(UINT),  # x and y in 16 bits each, in the order of rendering
    tile_starts=array(UINT),  # among those, and their end
    sums=array(VEC4),
    counts=array(UINT),
    image=array(VEC4),
    filter_offsets=array(FLOAT),
    noise=array(NOISE),
    variances_saved=array(FLOAT),  # or null
    surfaces=array(PAST_SAMPLE),  # at the centres of a preview's pixels, or null
    tile_noise=array(TILE_NOISE),  # in `image`, which is unused between two resolves
    pass_buffers=array(PASS_BUFFER),
    subpixel_light=array(UVEC2),  # by subpixel and channel: 64 bits, with a sign
    subpixel_guides=array(SUBPIXEL_GUIDES),
    subpixel_taps=VEC4,
    subpixel_share=FLOAT,
    size=UVEC2,
    region=UVEC4,
    exposure=FLOAT,
    transparent=UINT,
    clear_glass=FLOAT,  # the largest alpha of glass that the film shows through
    measures_noise=UINT,
    pass_buffer_count=UINT,
    alpha_threshold=FLOAT,
    mist=VEC3,
    occlusion_distance=FLOAT,
    guides_follow_reflections=UINT,
    guides_weigh_roughness=UINT,
)

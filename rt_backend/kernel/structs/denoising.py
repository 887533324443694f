"""The denoiser's network, and the history of a viewport's samples."""

from enum import IntEnum

import numpy as np

from ..layout import FLOAT, TRANSFORM, UINT, UVEC2, UVEC4, VEC2, VEC3, VEC4, GpuType, array, struct

MATRIX4 = GpuType("mat4", np.dtype(("f4", (4, 4))))


class Signal(IntEnum):
    """What a network denoises. Each has its own transfer function."""

    COLOR = 0
    ALBEDO = 1
    NORMAL = 2


# Row by row. A pixel's first three floats count, divided by its count if there are counts.
DEVICE_IMAGE = struct("DeviceImage", values=array(FLOAT), counts=array(UINT), channels=UINT)

# One run of a network. A guide that it does not take has no values.
DENOISING_FILTER = struct(
    "DenoisingFilter",
    noisy=DEVICE_IMAGE,
    albedo=DEVICE_IMAGE,
    normal=DEVICE_IMAGE,
    denoised=array(VEC4),
    first_tensor=array(UVEC4),
    last_tensor=array(UVEC4),
    luminances=array(FLOAT),  # of the bins from which the exposure is found
    exposure=array(FLOAT),
    size=UVEC2,
    tile_size=UVEC2,
    bins=UVEC2,
    signal=UINT,
    flip=UINT,  # a bit for each axis along which the network sees the images mirrored
)

# A tensor holds half floats: by block of 16 channels, row, column and channel.
CONVOLUTION = struct(
    "Convolution",
    source=array(UVEC4),
    skipped=array(UVEC4),  # the channels that follow those of the source
    target=array(UVEC4),
    weights=array(UVEC4),  # by block of inputs, output, column, row and input
    biases=array(VEC4),
    size=UVEC2,
    source_blocks=UINT,
    input_blocks=UINT,
    outputs=UINT,
    upsamples=UINT,
    pools=UINT,
)

# A pixel of an earlier frame, or the mean of several. See denoising/history.glsl.
PAST_SAMPLE = struct(
    "PastSample",
    color=UVEC2,  # RGB in half floats, a byte for the view dependence, and one for the samples
    albedo=UINT,  # a byte for each channel, 7 bits that tell the instance, and HAS_FOREGROUND
    normal=UINT,  # in world space, with a byte for each axis, and one for the alpha
    nearness=FLOAT,  # of a mean, how many samples it has
)

PAST_FRAME = struct("PastFrame", samples=array(PAST_SAMPLE), size=UVEC2, has_moved_objects=UINT)

# These take a pixel's (x, y, 1, nearness), and hold up to a positive factor.
REPROJECTION = struct(
    "Reprojection",
    to_past=MATRIX4,
    to_present=MATRIX4,
    to_eye=TRANSFORM,  # gives the direction from which the earlier frame saw a present pixel
)

# Of some pixels' new samples from their earlier ones: in red, green, blue and `brightness`.
CHANGE = struct("Change", sum=VEC4, variance=VEC4)

HISTORY_TOTALS = struct("HistoryTotals", needs=UINT, paths=UINT)

HISTORY = struct(
    "History",
    frames=array(PAST_FRAME),  # by age, from the present one on
    reprojections=array(REPROJECTION),  # by motion and age. Motion 0 is to stand still.
    moved_instances=array(UINT),  # in rising order: those with the other motions
    motions=array(UINT),  # by pixel
    means=array(PAST_SAMPLE),  # of the earlier frames
    changes=array(VEC2),  # the brightness in those, and in the present one
    tile_changes=array(CHANGE),
    needs=array(FLOAT),
    totals=array(HISTORY_TOTALS),
    listed_pixels=array(UINT),
    albedo_pass=array(VEC3),
    normal_pass=array(VEC3),
    view_dependence_pass=array(FLOAT),
    foreground_pass=array(FLOAT),
    color=array(VEC4),
    albedo=array(VEC3),
    normal=array(VEC3),
    frame_count=UINT,
    moved_count=UINT,
    is_edited=UINT,  # whether the light of some frames may be out of date
    paths=FLOAT,  # to share among the pixels
    first_sample=UINT,
    max_samples=UINT,  # of one pixel
)

"""The denoiser's network, and the history of a viewport's samples."""

from enum import IntEnum

from ..layout import FLOAT, UINT, UVEC2, UVEC4, VEC4, array, struct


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

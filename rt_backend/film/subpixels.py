"""Subpixels: the film at twice the resolution, for the denoiser alone.

A pixel's samples reach into its neighbours, and its mean forgets where each one fell. So each is
also added to the quarter of a pixel that it fell in. There the denoiser sees edges that a pixel
blends, and the pixel filter then averages what it leaves. It errs otherwise than on the pixels, so
the finished image is a blend of the two.
"""

from __future__ import annotations

import numpy as np

from ..kernel.structs import SUBPIXEL_GUIDE_UNIT, SUBPIXEL_LIGHT_UNIT, SUBPIXEL_TAPS
from ..scene import Film, Scene
from ..util.threads import in_chunks
from .filters import filter_offsets
from .passes import Pass, PassBuffer

# Each pixel has four of each, the lower two first. See kernel/structs/film.py.
LIGHT = PassBuffer("subpixel_light", 4 * 3, is_total=True, dtype="i8")
GUIDES = PassBuffer("subpixel_guides", 4 * 7, is_total=True, dtype="i4")
BUFFERS = LIGHT, GUIDES
PASSES = {each.field: Pass("", (each,)) for each in BUFFERS}
"""For a denoiser on the host."""
PLACE = PassBuffer("subpixel", 1)
"""In each path's result: the one that it is added to."""

SHARE = 0.6
"""Of the finished image."""
# With fewer samples, denoising five times the pixels takes longer than the samples that it saves.
# With more, the sums could overflow.
_SAMPLES = range(256, 1 << 17)
_MAX_PIXELS = 1 << 22  # which take 0.8 GiB, and as much again while they are denoised
_ROWS_AT_ONCE = 8
_SUBPIXEL_VARIANCE = 0.5**2 / 12


def filter_taps(film: Film) -> np.ndarray | None:
    """The weights of the subpixels to one side of a pixel's centre, if they can make its filter.

    The filter is narrowed first, by as much as cutting it into subpixels will widen it.
    """
    offsets = filter_offsets(film.filter, film.filter_width)
    variance = np.mean(np.square(offsets[1:] + offsets[:-1])) / 4
    if variance < 3.99 * _SUBPIXEL_VARIANCE:  # that of a whole pixel
        return None
    narrowed = offsets * np.sqrt(1 - 2 * _SUBPIXEL_VARIANCE / variance)
    edges = np.arange(SUBPIXEL_TAPS + 1) / 2
    taps = np.diff(np.interp(edges, narrowed, np.linspace(0, 1, len(offsets))))
    return (taps / (2 * taps.sum())).astype(np.float32) if taps.sum() > 0.499 else None


def are_worthwhile(scene: Scene) -> bool:
    """For a final render that is denoised. It depends on no device, so that any can resume it."""
    film = scene.film
    return (
        scene.denoising.quality == "HIGH"
        and scene.sampling.samples in _SAMPLES
        and film.width * film.height <= _MAX_PIXELS
        and not (film.bake or film.pixel_jitter)
        and filter_taps(film) is not None
    )


def _side_by_side(sums: np.ndarray) -> np.ndarray:
    """From four to a pixel, to an image of twice the size. In floats."""
    rows, columns = sums.shape[:2]
    pairs = sums.reshape(rows, columns, 2, -1).swapaxes(1, 2)
    return pairs.astype(np.float32, order="C").reshape(2 * rows, 2 * columns, -1)


def means(light: np.ndarray, guides: np.ndarray) -> dict[str, np.ndarray]:
    """The images by the denoiser's roles, as kernels/subpixels_resolve.comp makes them."""
    height, width = light.shape[:2]
    images = np.empty((3, 2 * height, 2 * width, 3), np.float32)

    def resolve(rows: slice) -> None:
        color, others = _side_by_side(light[rows]), _side_by_side(guides[rows])
        y, x = (others[..., 0] == 0).nonzero()
        for each, sums in (color, light), (others, guides):
            each[y, x] = sums[rows][y // 2, x // 2].reshape(len(y), 4, each.shape[2]).sum(1)
        scale = (1 / others[..., :1].clip(1)).repeat(3, 2)
        made = images[:, 2 * rows.start : 2 * rows.stop]
        made[0] = color * scale / SUBPIXEL_LIGHT_UNIT
        made[1:] = others[..., 1:4], others[..., 4:]
        made[1:] *= scale / SUBPIXEL_GUIDE_UNIT

    in_chunks(resolve, height, _ROWS_AT_ONCE)
    return dict(zip(("color", "albedo", "normal"), images, strict=True))


def blended(image: np.ndarray, subpixels: np.ndarray, film: Film) -> np.ndarray:
    """Both are denoised. The same as kernels/subpixels_blend.comp."""
    taps = filter_taps(film)
    assert taps is not None
    weights, beyond = np.concatenate([taps[::-1], taps]), SUBPIXEL_TAPS - 1
    for _ in range(2):
        padded = np.pad(subpixels, ((beyond, beyond), (0, 0), (0, 0)), "edge")
        rows = len(subpixels)
        shifted = (weight * padded[k : k + rows : 2] for k, weight in enumerate(weights) if weight)
        subpixels = sum(shifted, np.zeros(1, np.float32)).swapaxes(0, 1)
    result = image.copy()
    result[..., :3] += SHARE * (subpixels - image[..., :3])
    return result

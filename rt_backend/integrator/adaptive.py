"""The sample ranges between convergence checks. film/adaptive.py decides which tiles stop."""

from __future__ import annotations

import math
from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from ..film.adaptive import convergence_checks, target_samples
from ..film.pass_layout import PassLayout
from ..kernel.structs import NOISE_TILE
from ..scene import Sampling
from .render_buffers import RenderBuffers


def sample_ranges(
    film: RenderBuffers, sampling: Sampling, samples_done: int, layout: PassLayout
) -> Iterator[tuple[range, float]]:
    """The next samples of the pixels that the film has left, and how many paths seem to remain."""
    is_going_on, is_denoised = np.ones((), bool), layout.is_all_light_denoised
    paths = float(film.pixels_left * (sampling.samples - samples_done))
    for done, until in pairwise([0, *convergence_checks(sampling, is_denoised)]):
        if done >= max(samples_done, 1):
            target = target_samples(film.tile_noise(), sampling, is_denoised, layout.has_subpixels)
            is_going_on = is_going_on & (target > math.sqrt(done * until))
            film.keep_sampling(is_going_on)
            paths = NOISE_TILE**2 * np.sum(target[is_going_on].clip(until) - done, dtype=float)
        if not film.pixels_left:
            return
        yield range(max(done, samples_done), until), paths

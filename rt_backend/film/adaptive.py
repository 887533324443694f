"""Adaptive sampling: how many samples each tile of pixels takes.

Cycles samples every pixel until its noise is at the threshold. That sets the error of the whole
image, and OHAO reaches the same with fewer samples, by taking them where they cut it most. If the
image is to be denoised, the error that counts is the one that the denoiser leaves.
"""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np

from ..scene import Sampling
from ..util.arithmetic import round_up

_STEP = 16
_TILES_TO_SOLVE_ON = 1 << 13


def _cycles_min_samples(sampling: Sampling) -> float:
    return sampling.adaptive_min_samples or 16 / sampling.adaptive_threshold**0.3


def _whole_steps(count: float) -> int:
    return _STEP * math.ceil(count / _STEP)


def cycles_sample_limits(sampling: Sampling) -> tuple[int, int]:
    return _whole_steps(_cycles_min_samples(sampling)), sampling.samples


def convergence_rate(is_denoised: bool) -> float:
    """The mean square error falls as this power of the samples."""
    return 0.7 if is_denoised else 1.0


def convergence_checks(sampling: Sampling, is_denoised: bool) -> Iterator[int]:
    """The sample counts at which tiles may stop. The last is the limit."""
    if sampling.adaptive_threshold:
        count = _cycles_min_samples(sampling)
        if is_denoised and not sampling.adaptive_min_samples:
            count /= 4
        count = _whole_steps(count)
        while count < sampling.samples:
            yield count
            # The next power of two, or halfway to it: such counts are stratified best.
            count = round_up(count + 1, max(1 << count.bit_length() - 2, _STEP))
    yield sampling.samples


def target_samples(errors: np.ndarray, sampling: Sampling, is_denoised: bool) -> np.ndarray:
    """The fewest with which the sum of the tiles' errors is the one that Cycles would leave.

    `errors` is of `TILE_ERROR`, from kernels/film_estimate_error.comp.
    """
    rate = convergence_rate(is_denoised)
    limits = next(convergence_checks(sampling, is_denoised)), sampling.samples
    shares, least = errors["after_one_sample"] ** (1 / (1 + rate)), errors["least_samples"]

    def allocate(gain: float, shares: np.ndarray, least: np.ndarray) -> np.ndarray:
        """So that one more sample would gain the same in every tile."""
        return np.maximum(gain * shares, least).clip(*limits)

    step = errors.size // _TILES_TO_SOLVE_ON | 1
    some, their_shares = errors.ravel()[::step].copy(), shares.ravel()[::step].copy()
    allowed_error, low, high = 1.01 * some["in_cycles"].sum(), 1.0, 1e12
    while high > 1.01 * low:
        gain = math.sqrt(low * high)
        samples = allocate(gain, their_shares, some["least_samples"])
        is_enough = np.sum(some["after_one_sample"] / samples**rate) <= allowed_error
        low, high = (low, gain) if is_enough else (gain, high)
    return allocate(high, shares, least)

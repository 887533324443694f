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
# Cycles stops when nine pixels at once seem to be within five thresholds. The worst of a tile's
# sixteen is then at about this many.
_THRESHOLDS_AT_THE_END = 5.5
_MAX_LEAD, _TRUST_IN_LEAD = 32, 0.8
_MAX_RELATIVE_VARIANCE = 0.25
_LEFT_BY_SUBPIXELS = 0.66  # of the error that detail adds
_TILES_TO_SOLVE_ON = 1 << 13


def _cycles_min_samples(sampling: Sampling) -> float:
    return sampling.adaptive_min_samples or 16 / sampling.adaptive_threshold**0.3


def _whole_steps(count: float) -> int:
    return _STEP * math.ceil(count / _STEP)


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


def _weighted_with_neighbours(rows: np.ndarray) -> np.ndarray:
    """By 1, 2 and 1, with the edges repeated. The GPU waits for this, so it works in place."""
    total = rows + rows
    total[1:] += rows[:-1]
    total[:-1] += rows[1:]
    total[0] += rows[0]
    total[-1] += rows[-1]
    return total


def _smoothed(tiles: np.ndarray) -> np.ndarray:
    """A 3x3 blur, since a tile that missed a rare bright path underestimates its variance."""
    rows = _weighted_with_neighbours(tiles)
    return _weighted_with_neighbours(rows.T).T / 16


def _lead_in_variance(tiles: np.ndarray) -> np.ndarray:
    """How many of Cycles' samples one of OHAO's is worth, by guiding and light selection."""
    saved, variance = (
        _smoothed(_smoothed(tiles[name] * tiles["samples"]))
        for name in ("variance_saved", "variance")
    )
    return (1 + saved / (variance + 1e-12)).clip(1, _MAX_LEAD) ** _TRUST_IN_LEAD


def cycles_samples(tiles: np.ndarray, sampling: Sampling) -> np.ndarray:
    """About how many leave the noise that Cycles would. `tiles` is of `TILE_NOISE`.

    Where Cycles runs out of samples before it reaches the threshold, OHAO's lead counts.
    """
    excess = tiles["cycles_error"] / (_THRESHOLDS_AT_THE_END * sampling.adaptive_threshold)
    wanted = np.maximum(tiles["samples"] * excess**2, _whole_steps(_cycles_min_samples(sampling)))
    return _smoothed(np.minimum(wanted, sampling.samples / _lead_in_variance(tiles)))


def _shares_left_by_denoiser(variance: np.ndarray, detail: np.ndarray) -> tuple[np.ndarray, ...]:
    """Of the variance, as error against the true image: anywhere, and what detail adds to that.

    Like a Wiener filter, Open Image Denoise removes nearly all noise from a smooth area, and about
    a third of it among detail that is well above the noise. Blur counts as noise does. The curve is
    fitted to its results.
    """
    signal = _smoothed(detail - 0.6 * variance).clip(0)
    in_smooth_areas = 0.008 * (variance / 1e-4 + 0.01) ** -0.18
    return in_smooth_areas, 0.6 * (signal / (signal + 3.4 * variance + 1e-12)) ** 1.7


def _samples_to_trust(tiles: np.ndarray) -> np.ndarray:
    """Where few paths find light, a tile that has missed them seems both dark and clean.

    If it stopped before its neighbours, the denoiser would make a smudge of it.
    """
    variance = _smoothed(_smoothed(tiles["relative_variance"] * tiles["samples"]))
    return variance / _MAX_RELATIVE_VARIANCE


def target_samples(
    tiles: np.ndarray, sampling: Sampling, is_denoised: bool, has_subpixels: bool = False
) -> np.ndarray:
    """The fewest with which the sum of the tiles' errors is the one that Cycles would leave."""
    samples, cycles = tiles["samples"], cycles_samples(tiles, sampling)
    error = in_cycles = _smoothed(tiles["variance"] * samples) / samples
    # The error falls as this power of the samples. And no tile gets less than a share of Cycles'.
    rate, min_share = (0.7, 1 / 8) if is_denoised else (1.0, 1 / 4)
    least = min_share * cycles
    if is_denoised:
        anywhere, in_detail = _shares_left_by_denoiser(error, tiles["detail"])
        in_cycles = error * (anywhere + in_detail)
        error = error * (anywhere + _LEFT_BY_SUBPIXELS * in_detail) if has_subpixels else in_cycles
        least = _samples_to_trust(tiles).clip(least, cycles)
    after_one_sample = error * samples**rate
    limits = next(convergence_checks(sampling, is_denoised)), sampling.samples

    def allocate(gain: float, after_one_sample: np.ndarray, least: np.ndarray) -> np.ndarray:
        """So that one more sample would gain the same in every tile."""
        best = gain * after_one_sample ** (1 / (1 + rate))
        return np.maximum(best, least).clip(*limits)

    step = cycles.size // _TILES_TO_SOLVE_ON | 1
    some = [each.ravel()[::step] for each in (after_one_sample, least)]
    errors, taken, wanted = (each.ravel()[::step] for each in (in_cycles, samples, cycles))
    allowed_error, low, high = np.sum(errors * (taken / wanted) ** rate), 1.0, 1e12
    while high > 1.01 * low:
        gain = math.sqrt(low * high)
        is_enough = np.sum(some[0] / allocate(gain, *some) ** rate) <= 1.01 * allowed_error
        low, high = (low, gain) if is_enough else (gain, high)
    return allocate(high, after_one_sample, least)

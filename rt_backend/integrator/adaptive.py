"""The sample ranges between convergence checks. film/adaptive.py decides which tiles stop."""

from __future__ import annotations

import math
from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from ..device_scene.context import Context
from ..film.adaptive import (
    convergence_checks,
    convergence_rate,
    cycles_sample_limits,
    target_samples,
)
from ..film.pass_layout import PassLayout
from ..gpu.bindings import address_words
from ..gpu.stream import DeviceArray
from ..kernel.structs import ERROR_ESTIMATE, GROUP_SIZE, NOISE_TILE, TILE_ERROR, VEC4
from ..scene import Sampling
from ..util.arithmetic import ceil_div
from .render_buffers import RenderBuffers

_ESTIMATE_STAGES = 3


class AdaptiveSampler:
    def __init__(self, context: Context) -> None:
        self._stream, self._kernel = context.stream, context.kernel("film_estimate_error")
        self._row, self._between_stages, self._errors = (
            DeviceArray(context.stream, context.working_memory) for _ in range(3)
        )

    def release(self) -> None:
        arrays = self._row, self._between_stages, self._errors
        self._stream.release(*(each.buffer_range for each in arrays))

    def sample_ranges(
        self, film: RenderBuffers, sampling: Sampling, samples_done: int, layout: PassLayout
    ) -> Iterator[tuple[range, float]]:
        """The next samples of the pixels that are left, and about how many paths remain."""
        is_going_on, is_denoised = np.ones((), bool), layout.is_all_light_denoised
        paths = float(film.pixels_left * (sampling.samples - samples_done))
        for done, until in pairwise([0, *convergence_checks(sampling, is_denoised)]):
            if done >= max(samples_done, 1):
                shape = film.measure_noise()
                errors = self.tile_errors(film.resolved.address, shape, sampling, done, layout)
                target = target_samples(errors, sampling, is_denoised)
                is_going_on = is_going_on & (target > math.sqrt(done * until))
                film.keep_sampling(is_going_on)
                paths = NOISE_TILE**2 * np.sum(target[is_going_on].clip(until) - done, dtype=float)
            if not film.pixels_left:
                return
            yield range(max(done, samples_done), until), paths

    def tile_errors(
        self, noise: int, shape: tuple[int, int], sampling: Sampling, done: int, layout: PassLayout
    ) -> np.ndarray:
        """`TILE_ERROR` by row and column, from the address of the `TILE_NOISE`."""
        count, row = math.prod(shape), np.zeros((), ERROR_ESTIMATE.dtype)
        self._between_stages.reserve(2 * VEC4.size * count)
        self._errors.reserve(TILE_ERROR.size * count)
        row["noise"], row["size"], row["samples_done"] = noise, shape[::-1], done
        row["between_stages"], row["errors"] = self._between_stages.address, self._errors.address
        row["cycles_samples"] = cycles_sample_limits(sampling)
        row["threshold"] = sampling.adaptive_threshold
        row["rate"] = convergence_rate(layout.is_all_light_denoised)
        row["is_denoised"] = layout.is_all_light_denoised
        row["has_subpixels"] = layout.has_subpixels
        arguments, commands = address_words(self._row.write(row)), self._stream.work()
        for stage in range(_ESTIMATE_STAGES):
            self._kernel.launch(commands, ceil_div(count, GROUP_SIZE), *arguments, stage)
            commands.next_stage()
        errors = self._stream.download(self._errors.buffer_range, TILE_ERROR.dtype, count)
        return errors.reshape(shape)

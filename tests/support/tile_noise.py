"""The noise of a film's tiles, as adaptive sampling measures and judges it."""

import math
from types import SimpleNamespace

from rt_backend.film.adaptive import target_samples
from rt_backend.integrator.adaptive import AdaptiveSampler
from rt_backend.kernel.structs import TILE_NOISE


def measured(renderer):
    film = renderer.path_tracer.buffers
    shape = film.measure_noise()
    tiles = renderer.context.stream.download(film.resolved, TILE_NOISE.dtype, math.prod(shape))
    return tiles.reshape(shape)


def targets(renderer, tiles, sampling, is_denoised, has_subpixels=False):
    context, done = renderer.context, tiles["samples"].max()
    layout = SimpleNamespace(is_all_light_denoised=is_denoised, has_subpixels=has_subpixels)
    noise = context.stream.store(context.memory, tiles).address
    errors = AdaptiveSampler(context).tile_errors(noise, tiles.shape, sampling, done, layout)
    return target_samples(errors, sampling, is_denoised)

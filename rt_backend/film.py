"""The sums of samples for each pixel, and the picture made from them."""

from __future__ import annotations

import numpy as np

from .context import Context
from .errors import OhaoError
from .scene import Film
from .structs import GROUP_SIZE, VEC4

LARGEST_SIDE = 1 << 16
_FILTER_STEPS = 256
_TILE = 8
_PIXELS_AT_ONCE = 1 << 22
_BLACKMAN_HARRIS = (0.35875, 0.48829, 0.14128, 0.01168)


def filter_offsets(kind: str, width: float) -> np.ndarray:
    """The inverse of the filter's cumulative distribution, in pixels, by Cycles' widths."""
    x = np.linspace(-1, 1, 4097)
    middles = (x[1:] + x[:-1]) / 2
    reach, weights = {
        "BOX": (0.5 * width, np.ones_like(middles)),
        "GAUSSIAN": (1.5 * width, np.exp(-18 * middles**2)),
        "BLACKMAN_HARRIS": (
            width,
            np.cos(np.pi * np.outer(middles, np.arange(4))) @ _BLACKMAN_HARRIS,
        ),
    }[kind]
    cdf = np.cumsum([0, *weights]) / weights.sum()
    # Straight lines would spread the last step over the whole of a thin tail.
    steps = np.linspace(0, 1, _FILTER_STEPS + 1).clip(0.1 / _FILTER_STEPS, 1 - 0.1 / _FILTER_STEPS)
    return (reach * np.interp(steps, cdf, x)).astype(np.float32)


def _pixel_order(left: int, bottom: int, width: int, height: int) -> np.ndarray:
    """Up and down each column of a band, so that neighbouring paths start close together."""
    x = np.arange(left, left + width, dtype=np.uint32)
    y = np.arange(bottom, bottom + height, dtype=np.uint32) << np.uint32(16)
    whole = height - height % _TILE
    bands = y[:whole].reshape(-1, 1, _TILE) | x[:, None]
    return np.concatenate([bands.ravel(), (y[whole:] | x[:, None]).ravel()])


class FilmBuffers:
    def __init__(self, context: Context) -> None:
        self._context = context
        names = ("pixels", "sums", "counts", "picture", "filter_offsets")
        self._tables = {name: context.table() for name in names}
        self._film: Film | None = None
        self.accumulate = context.kernel("film/accumulate.comp")
        self._develop = context.kernel("film/develop.comp")

    def restart(self, film: Film) -> None:
        """Makes this an empty film of the given kind."""
        if max(film.width, film.height) > LARGEST_SIDE:
            raise OhaoError(f"The picture may be at most {LARGEST_SIDE:,} pixels a side.")
        frame, tables = self._context.frame["film"], self._tables
        if film != self._film:
            tables["pixels"].write(_pixel_order(*film.region))
            tables["filter_offsets"].write(filter_offsets(film.filter, film.filter_width))
            for name, size in (("sums", 16), ("counts", 4), ("picture", 16)):
                tables[name].reserve(size * film.pixel_count)
            self._film = film
        for name, table in tables.items():
            frame[name] = table.address
        frame["size"], frame["region"] = (film.width, film.height), film.region
        frame["exposure"], frame["transparent"] = film.exposure, film.transparent
        self._context.stream.clear(tables["sums"].span)
        self._context.stream.clear(tables["counts"].span)

    def picture(self) -> np.ndarray:
        """Linear, premultiplied RGBA of the rendered region, bottom row first."""
        assert self._film
        stream, count = self._context.stream, self._film.pixel_count
        self._context.upload_frame()
        for first in range(0, count, _PIXELS_AT_ONCE):
            groups = -(-min(count - first, _PIXELS_AT_ONCE) // GROUP_SIZE)
            self._develop.launch(stream.work(), groups, first)
        pixels = stream.download(self._tables["picture"].span, VEC4.dtype, count)
        return pixels.reshape(self._film.region[3], self._film.region[2], 4)

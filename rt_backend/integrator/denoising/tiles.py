"""Cuts an image into overlapping tiles of one size, for a network that has too little memory."""

from __future__ import annotations

from itertools import pairwise
from typing import NamedTuple

from ...util.arithmetic import ceil_div, round_up
from .unet import ALIGNMENT


class Span(NamedTuple):
    """A tile along one axis."""

    start: int
    size: int
    kept: range
    """The pixels of the image that take their result from it."""


def _spans(length: int, count: int, margin: int) -> list[Span]:
    padded = round_up(length, ALIGNMENT)
    step = round_up(ceil_div(max(padded - 2 * margin, 1), count), ALIGNMENT)
    size = min(step + 2 * margin, padded)
    starts = [*range(0, padded - size, step), padded - size]
    edges = pairwise([0, *(start + margin for start in starts[1:]), length])
    return [Span(start, size, range(*kept)) for start, kept in zip(starts, edges, strict=True)]


def cut(width: int, height: int, margin: int, max_pixels: int) -> tuple[list[Span], list[Span]]:
    """The columns and the rows of tiles. It never cuts a side of three margins or less."""
    across = up = 1
    while True:
        columns, rows = _spans(width, across, margin), _spans(height, up, margin)
        tile_width, tile_height = columns[0].size, rows[0].size
        if tile_width * tile_height <= max_pixels or max(tile_width, tile_height) <= 3 * margin:
            return columns, rows
        across, up = (across + 1, up) if tile_width > tile_height else (across, up + 1)

"""Chooses the resolution of a viewport's previews that reuse earlier frames."""

from __future__ import annotations

import math

import numpy as np

_TIMED_FRAMES = 3  # so that one that waits for a compile or an upload changes nothing
_TIME_FOR_TWICE = 1.4  # the pixels, on a GPU that a frame hardly fills


class PreviewPace:
    """The pixels halve or double, and seldom, since a coarser frame is of no use to a finer one."""

    def __init__(self, seconds: float, pixels: float, limits: tuple[int, int]) -> None:
        """`seconds` is the most that a frame should take, and `pixels` a first guess."""
        self._seconds, self._pixels, self._limits = seconds, pixels, limits
        self._timed: list[float] = []
        self._has_overrun = False

    def divider(self, full_pixels: int) -> float:
        """Of the film's sides."""
        pixels = min(max(self._pixels, self._limits[0]), self._limits[1])
        return 2 ** (max(math.ceil(math.log2(full_pixels / pixels)), 0) / 2)

    def observe(self, pixels: int, seconds: float) -> None:
        """Part of a frame's time is fixed, so twice the pixels take less than twice the time.

        It counts on that until a frame is too slow, and then no more, or the size would swing.
        """
        self._timed.append(seconds / pixels)
        if len(self._timed) == _TIMED_FRAMES:
            affordable = self._seconds / float(np.median(self._timed))
            self._has_overrun |= affordable < pixels
            is_worth_a_try = not self._has_overrun and affordable > _TIME_FOR_TWICE * pixels
            self._pixels = max(affordable, 2.02 * pixels) if is_worth_a_try else affordable
            self._timed.clear()

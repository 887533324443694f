"""Chooses the resolution and the paths of a viewport's previews that reuse earlier frames."""

from __future__ import annotations

import math

import numpy as np

from ..kernel.structs import MAX_PREVIEW_RATE

_AIMED_SECONDS, _MAX_SECONDS = 1 / 32, 1 / 24
_MIN_RATE = 0.5
_RATE_STEPS = 0.8, 1.1  # from one frame to the next
_FIXED_RATE = 0.6  # the paths for a pixel that take about as long as the rest of a frame
_TIMED_FRAMES = 3  # so that one that waits for a compile or an upload changes nothing
_TIME_FOR_TWICE = 1.4  # the pixels, on a GPU that a frame hardly fills


class PreviewPace:
    """The pixels halve or double, and seldom, since a coarser frame is of no use to a finer one."""

    def __init__(self, pixels: float, limits: tuple[int, int]) -> None:
        """`pixels` is a first guess."""
        self._pixels, self._limits = pixels, limits
        self.rate = 1.0
        """The paths for each pixel, on average."""
        self._timed: list[float] = []
        self._has_overrun = False

    def divider(self, full_pixels: int) -> float:
        """Of the film's sides."""
        pixels = min(max(self._pixels, self._limits[0]), self._limits[1])
        return 2 ** (max(math.ceil(math.log2(full_pixels / pixels)), 0) / 2)

    def observe(self, pixels: int, seconds: float, is_edited: bool = False) -> None:
        """Part of a frame's time is fixed, so twice the pixels take less than twice the time.

        It counts on that, and on what fewer paths would save, until a frame is too slow. Then it
        does no more, or the size would swing.
        """
        fewest = 1 if self._has_overrun else (_FIXED_RATE + _MIN_RATE) / (_FIXED_RATE + self.rate)
        self._timed.append(fewest * seconds / pixels)
        step = np.clip(_AIMED_SECONDS / seconds, *_RATE_STEPS)
        # After an edit a pixel takes one path at most, so the frame's time says nothing of more.
        most = max(self.rate, 1) if is_edited else MAX_PREVIEW_RATE
        self.rate = float(np.clip(step * self.rate, _MIN_RATE, most))
        if len(self._timed) == _TIMED_FRAMES:
            affordable = _MAX_SECONDS / float(np.median(self._timed))
            self._has_overrun |= affordable < pixels
            is_worth_a_try = not self._has_overrun and affordable > _TIME_FOR_TWICE * pixels
            self._pixels = max(affordable, 2.02 * pixels) if is_worth_a_try else affordable
            self._timed.clear()

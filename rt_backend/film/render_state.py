"""The sums and sample counts of a render, in host memory: all that it needs to resume."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from ..kernel.structs import AccumulateMode

Arrays = dict[str, np.ndarray]
# The film's own arrays. Those of passes are named by `PassBuffer.key`.
LIGHT, COUNTS, NOISE_SUMS = "SUM light", "SUM counts", "SUM noise"


@dataclass
class RenderState:
    samples_done: np.ndarray
    """For each row of the film's region, how many samples are done."""
    film: Arrays = field(default_factory=dict)
    """Sums of shape (rows, columns, channels). Each name starts with its `AccumulateMode`."""
    guiding: Arrays = field(default_factory=dict)

    @classmethod
    def blank(cls, rows: int) -> RenderState:
        return cls(np.zeros(rows, np.int64))

    def record(self, rows: slice, samples_done: int, film: Arrays, guiding: Arrays) -> None:
        paste(self.film, film, rows, len(self.samples_done))
        self.samples_done[rows], self.guiding = samples_done, guiding


def paste(whole: Arrays, part: Arrays, rows: slice, height: int) -> None:
    for name, array in part.items():
        if len(array) == height:
            whole[name] = array
            continue
        if name not in whole:
            whole[name] = np.zeros((height, *array.shape[1:]), array.dtype)
        whole[name][rows] = array


def _merge_ranks(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Merges (id, coverage) pairs, largest first. Coverage that overflows goes to the last rank."""
    ranks = first.shape[2] // 2
    pairs = np.concatenate([first, second], 2)
    ids, covers = pairs[..., ::2], pairs[..., 1::2]
    for rank in range(ranks, 2 * ranks):
        is_same = (ids[..., :ranks] == ids[..., rank, None]) & (covers[..., :ranks] > 0)
        covers[..., :ranks] += is_same * covers[..., rank, None]
        covers[..., rank] *= ~is_same.any(2)
    order = np.argsort(-covers, 2, kind="stable")
    ids, covers = (np.take_along_axis(each, order, 2) for each in (ids, covers))
    covers[..., ranks - 1] += covers[..., ranks:].sum(2)
    return np.stack([ids * (covers > 0), covers], 3)[:, :, :ranks].reshape(first.shape)


_MERGERS = {
    AccumulateMode.SUM: np.add,
    AccumulateMode.FIRST: lambda first, _: first,
    AccumulateMode.RANKED: _merge_ranks,
}


def merged(parts: Sequence[RenderState]) -> RenderState:
    """Sums the finished sample ranges of one frame, which must be in order.

    Only the arrays that all of them have are kept.
    """
    film = dict(parts[0].film)
    for part in parts[1:]:
        film = {
            name: _MERGERS[AccumulateMode[name.split()[0]]](sums, part.film[name])  # type: ignore[operator]
            for name, sums in film.items()
            if name in part.film
        }
    return RenderState(np.sum([part.samples_done for part in parts], 0), film)

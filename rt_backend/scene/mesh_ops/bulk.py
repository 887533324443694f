"""Passes over all vertices, as fast as memory is: on threads, and without NumPy's short rows."""

from __future__ import annotations

import numpy as np

from ...util.threads import in_chunks

_CHUNK = 1 << 19
_ROW = 256  # points that are reduced as one long row


def _chunk_bounds(points: np.ndarray) -> np.ndarray:
    whole = len(points) // _ROW * _ROW
    if whole:
        rows = points[:whole].reshape(-1, 3 * _ROW)
        points = np.concatenate([rows.min(0), rows.max(0), points[whole:].ravel()]).reshape(-1, 3)
    axes = np.ascontiguousarray(points.T)
    return np.array([axes.min(1), axes.max(1)])


def bounds_of(points: np.ndarray) -> np.ndarray:
    """The low and the high corner of points that are (count, 3)."""
    parts = in_chunks(lambda chunk: _chunk_bounds(points[chunk]), len(points), _CHUNK)
    return parts[0] if len(parts) == 1 else _chunk_bounds(np.concatenate(parts))


def reach_of(values: np.ndarray) -> float:
    """The greatest magnitude, or NaN if there is one."""
    if len(values) > _CHUNK:
        values = np.array(in_chunks(lambda chunk: reach_of(values[chunk]), len(values), _CHUNK))
    return float(max(values.max(initial=0), -values.min(initial=0)))


def added(points: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    sums = np.empty(points.shape, points.dtype)
    in_chunks(lambda chunk: np.add(points[chunk], offsets[chunk], sums[chunk]), len(sums), _CHUNK)
    return sums

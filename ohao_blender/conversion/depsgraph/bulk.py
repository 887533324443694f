"""Bulk reads of Blender's arrays, and keys for its data-blocks."""

from __future__ import annotations

from typing import Any

import numpy as np


def read(collection: Any, name: str, dtype: type, width: int = 1, count: int = 0) -> np.ndarray:
    """One property of every item. The dtype must be Blender's own, or this is 100 times slower.

    A known `count` spares a walk through the collections that have no length of their own.
    """
    values: np.ndarray = np.empty((count or len(collection)) * width, dtype)
    collection.foreach_get(name, values)
    return values.reshape(-1, width) if width > 1 else values


def key_of(block: Any) -> str:
    """Identifies a data-block across renames and evaluated copies."""
    return str(block.original.session_uid)


def padded_to_rgba(values: np.ndarray) -> np.ndarray:
    """A single channel becomes grey. Missing channels are taken from (0, 0, 0, 1)."""
    rgba = np.tile(np.array([0, 0, 0, 1], np.float32), (len(values), 1))
    rgba[:, : 3 if values.shape[1] == 1 else values.shape[1]] = values
    return rgba

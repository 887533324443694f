"""The cells that guiding has learned, in host memory: joined, or moved to a table of another size.

Beside "last_update", each array has the same number of words for each of the "keys".
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np

from ..film.render_state import Arrays

_BUCKET = 4  # places, as in guiding/hash_grid.glsl


def _rows(cells: Mapping[str, np.ndarray], chosen: np.ndarray) -> Arrays:
    count = len(cells["keys"])
    tables = {name: each for name, each in cells.items() if name != "last_update"}
    return {name: each.reshape(count, -1)[chosen] for name, each in tables.items()}


def joined_cells(parts: Sequence[Arrays]) -> Arrays:
    """Of one scene, without the empty ones. Where a key recurs, `rehashed` takes the first."""
    used = [_rows(each, each["claims"] != 0) for each in parts if len(each.get("keys", ()))]
    names = used[0] if used else ()
    joined = {name: np.concatenate([each[name] for each in used]).ravel() for name in names}
    return joined | {"last_update": np.max([each["last_update"] for each in parts], 0)}


def _buckets(keys: np.ndarray, cell_count: int) -> np.ndarray:
    return (keys >> 2) % (cell_count // _BUCKET)


def rehashed(cells: Mapping[str, np.ndarray], cell_count: int) -> Mapping[str, np.ndarray]:
    """As a table of so many cells. A full bucket keeps the earlier ones."""
    keys = cells["claims"]
    is_in_place = _buckets(keys, cell_count) == np.arange(len(keys)) // _BUCKET
    if len(keys) == cell_count and (is_in_place | (keys == 0)).all():
        return cells
    unique, firsts = np.unique(keys, return_index=True)
    chosen = np.sort(firsts[unique != 0])
    chosen = chosen[np.argsort(_buckets(keys[chosen], cell_count), kind="stable")]
    buckets = _buckets(keys[chosen], cell_count)
    ranks = np.arange(len(chosen)) - np.searchsorted(buckets, buckets)
    fits, tables = ranks < _BUCKET, {}
    for name, rows in _rows(cells, chosen[fits]).items():
        tables[name] = np.zeros((cell_count, rows.shape[1]), rows.dtype)
        tables[name][(_BUCKET * buckets + ranks)[fits]] = rows
    return tables | {"keys": tables["claims"]}

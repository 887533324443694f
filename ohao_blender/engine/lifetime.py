"""Frees what an engine holds when Blender drops the engine, or the add-on, or quits."""

from __future__ import annotations

import weakref
from collections.abc import Callable

_finalizers: list[weakref.finalize] = []


def close_with(owner: object, close: Callable[[], None]) -> Callable[[], None]:
    """`close` must not refer to `owner`. Calling the result closes it sooner."""
    _finalizers[:] = [each for each in _finalizers if each.alive]
    _finalizers.append(weakref.finalize(owner, close))
    return _finalizers[-1]


def close_all() -> None:
    while _finalizers:
        _finalizers.pop()()

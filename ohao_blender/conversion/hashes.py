"""The hashes behind Cycles' random number for an object, which materials can read."""

from __future__ import annotations

_WORD = 0xFFFFFFFF
_ROTATIONS = (14, 11, 25, 16, 4, 14, 24)


def hash_pair(x: int, y: int) -> int:
    """Jenkins' lookup3 of two words."""
    start = 0xDEADBEEF + (2 << 2) + 13
    last, target, waiting = (start + y) & _WORD, start, (start + x) & _WORD
    for bits in _ROTATIONS:
        target = ((target ^ last) - (last << bits | last >> 32 - bits)) & _WORD
        last, target, waiting = target, waiting, last
    return last


def name_hash(name: str) -> int:
    value = 0
    for byte in memoryview(name.encode(errors="surrogateescape")).cast("b"):
        value = (value * 37 + byte) & _WORD
    return hash_pair(value, 0)

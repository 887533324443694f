"""Writing files so that a killed process leaves the old file or the new one, never half of one."""

from __future__ import annotations

import errno
import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from .errors import OhaoError

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields a path to write to, which becomes `path` if the block succeeds."""
    partial = path.with_name(f".{uuid.uuid4().hex}.partial{path.suffix}")
    try:
        yield partial
        os.replace(partial, path)
    finally:
        with suppress(OSError):
            partial.unlink()


@contextmanager
def writing(path: Path) -> Iterator[Path]:
    """`replacing`, for what a user asked for: it is whole after a power cut, or says why not."""
    try:
        with replacing(path) as partial:
            yield partial
            with partial.open("r+b") as file:
                os.fsync(file.fileno())
    except OSError as error:
        is_full = error.errno is None or error.errno in _NO_ROOM  # NumPy gives no number
        advice = "Free some space on its disk." if is_full else "Choose another place."
        raise OhaoError(f"Cannot write {path}: {error.strerror or error}. {advice}") from error

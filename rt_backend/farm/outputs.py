"""Which file each snapshot becomes."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from ..errors import OhaoError
from ..image_files import check_writable

_NAME = "{name}"


def as_pattern(output: str) -> str | None:
    """If `output` stands for many files."""
    if _NAME in output:
        return output
    is_folder = output.endswith(("/", os.sep)) or Path(output).is_dir()
    return os.path.join(output, f"{_NAME}.exr") if is_folder else None


def output_paths(output: str, snapshots: Sequence[Path]) -> list[Path]:
    """All are checked before the first render, so that none is wasted."""
    pattern = as_pattern(output)
    paths = [Path((pattern or output).replace(_NAME, each.stem)) for each in snapshots]
    for path, uses in Counter(paths).items():
        if uses > 1:
            raise OhaoError(
                f"{uses} snapshots would all become {path}. Give them different names, and give a "
                f"folder or a name with {_NAME} as the output."
            )
        if pattern:
            with suppress(OSError):  # the check explains
                path.parent.mkdir(parents=True, exist_ok=True)
        check_writable(path)
    return paths


def is_finished(path: Path) -> bool:
    """Pictures appear whole or not at all. An empty file is another program's placeholder."""
    return path.is_file() and path.stat().st_size > 0

"""Which files each snapshot becomes, and whether they are finished."""

from __future__ import annotations

import hashlib
import os
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from ..errors import OhaoError
from ..film.denoising import oidn
from ..film.denoising.backend import DenoisingError
from ..io.image_output import check_writable, image_format, read_fingerprint
from ..io.snapshot import Snapshot
from ..scene import Scene

NOT_DENOISED = " noisy"
"""Ends the fingerprint of a file whose denoising failed."""
_NAME = "{name}"
_UNSAFE = re.compile(r"[^\w.-]")
_MAX_LABEL = 32


def as_pattern(output: str) -> str | None:
    """A path with {name} in it, or None if `output` is a single file."""
    if _NAME in output:
        return output
    is_folder = output.endswith(("/", os.sep)) or Path(output).is_dir()
    return os.path.join(output, f"{_NAME}.exr") if is_folder else None


def check_distinct(paths: Iterable[Path]) -> None:
    for path, uses in Counter(paths).items():
        if uses > 1:
            raise OhaoError(
                f"{uses} snapshots would all become {path}. Give them different names, and give a "
                f"folder or a name with {_NAME} as the output."
            )


def output_paths(output: str, snapshots: Sequence[Path]) -> list[Path]:
    """All are checked before the first render, so that no render is wasted."""
    pattern = as_pattern(output)
    paths = [Path((pattern or output).replace(_NAME, each.stem)) for each in snapshots]
    check_distinct(paths)
    for path in {(each.parent, each.suffix): each for each in paths}.values():
        if pattern:
            with suppress(OSError):  # the check explains
                path.parent.mkdir(parents=True, exist_ok=True)
        check_writable(path)
    return paths


def output_files(output: Path, scenes: Sequence[Scene]) -> dict[Path, list[int]]:
    """The positions of the scenes that each file holds.

    Each view has its own, as in Blender. So has each further layer, in a format without layers.
    """
    holds_layers, first_layer = image_format(output).holds_layers, scenes[0].film.layer
    groups: dict[tuple[str, str], list[int]] = {}
    for index, film in enumerate(each.film for each in scenes):
        groups.setdefault((first_layer if holds_layers else film.layer, film.view), []).append(
            index
        )
    files: dict[Path, list[int]] = {}
    taken: set[str] = set()
    for (layer, _), indices in groups.items():
        parts = ("" if layer == first_layer else f"_{layer}"), scenes[indices[0]].film.view_suffix
        label = "".join(_UNSAFE.sub("_", each)[:_MAX_LABEL] for each in parts)
        while label.casefold() in taken:
            label += f"_{len(files) + 1}"
        taken.add(label.casefold())
        files[output.with_stem(output.stem + label)] = indices
    return files


def fingerprint(snapshot: Snapshot, indices: Sequence[int]) -> str:
    """Of the snapshot's contents, and of the settings that options can override."""
    settings = [(k, snapshot.scenes[k].sampling, snapshot.scenes[k].denoising) for k in indices]
    return hashlib.sha256(repr((snapshot.checksum, settings)).encode()).hexdigest()


def _has_denoiser() -> bool:
    try:
        oidn.library()
    except DenoisingError:
        return False
    return True


def is_finished(output: Path, snapshot: Snapshot) -> bool:
    """A file that should have been denoised counts only while there is still no denoiser."""
    for path, indices in output_files(output, snapshot.scenes).items():
        found, wanted = read_fingerprint(path), fingerprint(snapshot, indices)
        if found != wanted and (found != wanted + NOT_DENOISED or _has_denoiser()):
            return False
    return True

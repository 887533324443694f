"""A `RenderState` on disk, beside the render's output."""

from __future__ import annotations

import glob
import zipfile
from contextlib import suppress
from pathlib import Path

import numpy as np

from ..errors import OhaoError
from ..film.render_state import RenderState
from ..scene import Scene
from ..util.files import check_replaceable, writing
from .archive import CORRUPTION_ERRORS, Archive, archive_type, write_archive

_DESCRIPTION = "checkpoint.json"
_CHECKPOINT_FILE = archive_type("a checkpoint", _DESCRIPTION)
_DIGITS = 12
_VERSION = 4
"""Raise it when the name or the meaning of a stored array changes."""


def checkpoint_path(output: Path, fingerprint: str) -> Path:
    """With the fingerprint in its name, no other scene or settings can read or overwrite it."""
    return output.with_name(f"{output.name}.{fingerprint[:_DIGITS]}.checkpoint")


def remove_checkpoints(output: Path) -> None:
    for path in output.parent.glob(f"{glob.escape(output.name)}.{'[0-9a-f]' * _DIGITS}.checkpoint"):
        with suppress(OSError):
            if _CHECKPOINT_FILE.matches(path):
                path.unlink()


def write_checkpoint(path: Path, render_state: RenderState) -> None:
    description = {
        "version": _VERSION,
        "film": list(render_state.film),
        "guiding": list(render_state.guiding),
    }
    arrays = [
        render_state.samples_done,
        *render_state.film.values(),
        *render_state.guiding.values(),
    ]
    check_replaceable(path, _CHECKPOINT_FILE)
    with writing(path, _CHECKPOINT_FILE, keep=False) as file:
        write_archive(file, _DESCRIPTION, description, arrays, compress=False)


def read_checkpoint(path: Path, scene: Scene) -> RenderState:
    columns, rows = scene.film.region[2:]
    try:
        with zipfile.ZipFile(path) as zipped:
            archive = Archive(zipped, path.stat().st_size)
            description = archive.description(_DESCRIPTION)
            if description.get("version") != _VERSION:
                raise OhaoError(
                    f"{path} is from another version of OHAO, so the render starts again."
                )
            arrays = map(archive.array, range(len(zipped.infolist())))
            samples_done = next(arrays)
            film, guiding = (
                {k: next(arrays) for k in description[part]} for part in ("film", "guiding")
            )
        fits = (samples_done.dtype, samples_done.shape) == (np.int64, (rows,))
        fits &= all(each.shape[:2] == (rows, columns) for each in film.values())
        if not (fits and 0 <= samples_done.min() <= samples_done.max() <= scene.sampling.samples):
            raise ValueError("it is of another film")
    except (OSError, *CORRUPTION_ERRORS) as error:
        raise OhaoError(
            f"{path} is damaged ({error!s:.200}), so the render starts again."
        ) from error
    return RenderState(samples_done, film, guiding)
